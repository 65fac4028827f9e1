"""Requests and events a second over HTTP on Games, beside RecTools' SASRec in the same server.

    python scripts/serve_load.py --index games.index --peer FOLDER --peer-python PYTHON

FOLDER is where `peer.py` left games.sasrec and games.splits.json. Each connection sends its next
request as soon as it has an answer. The servers take turns, in short rounds.
"""

import argparse
import asyncio
import json
import os
import shutil
import statistics
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import count, cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import psutil
import uvloop
from serve_client import Connection, Server, message, running

import r3rec

WARM_UP = 1.0
CONNECTIONS = (1, 8, 32, 128)


class Round(NamedTuple):
    rate: float
    latencies: list[float]
    statuses: Counter[int]
    cpu: float
    """The server's seconds for each request, which other work on the machine changes little."""


def cpu_seconds(server: Server) -> float:
    return sum(sum(own.cpu_times()[:2]) for own in psutil.Process(server.process.pid).children())


async def load(
    server: Server, requests: Iterator[bytes], connections: int, seconds: float
) -> Round:
    start = time.perf_counter() + WARM_UP
    latencies, statuses = list[float](), Counter[int]()

    everything, spent = [0], cpu_seconds(server)

    async def client(number: int) -> None:
        # Connections that all arrived in one instant would go to one worker.
        await asyncio.sleep(0.5 * WARM_UP * number / connections)
        connection = Connection(server.port)
        while (sent := time.perf_counter()) < start + seconds:
            status, _ = await connection.send(next(requests))
            everything[0] += 1
            if status != 200 or start <= time.perf_counter() < start + seconds:
                statuses[status] += 1
            if sent >= start:
                latencies.append(time.perf_counter() - sent)
        connection.close()

    await asyncio.gather(*map(client, range(connections)))
    rate = statuses[200] / seconds
    return Round(rate, latencies, statuses, (cpu_seconds(server) - spent) / everything[0])


def report(name: str, connections: int, rounds: list[Round], each: int = 1) -> None:
    rates = [each * own.rate for own in rounds]
    cuts = statistics.quantiles([s for own in rounds for s in own.latencies], n=100)
    failed = sum(own.statuses.total() - own.statuses[200] for own in rounds)
    print(
        f"| {name} | {connections} | {statistics.median(rates):,.0f} "
        f"({min(rates):,.0f} to {max(rates):,.0f}) | {1000 * cuts[49]:.1f} | {1000 * cuts[98]:.1f} "
        f"| {1000 * statistics.median(own.cpu for own in rounds) / each:.2f} | {failed} |",
        flush=True,
    )


def posts(sessions: list[list[str]], size: int) -> Iterator[bytes]:
    """Real sessions as new visitors' events, each with an id."""
    visits = ((f"{size}-{n}", item) for n, own in enumerate(cycle(sessions)) for item in own)
    events = (
        {"user_id": user, "item_id": item, "event": "view", "event_id": f"{user}-{n}"}
        for n, (user, item) in enumerate(visits)
    )
    return (message("POST", "/events", [next(events) for _ in range(size)]) for _ in count())


async def has_ten(server: Server, request: bytes) -> bool:
    status, body = await (connection := Connection(server.port)).send(request)
    connection.close()
    return status == 200 and len(json.loads(body)["recommendations"]) == 10


async def measure(ours: Server, peer: Server, splits: Any, rounds: int, seconds: float) -> None:
    known = {item for session in splits["sessions"] for item in session}
    histories = (tuple(filter(known.__contains__, t["history"])) for t in splits["validation"])
    distinct = list(filter(None, dict.fromkeys(histories)))

    def asking(path: str = "/recommend", **more: str) -> Iterator[bytes]:
        return cycle([message("POST", path, {"history": own, **more}) for own in distinct])

    systems = {
        "r3rec": (ours, asking()),
        "r3rec, brief": (ours, asking(detail="brief")),
        "SASRec, batched": (peer, asking()),
        "SASRec, a call each": (peer, asking("/alone")),
    }
    for name, (server, requests) in systems.items():
        assert all([await has_ten(server, next(requests)) for _ in range(20)]), name
    print(
        "| | Connections | A second: median (range) | p50, ms | p99, ms | CPU, ms each | Failed |"
    )
    print("|---|---|---|---|---|---|---|")
    for connections in CONNECTIONS:
        done = defaultdict(list)
        for _ in range(rounds):
            for name, (server, requests) in systems.items():
                if "each" in name and connections > 8:  # its queue would outlast the round
                    continue
                done[name].append(await load(server, requests, connections, seconds))
        for name, own in done.items():
            report(name, connections, own)
    for size, many in ((1, (1, 32)), (100, (8,))):
        requests = posts(splits["sessions"], size)
        for connections in many:
            own = [await load(ours, requests, connections, seconds) for _ in range(rounds)]
            report(f"Events, {size} a post", connections, own, each=size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--index", type=Path, required=True, help="It is copied, and not changed.")
    parser.add_argument("--peer", type=Path, required=True)
    parser.add_argument("--peer-python", required=True)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=4)
    arguments = parser.parse_args()
    splits = json.loads((arguments.peer / "games.splits.json").read_text())
    with TemporaryDirectory() as scratch:
        index = shutil.copytree(arguments.index, Path(scratch, "games.index"))
        Path(scratch, "r3rec").symlink_to(Path(r3rec.__file__).parent)
        peer = [arguments.peer_python, Path(__file__).with_name("serve_peer.py"), arguments.peer]
        with (
            running(
                [sys.executable, "-m", "r3rec", "serve", "--index", index], arguments.workers
            ) as a,
            running(peer, arguments.workers, env=os.environ | {"PYTHONPATH": scratch}) as b,
        ):
            uvloop.run(measure(a, b, splits, arguments.rounds, arguments.seconds))


if __name__ == "__main__":
    main()
