"""Times the writes to an index, and the requests that another process answers meanwhile."""

import json
import os
import random
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import cycle
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from speed_serving import Figures, fresh_requests, latency, seconds

from r3rec import Recommender

BULK_EVENTS = 300_000
FEED_ROWS = 100_000


def small_writes(recommender: Recommender, requests: list[Any]) -> Figures:
    def add(number: int) -> None:
        item = requests[number]["history"][-1]
        recommender.add([{"user_id": f"newcomer {number % 50}", "item_id": item}])

    def remove(number: int) -> None:
        recommender.remove(requests[number]["candidates"][0])

    items = recommender.index.snapshot().catalogue.ids[:FEED_ROWS]
    feed = pl.DataFrame({"item_id": items, "stock": 7})
    return {
        "add one event (ms)": latency(add, range(120)),
        "remove one item (ms)": latency(remove, range(30), skip=0),
        "stock feed, rows": len(items),
        "stock feed (s)": seconds(partial(recommender.add, items=feed)),
    }


def _write(index: Path, method: str, *arguments: Any) -> None:
    os.nice(19)  # so that a slow request shows a lock, and not a lack of cores
    getattr(Recommender.open(index), method)(*arguments)


def slowest_during(recommender: Recommender, requests: list[Any], *write: Any) -> float:
    """The slowest request over the median one, until this process has taken the write in."""
    writer = get_context("spawn").Process(target=_write, args=(recommender.index.folder, *write))
    asked, times = cycle(requests), []

    def ask_while(is_busy: Callable[[], Any]) -> None:
        while is_busy():
            times.append(seconds(partial(recommender.recommend, **next(asked))))

    recommender.recommend_many(requests)
    writer.start()
    ask_while(writer.is_alive)
    ask_while(lambda: recommender.index.snapshot().pending)
    if writer.exitcode:
        raise SystemExit(f"The {write[0]} failed.")
    return max(times) / float(np.median(times))


def main(index: Path) -> None:
    recommender, draw = Recommender.open(index), random.Random(0)
    requests, snapshot = fresh_requests(recommender), recommender.index.snapshot()
    figures = small_writes(recommender, requests["slate"])
    figures["forget (s)"] = seconds(partial(recommender.forget, snapshot.log.fitted.user_ids[0]))
    during = partial(slowest_during, recommender, requests["catalogue"])
    figures["slowest request during a refit (× median)"] = during("refit")
    with tempfile.TemporaryDirectory() as scratch:
        users = [f"bulk {number}" for number in draw.choices(range(30_000), k=BULK_EVENTS)]
        items = draw.choices(snapshot.catalogue.ids, k=BULK_EVENTS)
        pl.DataFrame({"user_id": users, "item_id": items}).write_csv(bulk := Path(scratch, "e.csv"))
        figures["slowest request during a bulk add (× median)"] = during("add", bulk)
    print(json.dumps(figures))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
