"""The file formats of the PO4ISR benchmark (Sun et al., SIGIR 2024)."""

import csv
import json
import pickle
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.lib import format as npy

ARRAY_PARTS = {
    "ndarray": np.ndarray,
    "dtype": np.dtype,
    "_reconstruct": np.empty(0).__reduce__()[0],
    "scalar": np.int64(0).__reduce__()[0],
}
NUMPY_MODULES = {"numpy", "numpy.core.multiarray", "numpy._core.multiarray"}


class TextSlate(NamedTuple):
    history: list[str]
    candidates: list[str]
    target: str


class ArrayUnpickler(pickle.Unpickler):
    """Builds NumPy arrays and nothing else, so a downloaded file cannot run code."""

    def find_class(self, module: str, name: str) -> Any:
        if module not in NUMPY_MODULES or name not in ARRAY_PARTS:
            raise pickle.UnpicklingError(f"it holds {module}.{name}, which is not an array")
        return ARRAY_PARTS[name]


def read_id_rows(path: Path) -> list[list[str]]:
    """The rows of an `ID/` file, which is a plain matrix or a pickled array of lists."""
    with path.open("rb") as file:
        npy.read_magic(file)
        _, _, dtype = npy.read_array_header_1_0(file)
        rows = ArrayUnpickler(file).load() if dtype.hasobject else np.load(path)
    return [[str(item) for item in row] for row in rows]


def chain_windows(rows: Iterable[list[str]], width: int) -> list[list[str]]:
    """Join the overlapping windows into which the publisher cut each long session."""
    sessions: list[list[str]] = []
    previous: list[str] = []
    for row in rows:
        if len(row) == len(previous) == width and row[:-1] == previous[1:]:
            sessions[-1].append(row[-1])
        else:
            sessions.append(list(row))
        previous = row
    return sessions


def read_text_slates(path: Path) -> list[TextSlate]:
    slates = []
    for record in json.loads(path.read_bytes()):
        listed = record["input"].removeprefix("Current session interactions:")
        history, candidates = map(split_titles, listed.split("\nCandidate set:"))
        slates.append(TextSlate(history, candidates, candidates[record["target_index"] - 1]))
    return slates


def split_titles(listed: str) -> list[str]:
    """Split `[1."A",2."B"]` on its running number, because titles hold quotes and commas."""
    rest = listed.strip().removeprefix('[1."').removesuffix('"]')
    titles: list[str] = []
    while gap := re.search(rf'", ?{len(titles) + 2}\."', rest):
        titles.append(rest[: gap.start()])
        rest = rest[gap.end() :]
    return [*titles, rest]


def read_csv_rows(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))[1:]


def read_genres(path: Path) -> dict[str, list[str]]:
    """MovieLens genres by bare title. Films of one name keep only the genres that they share."""
    genres: dict[str, list[str]] = {}
    for line in path.read_text(encoding="latin-1").splitlines():
        _, title, listed = line.split("::")
        name, own = bare_title(title), listed.split("|")
        genres[name] = [genre for genre in genres.get(name, own) if genre in own]
    return genres


def bare_title(title: str) -> str:
    """Letters and digits only, without the year or any other name in brackets."""
    return re.sub(r"[^a-z0-9]", "", re.sub(r"\(.*?\)", "", title).lower())
