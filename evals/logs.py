"""Public logs under fixed protocols: a shop's next order and cart, and leave-one-out."""

import zlib
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from r3rec.data.dataset import Dataset
from r3rec.data.errors import InputError
from r3rec.data.reading import read_dataset
from r3rec.evals.choices import choices_in_order
from r3rec.evals.held_out import HeldOut, Split, visit_questions
from r3rec.evals.time_split import MAX_TRIALS, split_last
from r3rec.signals.paper.timeline import DAY

TITLES = {"retail": "Online Retail", "beauty": "Amazon Beauty", "ml-1m-full": "MovieLens 1M"}
RETAIL_MONTHS = {"validation": 6, "test": 7}
"""Of 2011."""
RETAIL_TRAINING_MONTHS = 4
FEWEST_CART_LINES = 3
EVERY_TRIAL = 2**31


def load_split(name: str, folder: Path | str, split: str = "test", users: float = 1) -> Split:
    """`users` is the share of the users to keep, for a quick run."""
    if name not in TITLES:
        raise InputError(f"There is no log {name!r}. Choose from {', '.join(TITLES)}.")
    if split not in RETAIL_MONTHS:
        raise InputError(f"There is no split {split!r}. Choose validation or test.")
    if not 0 < users <= 1:
        raise InputError(f"The share of users must be above 0 and at most 1, not {users}.")
    dataset = _read(name, Path(folder))
    if users < 1:
        everyone = dataset.events["user_id"].unique()
        kept = [user for user in everyone if zlib.crc32(user.encode()) < users * 2**32]
        dataset = _with_events(dataset, pl.col("user_id").is_in(kept))
    if name == "retail":
        loaded = next_order_split(dataset, RETAIL_MONTHS[split])
    else:
        loaded = split_last(dataset, EVERY_TRIAL, validation=split == "validation")
    if users < 1:
        loaded.notes.append(f"Only {users:.0%} of the users are kept, in training too.")
    return loaded


def next_order_split(dataset: Dataset, month: int) -> Split:
    """Each known customer's first day in a month of 2011, from the four months before it."""
    start, cut, end = (_month_start(month + n) for n in (-RETAIL_TRAINING_MONTHS, 0, 1))
    time = pl.col("timestamp")
    is_sale = (pl.col("quantity") > 0) & pl.col("item_id").str.contains(r"^\d")
    dataset = _with_events(dataset, is_sale & time.is_between(start, end, closed="left"))
    choices = choices_in_order(dataset).with_columns(is_held=time >= cut, visit=time // DAY)
    held = HeldOut(dataset, choices, EVERY_TRIAL, seed=0)
    if not (known := [trial for trial in held.next_visits() if trial.stored]):
        raise InputError(f"No customer ordered both in month {month} of 2011 and before it.")
    note = (
        f"Built from the {RETAIL_TRAINING_MONTHS} months before "
        f"{datetime.fromtimestamp(cut, UTC):%B %Y}. A known customer's next visit is all that they "
        "buy on their first day in that month."
    )
    questions = visit_questions(known)
    questions["cart"] = held.carts(FEWEST_CART_LINES)
    return Split(
        held.training,
        held.with_slates(held.next_items()[:MAX_TRIALS]),
        {question: trials for question, trials in questions.items() if trials},
        [note],
        cut,
        held.new_items(),
        held.dead_stock(),
    )


def _read(name: str, folder: Path) -> Dataset:
    def found(pattern: str) -> list[Path]:
        if not (paths := sorted(folder.glob(pattern))):
            raise InputError(f"{folder} holds no {pattern}, which the benchmark {name} needs.")
        return paths

    if name == "retail":
        return read_dataset(found("online-retail-2011/*"), None).dataset
    own, items = ("beauty", "items.*") if name == "beauty" else ("ml-1m", "movies.dat")
    dataset = read_dataset(found(f"{own}/events.*"), found(f"{own}/{items}")).dataset
    return _with_events(dataset, pl.lit(True))


def _with_events(dataset: Dataset, wanted: pl.Expr) -> Dataset:
    """Only the items of those events stay, as in the papers."""
    events = dataset.events.filter(wanted)
    items = dataset.items.filter(~pl.col("is_fee"))
    return replace(
        dataset, events=events, items=items.join(events, "item_id", "semi", maintain_order="left")
    )


def _month_start(month: int) -> float:
    years, index = divmod(month - 1, 12)
    return datetime(2011 + years, index + 1, 1, tzinfo=UTC).timestamp()
