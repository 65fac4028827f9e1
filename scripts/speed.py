"""The speed benchmark: every feature through every interface, and the peer in the same run.

    python scripts/speed.py --data DIR [--peer DIR] [--sets NAME...] [--quick]

Run it on an idle machine. It writes reports/speed.json as it goes, and prints a table.
"""

import argparse
import json
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from speed_inputs import NAMES, write_inputs
from speed_serving import Figures, seconds

from r3rec import Recommender
from r3rec.evals.tables import FigureTable, print_table

HERE = Path(__file__).parent


def timed_build(events: Path, items: Path | None, index: Path) -> Figures:
    start, ends = time.perf_counter(), {}

    def progress(step: str, done: float) -> None:
        ends.setdefault("read", time.perf_counter())
        ends[step] = time.perf_counter()

    Recommender.build(events, items, index=index, progress=progress)
    starts = [start, *ends.values()]
    return {
        "build (s)": time.perf_counter() - start,
        **{
            f"  {step} (s)": end - begun
            for (step, end), begun in zip(ends.items(), starts, strict=False)
        },
        "build, peak memory (MB)": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
        "index size (MB)": sum(file.stat().st_size for file in index.rglob("*")) / 2**20,
    }


def json_from(*command: Any) -> Figures:
    return json.loads(subprocess.check_output(command).splitlines()[-1])


def measure(name: str, data: Path, is_thorough: bool) -> Iterator[Figures]:
    with tempfile.TemporaryDirectory() as scratch:
        events, items = write_inputs(name, data, Path(scratch))
        index = Path(scratch) / "index"
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            yield fresh.submit(timed_build, events, items, index).result()
        yield json_from(sys.executable, HERE / "speed_serving.py", index)
        if not is_thorough:
            return
        yield json_from(sys.executable, HERE / "speed_writes.py", index)
        shutil.rmtree(index)
        files = "--events", events, *(("--items", items) if items else ()), "--out", scratch
        command = [sys.executable, "-m", "r3rec", "evaluate", *files]
        run = partial(subprocess.run, command, check=True, capture_output=True)
        yield {"evaluate (s)": seconds(run)}


def measure_peer(folder: Path) -> Figures:
    """RecTools' SASRec on Games, as scripts/peer.py tuned it into `folder`."""
    python = HERE.parent / ".venv-peer" / "bin" / "python"
    peer = json_from(python, HERE / "peer.py", "time", folder, "games")
    return {
        "build (s)": peer["epoch_seconds"] * peer["epochs_to_best"],
        "slate, recommend (ms)": peer["slate_ms"],
        "catalogue, recommend (ms)": peer["catalogue_ms"],
        "catalogue, batch (a second)": peer["batch_catalogue_per_second"],
    }


def cell(value: Any) -> str:
    if isinstance(value, dict):
        return " / ".join(map(cell, value.values()))
    return "" if value is None else f"{value:,.{0 if value >= 100 else 1}f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--sets", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--quick", action="store_true", help="without rewrites and evaluate")
    parser.add_argument("--out", type=Path, default=Path("reports/speed.json"))
    options = parser.parse_args()
    options.out.parent.mkdir(exist_ok=True)
    results: dict[str, Figures] = {}

    def record(column: str, figures: Figures) -> None:
        results.setdefault(column, {}).update(figures)
        options.out.write_text(json.dumps(results, indent=1))

    for name in options.sets:
        for figures in measure(name, options.data, not options.quick):
            record(name, figures)
        if name == "games" and options.peer:
            record("RecTools, games", measure_peer(options.peer))
    labels = dict.fromkeys(label for figures in results.values() for label in figures)
    rows = [[label, *(cell(own.get(label)) for own in results.values())] for label in labels]
    print_table(FigureTable("Speed (median / 99th percentile)", ["", *results], rows))


if __name__ == "__main__":
    main()
