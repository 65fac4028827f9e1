"""Times an index through every interface, in a process of its own. Prints JSON."""

import asyncio
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from r3rec import Recommender

sys.path.append(str(Path(__file__).parents[1] / "tests"))

REQUESTS = 1000
WARM_UP = 20
ROUNDS = 5
Figures = dict[str, Any]


def seconds(call: Callable[[], Any]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def spread(times: Sequence[float]) -> dict[str, float]:
    return {"median": 1000 * np.median(times), "p99": 1000 * np.percentile(times, 99)}


def latency(call: Callable[[Any], Any], inputs: Sequence[Any], skip: int = WARM_UP) -> Figures:
    return spread([seconds(partial(call, value)) for value in inputs][skip:])


def fresh_requests(recommender: Recommender) -> dict[str, list[Any]]:
    """Real users' histories, sent whole as a visitor's would be."""
    snapshot, draw = recommender.index.snapshot(), random.Random(0)
    users, items = draw.choices(range(snapshot.log.user_count), k=REQUESTS), snapshot.catalogue.ids
    chosen = snapshot.log.timelines(np.array(users), snapshot.catalogue.offers.removed).last(100)
    histories = [[items[row] for row in chosen.rows.row(n)] or items[:1] for n in range(REQUESTS)]
    return {
        "slate": [{"history": h, "candidates": draw.sample(items, 20), "k": 20} for h in histories],
        "catalogue": [{"history": history} for history in histories],
    }


def in_process(recommender: Recommender, kind: str, requests: list[Any]) -> Figures:
    with asyncio.Runner() as runner:
        calls = {
            "graph.invoke": recommender.graph.invoke,
            "graph.ainvoke": lambda request: runner.run(recommender.graph.ainvoke(request)),
            "graph.stream": lambda request: list(recommender.graph.stream(request)),
            "recommend": lambda request: recommender.recommend(**request),
        }
        figures = {f"{kind}, {name} (ms)": latency(call, requests) for name, call in calls.items()}
    return {**figures, f"{kind}, batch (a second)": batch_rate(recommender, requests)}


def features(recommender: Recommender, requests: list[Any]) -> Figures:
    """Each on top of a catalogue request. A query is new to the process, so it is encoded."""
    catalogue = recommender.index.snapshot().catalogue
    titles = [catalogue.words(n % len(catalogue)).title[:40] for n in range(len(requests))]
    asked: dict[str, Callable[[int], Any]] = {
        name: lambda n, name=name: {"shelf": name}
        for name in ("similar", "together", "again", "trending")
    }
    asked["query"] = lambda n: {"query": f"{titles[n]} {n}"}
    asked["avoid"] = lambda n: {"avoid": [titles[n].split()[0]]}
    asked["variety"] = lambda n: {"variety": 0.5}
    if "price" in catalogue.attributes:
        asked["where"] = lambda n: {"where": {"price": {"$lt": 1 + n / 10}}}
    return {
        f"{name}, recommend (ms)": latency(
            lambda request: recommender.recommend(**request),
            [request | keys(n) for n, request in enumerate(requests)],
        )
        for name, keys in asked.items()
    }


def batch_rate(recommender: Recommender, requests: list[Any]) -> float:
    rounds = [seconds(partial(recommender.recommend_many, requests)) for _ in range(ROUNDS)]
    return len(requests) / float(np.median(rounds))


def in_bulk(recommender: Recommender, requests: list[Any], scratch: Path) -> Figures:
    brief = [{**request, "detail": "brief"} for request in requests]
    with ThreadPoolExecutor(2) as pool:
        both = sum(pool.map(partial(batch_rate, recommender), [requests] * 2))
    start, users = time.perf_counter(), recommender.export(scratch / "picks.csv")
    exported = users / (time.perf_counter() - start)
    return {
        "catalogue, brief batch (a second)": batch_rate(recommender, brief),
        "catalogue, two batches at once (a second)": both,
        "export (a second)": exported,
    }


@contextmanager
def busy_cores() -> Iterator[None]:
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(2)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def under_load(recommender: Recommender, requests: list[Any]) -> Figures:
    with ThreadPoolExecutor(2) as pool:
        times = pool.map(lambda r: seconds(partial(recommender.graph.invoke, r)), requests)
        figures = {"slate, two threads at once (ms)": spread(list(times))}
    with busy_cores():
        figures["slate, two busy processes (ms)"] = latency(recommender.graph.invoke, requests)
    return figures


def command_line(index: Path, requests: dict[str, list[Any]], scratch: Path) -> Figures:
    def run(*arguments: Any) -> None:
        command = [Path(sys.executable).with_name("r3rec"), *map(str, arguments)]
        subprocess.run(command, check=True, capture_output=True)

    recommend = partial(run, "recommend", "--index", index, "--json")
    (lines := scratch / "requests.jsonl").write_text("\n".join(map(json.dumps, requests["slate"])))
    slates = [
        ("--history", *r["history"], "--candidates", *r["candidates"]) for r in requests["slate"]
    ]
    histories = [("--history", *request["history"]) for request in requests["catalogue"]]
    return {
        "r3rec --help (ms)": latency(run, ["--help"] * 6, skip=1),
        "slate, cold command (ms)": latency(lambda a: recommend(*a), slates[:5], skip=0),
        "catalogue, cold command (ms)": latency(lambda a: recommend(*a), histories[:5], skip=0),
        "slate, --requests (a second)": REQUESTS / seconds(partial(recommend, "--requests", lines)),
    }


def studio(index: Path, requests: dict[str, list[Any]], scratch: Path) -> Figures:
    from langgraph_sdk import get_sync_client
    from servers import studio_server

    with studio_server(scratch, index) as url:
        runs = get_sync_client(url=url, api_key=None).runs
        return {
            f"{kind}, Studio server (ms)": latency(
                lambda request: runs.wait(None, "recommend", input=request), own[:12], skip=2
            )
            for kind, own in requests.items()
        }


def main(index: Path) -> None:
    start = time.perf_counter()
    recommender = Recommender.open(index)
    figures: Figures = {"open (s)": time.perf_counter() - start}
    requests = fresh_requests(recommender)
    for kind, own in requests.items():
        figures |= in_process(recommender, kind, own)
    figures["serving, peak memory (MB)"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    figures |= features(recommender, requests["catalogue"][:300])
    figures |= under_load(recommender, requests["slate"][:400])
    with tempfile.TemporaryDirectory() as scratch:
        figures |= in_bulk(recommender, requests["catalogue"], Path(scratch))
        figures |= command_line(index, requests, Path(scratch))
        figures |= studio(index, requests, Path(scratch))
    print(json.dumps(figures))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
