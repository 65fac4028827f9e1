"""The paper's three benchmarks, as training events and as slates to rank."""

import hashlib
import pickle
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from r3rec.data.dataset import Dataset
from r3rec.data.errors import InputError
from r3rec.data.text import clean_categories, clean_text
from r3rec.evals import po4isr_files as files
from r3rec.evals.trials import Trial

NAMES = ("ml-1m", "games", "bundle")
SEEDS = (0, 10, 42, 625, 2023)
WINDOW = {"ml-1m": 20, "games": 10}
FIRST_VALIDATION_TIME = {"clothing": 1401062400, "electronic": 1399334400, "food": 1400457600}
SHORTEST_BUNDLE_SESSION = 3
# Never the id: Games numbers its items in an order that gives the target away.
NO_TITLE = "Untitled"
STAND_IN = (
    "The training file is a stand-in for the published one: it holds whole sequences, "
    "where that one holds windows."
)


@dataclass(frozen=True)
class Benchmark:
    name: str
    dataset: Dataset
    """Training events only, one user for each session, and the whole catalogue."""
    validation: list[Trial]
    test: dict[int, list[Trial]]
    """The same sessions under each seed's candidates."""
    notes: tuple[str, ...] = ()
    """What must be said beside any figure."""

    def trials(self, split: str) -> list[Trial]:
        if split == "validation":
            return self.validation
        if split != "test":
            raise InputError(f"There is no split {split!r}. Choose validation or test.")
        return [trial for trials in self.test.values() for trial in trials]


def load_benchmark(name: str, folder: Path | str) -> Benchmark:
    """`folder` holds `po4isr/Dataset` and `ml-1m/movies.dat`, or is PO4ISR's `Dataset` itself."""
    if name not in NAMES:
        raise InputError(f"There is no benchmark {name!r}. Choose from {', '.join(NAMES)}.")
    root = _dataset_folder(name, Path(folder))
    try:
        return _load_bundle(root) if name == "bundle" else _load_by_ids(name, root)
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error
    except InputError:
        raise
    except (ValueError, LookupError, EOFError, pickle.UnpicklingError) as error:
        raise InputError(f"The {name} files in {root} are not as published: {error}") from error


def _dataset_folder(name: str, folder: Path) -> Path:
    for root in (folder / "po4isr" / "Dataset", folder / "Dataset", folder):
        if (root / name / "Text").is_dir():
            return root
    raise InputError(
        f"{folder} holds no {name} benchmark. Expected po4isr/Dataset/{name}, "
        "from github.com/llm4sr/PO4ISR."
    )


def _movies_file(root: Path) -> Path:
    for folder in (root, *root.resolve().parents[:2]):
        if (path := folder / "ml-1m" / "movies.dat").is_file():
            return path
    raise InputError(f"The genres are missing: put MovieLens 1M's movies.dat in {root / 'ml-1m'}.")


def _load_by_ids(name: str, root: Path) -> Benchmark:
    ids = root / name / "ID"
    rows = files.read_id_rows(ids / "train.npy")
    sessions = files.chain_windows(rows, WINDOW[name])
    notes = (STAND_IN,) if max(map(len, rows)) > WINDOW[name] else ()
    validation = _id_trials(ids / "valid.npy", ids / "valid_candidate.npy")
    test = {s: _id_trials(ids / "test.npy", ids / f"test_candidate_{s}.npy", s) for s in SEEDS}
    shown = [[*trial.seen, *trial.candidates] for trial in validation]
    titles = {item: NO_TITLE for row in (*sessions, *shown) for item in row}
    for seed, trials in test.items():
        slates = files.read_text_slates(root / name / "Text" / f"test_seed_{seed}.json")
        for trial, slate in zip(trials, slates, strict=True):
            titles.update(zip(trial.seen, slate.history, strict=True))
            titles.update(zip(trial.candidates, slate.candidates, strict=True))
    genres = files.read_genres(_movies_file(root)) if name == "ml-1m" else {}
    categories = {item: genres.get(files.bare_title(title), []) for item, title in titles.items()}
    return Benchmark(name, _dataset(sessions, titles, categories), validation, test, notes)


def _id_trials(sessions: Path, candidates: Path, seed: int = 0) -> list[Trial]:
    pairs = zip(files.read_id_rows(sessions), files.read_id_rows(candidates), strict=True)
    return [Trial(row[:-1], slate, row[-1], n, seed) for n, (row, slate) in enumerate(pairs)]


def _load_bundle(root: Path) -> Benchmark:
    """The slates name items by title alone, so items of one title are one item."""
    id_of: dict[str, str] = {}
    categories: dict[str, list[str]] = {}
    timed: list[tuple[int, list[str]]] = []
    for domain, cutoff in FIRST_VALIDATION_TIME.items():
        raw = root / "DataProcess" / "bundle" / "raw_data" / domain
        own = {
            item: id_of.setdefault(title, f"{domain}-{item}")
            for item, title in files.read_csv_rows(raw / "item_titles.csv")
        }
        for item, paths in files.read_csv_rows(raw / "item_categories.csv"):
            categories.setdefault(own[item], _shelves(paths))
        timed += [(time, [own[item] for item in row]) for time, row in _raw_sessions(raw, cutoff)]
    sessions = [row for _, row in sorted(timed, key=lambda pair: pair[0])]
    titles = {item: title for title, item in id_of.items()}
    text = root / "bundle" / "Text"
    return Benchmark(
        "bundle",
        _dataset(sessions, titles, categories),
        _text_trials(text / "valid.json", id_of),
        {seed: _text_trials(text / f"test_seed_{seed}.json", id_of, seed) for seed in SEEDS},
    )


def _shelves(paths: str) -> list[str]:
    """Without the single letters of the shop's brand index."""
    return [name for name in clean_categories(paths) if len(name) > 1]


def _raw_sessions(raw: Path, cutoff: int) -> list[tuple[int, list[str]]]:
    bundled = {session for session, _ in files.read_csv_rows(raw / "session_bundle.csv")}
    times = {row[1]: int(row[2]) for row in files.read_csv_rows(raw / "user_session.csv")}
    rows = defaultdict(list)
    for session, item in files.read_csv_rows(raw / "session_item.csv"):
        rows[session].append(item)
    return [
        (times[session], row)
        for session, row in rows.items()
        if session in bundled and len(row) >= SHORTEST_BUNDLE_SESSION and times[session] < cutoff
    ]


def _text_trials(path: Path, id_of: Mapping[str, str], seed: int = 0) -> list[Trial]:
    return [
        Trial(
            history=[id_of[title] for title in slate.history],
            candidates=list(dict.fromkeys(id_of[title] for title in slate.candidates)),
            target=id_of[slate.target],
            cluster=number,
            seed=seed,
        )
        for number, slate in enumerate(files.read_text_slates(path))
    ]


def _dataset(
    sessions: Iterable[list[str]], titles: Mapping[str, str], categories: Mapping[str, list[str]]
) -> Dataset:
    """Without times, like the slates. Items stand in hash order, which says nothing of the id."""
    events = [(f"s{number}", item) for number, row in enumerate(sessions) for item in row]
    items = [
        (item, clean_text(titles[item]) or NO_TITLE, categories[item])
        for item in sorted(titles, key=lambda item: hashlib.sha256(item.encode()).digest())
    ]
    columns = {"item_id": pl.String, "title": pl.String, "categories": pl.List(pl.String)}
    return Dataset.of(
        pl.DataFrame(events, ["user_id", "item_id"], orient="row"),
        pl.DataFrame(items, columns, orient="row"),  # type: ignore[arg-type]
    )
