"""Minutes of mixed reads and writes on two workers, with a refit, an erasure and a killed worker.

    python scripts/serve_soak.py --index sample.index

It fails if an acknowledged event is lost or counts twice, if a request fails that the killed worker
did not hold, or if the workers' memory grows. At the end, the whole server is killed too.
"""

import argparse
import asyncio
import json
import random
import shutil
import sqlite3
import statistics
import sys
import time
from collections import Counter
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
import uvloop
from serve_client import Connection, Server, message, running

from r3rec import Recommender

LEAVER = "leaver-5f1c9a"
READERS, WRITERS, VISITORS = 12, 4, 500
READ_PAUSE, WRITE_PAUSE = 0.04, 0.04
LEVEL = 1.1


class Soak:
    def __init__(self, server: Server, items: list[str]) -> None:
        self.server, self.items, self.draw = server, items, random.Random(0)
        self.acknowledged: list[str] = []
        self.done, self.faults = Counter[str](), Counter[str]()
        self.latencies: list[float] = []
        self.memory: list[tuple[float, float]] = []
        self.held: set[int] = set()
        """The ports of the connections that the killed worker had."""
        self.started, self.is_over = time.monotonic(), False

    async def ask(self, connection: Connection, method: str, path: str, body: Any = None) -> Any:
        """As a site would: a broken connection is tried again, with the same event ids."""
        while True:
            status, answer = await connection.send(message(method, path, body))
            if status in (200, 202):
                return json.loads(answer)
            if not status and connection.local_port in self.held:
                self.done["failed, held by the killed worker"] += 1
            else:
                self.faults[f"{path} failed with {status}"] += 1
                await asyncio.sleep(0.1)

    async def read(self) -> None:
        connection, draw = Connection(self.server.port), self.draw
        while not self.is_over:
            await asyncio.sleep(draw.expovariate(1 / READ_PAUSE))
            visitor = {"user_id": f"visitor-{draw.randrange(VISITORS)}"}
            request = draw.choice([visitor, {"history": draw.sample(self.items, 3)}])
            sent = time.perf_counter()
            result = await self.ask(connection, "POST", "/recommend", request)
            self.latencies.append(time.perf_counter() - sent)
            self.faults["an empty answer"] += not result["recommendations"]

    async def write(self, writer: int) -> None:
        connection, other = Connection(self.server.port), Connection(self.server.port)
        for number in count():
            await asyncio.sleep(self.draw.expovariate(1 / WRITE_PAUSE))
            if self.is_over:
                return
            is_checked, mark = number % 20 == 0, f"soak-{writer}-{number}"
            user = mark if is_checked else f"visitor-{self.draw.randrange(VISITORS)}"
            event = {"user_id": user, "item_id": self.draw.choice(self.items), "event": "view"}
            event |= {"event_id": mark, "session_id": mark}
            await self.ask(connection, "POST", "/events", [event])
            self.acknowledged.append(mark)
            if is_checked:
                other.close()  # so that either worker may get it
                seen = await self.ask(other, "POST", "/profile", {"user_id": user})
                self.faults["an event did not count at once"] += len(seen["events"]) != 1
                again = await self.ask(other, "POST", "/events", [event])
                self.faults["a retry counted"] += again["events"]
                self.done["read back and retried"] += 1

    def workers(self) -> list[psutil.Process]:
        found = []
        for child in psutil.Process(self.server.process.pid).children():
            with suppress(psutil.Error):
                if any(own.status == psutil.CONN_LISTEN for own in child.net_connections()):
                    found.append(child)
        return found

    async def watch_memory(self) -> None:
        while not self.is_over:
            with suppress(psutil.Error):
                largest = max(worker.memory_info().rss for worker in self.workers())
                self.memory.append((time.monotonic() - self.started, largest / 2**20))
            await asyncio.sleep(2)

    async def disturb(self, seconds: float, index: Path) -> None:
        connection = Connection(self.server.port)

        async def at(share: float, what: str) -> None:
            await asyncio.sleep(self.started + share * seconds - time.monotonic())
            print(f"{time.monotonic() - self.started:4.0f} s: {what}", flush=True)
            connection.close()

        async def until_none(pending: str) -> None:
            while (await self.ask(connection, "GET", "/info"))[pending]:
                await asyncio.sleep(1)
            await at(0, f"{pending} is cleared")

        events = [{"user_id": LEAVER, "item_id": item} for item in self.items[:5]]
        await self.ask(connection, "POST", "/events", events)
        await at(0.1, "a refit")
        await self.ask(connection, "POST", "/refit")
        await until_none("refit_pending")
        await at(0.45, "an erasure")
        self.faults["the leaver was not on the disk"] += not files_holding(index, LEAVER)
        await self.ask(connection, "DELETE", f"/users/{LEAVER}")
        await until_none("erasures_pending")
        self.faults["the leaver is on the disk"] += files_holding(index, LEAVER)
        await at(0.65, "kill -9 of the busier worker")
        victim = max(self.workers(), key=lambda worker: len(worker.net_connections()))
        victim.suspend()
        self.held = {own.raddr.port for own in victim.net_connections() if own.raddr}
        victim.kill()
        await asyncio.sleep(0.2 * seconds)
        await at(1, "the end")
        self.faults["the worker was not replaced"] += len(self.workers()) != 2
        self.is_over = True

    async def run(self, seconds: float, index: Path) -> None:
        clients = [*(self.read() for _ in range(READERS)), *map(self.write, range(WRITERS))]
        await asyncio.gather(*clients, self.watch_memory(), self.disturb(seconds, index))


def files_holding(folder: Path, text: str) -> int:
    found = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError, IsADirectoryError):
            found += text.encode() in path.read_bytes()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--index", type=Path, required=True, help="It is copied, and not changed.")
    parser.add_argument("--seconds", type=float, default=300)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        index = shutil.copytree(arguments.index, Path(scratch, "soak.index"))
        with Recommender.open(index) as shop:
            items = [own["item_id"] for own in shop.recommend(k=1000)["recommendations"]]
        with running([sys.executable, "-m", "r3rec", "serve", "--index", index], 2) as server:
            soak = Soak(server, items)
            uvloop.run(soak.run(arguments.seconds, index))
            supervisor = psutil.Process(server.process.pid)
            for process in [supervisor, *supervisor.children()]:
                process.kill()
        with closing(sqlite3.connect(index / "truth.sqlite")) as database:
            rows = database.execute("SELECT session_id FROM events WHERE session_id LIKE 'soak-%'")
            stored = Counter(mark for (mark,) in rows)
    faults, (end, _) = soak.faults, soak.memory[-1]
    faults["an acknowledged event is lost"] = sum(not stored[mark] for mark in soak.acknowledged)
    faults["an event is stored twice"] = stored.total() - len(stored)
    fifths = [
        statistics.median(size for at, size in soak.memory if n <= 5 * at / end <= n + 1)
        for n in range(5)
    ]
    faults["memory grew"] = fifths[-1] > LEVEL * fifths[1]
    cuts = statistics.quantiles(soak.latencies, n=100)
    print(
        f"{len(soak.latencies):,} reads: p50 {1000 * cuts[49]:.0f} ms, p99 {1000 * cuts[98]:.0f} ms"
    )
    print(f"{len(soak.acknowledged):,} events acknowledged; {dict(soak.done)}")
    print("The larger worker's MiB, by fifths of the run:", *map(round, fifths))
    print("Faults:", dict(+faults) or "none")
    sys.exit(bool(+faults))


if __name__ == "__main__":
    main()
