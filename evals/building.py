"""The ordinary build, measured, into a folder that is kept or thrown away."""

import hashlib
import json
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypedDict

from r3rec.data.dataset import Dataset
from r3rec.data.errors import InputError
from r3rec.data.settings import Settings
from r3rec.graph.index.opening import upgraded_index
from r3rec.graph.index.progress import Progress
from r3rec.graph.index.writes import build_index
from r3rec.stores.disk.folder import MANIFEST
from r3rec.stores.index import Index

RECORD = "benchmark.json"
RSS_PER_MEGABYTE = 1e6 if sys.platform == "darwin" else 1e6 / 1024


class BuildCost(TypedDict):
    seconds: float
    peak_megabytes: float
    """Of the whole process, up to the build's end."""


@contextmanager
def built_index(
    dataset: Dataset, settings: Settings, keep: Path | None = None, progress: Progress | None = None
) -> Iterator[tuple[Index, BuildCost]]:
    """An index of `dataset`. One that an earlier call left in `keep` is used again.

    Its memory is always embedded, so that no user's vector is left on a server.
    """
    if keep is None:
        with TemporaryDirectory() as folder:
            index, cost = _build(dataset, Path(folder, "index"), settings, progress)
            with closing(index):
                yield index, cost
    elif (keep / MANIFEST).exists():
        yield _reopen(dataset, keep, settings)
    else:
        index, cost = _build(dataset, keep, settings, progress)
        record = {"digest": _digest(dataset, index), "cost": cost}
        (index.folder / RECORD).write_text(json.dumps(record))
        yield index, cost


def _build(
    dataset: Dataset, folder: Path, settings: Settings, progress: Progress | None
) -> tuple[Index, BuildCost]:
    started = time.perf_counter()
    index = build_index(dataset, folder, settings, progress=progress)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / RSS_PER_MEGABYTE
    return index, {"seconds": time.perf_counter() - started, "peak_megabytes": peak}


def _reopen(dataset: Dataset, folder: Path, settings: Settings) -> tuple[Index, BuildCost]:
    """Any other index is refused: it may have seen the targets, and it is not ours to replace."""
    index, record = upgraded_index(folder), {}
    with suppress(OSError, ValueError):
        record = json.loads((folder / RECORD).read_bytes())
    if record.get("digest") != _digest(dataset, index):
        raise InputError(
            f"{folder} was not built from this benchmark, or has changed since. Name a new folder."
        )
    kept, settings = index.snapshot().settings, settings.for_items(dataset.items)
    if differing := [f"{name}={value}" for name, value in kept if value != getattr(settings, name)]:
        raise InputError(
            f"{folder} was built with {', '.join(differing)}. Set the same, or name a new folder."
        )
    return index, record["cost"]


def _digest(dataset: Dataset, index: Index) -> str:
    """Of the data and of the index's revision, which every write to it changes."""
    parts = (dataset.events.write_csv(), dataset.items.write_json(), index.snapshot().revision)
    return hashlib.sha256("".join(parts).encode()).hexdigest()
