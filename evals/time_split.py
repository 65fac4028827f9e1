"""Two ways to hold events out: all from one moment on, or each user's last."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import polars as pl

from r3rec.data.case import SLATE_SIZE
from r3rec.data.dataset import Dataset
from r3rec.data.errors import InputError
from r3rec.evals.choices import choices_in_order, has_visits
from r3rec.evals.held_out import HeldOut, Split, is_first_in_visit, visit_questions
from r3rec.evals.trials import Question, Trial

TEST_SHARE = 0.2
MAX_TRIALS = 2000
STATE_OF_TODAY = ("stock", "in_stock", "published", "product")
"""Today's stock and variants say nothing of what was on offer then."""


def split_by_time(
    dataset: Dataset, test_share: float = TEST_SHARE, max_trials: int = MAX_TRIALS, seed: int = 0
) -> Split:
    """All before one moment trains, and the choices from then on are the targets."""
    if not 0 < test_share < 1:
        raise InputError(f"The test share must lie between 0 and 1, not {test_share}.")
    dataset, choices = _prepared(dataset, max_trials)
    cut, cut_time = _cut(choices, test_share)
    held = HeldOut(
        dataset, choices.with_columns(is_held=pl.int_range(pl.len()) >= cut), max_trials, seed
    )
    note = f"The last {choices.height - cut:,} of {choices.height:,} events are held out"
    if cut_time is None:
        note += ", in file order, because the log has no times that differ."
    else:
        note += f": those from {datetime.fromtimestamp(cut_time, UTC):%Y-%m-%d %H:%M} UTC."
    split = _split_of(held, has_visits(choices), note)
    if cut_time is None and has_visits(choices) and "next_visit" not in split.questions:
        split.notes.append("No user has visits on both sides of that cut: try --split last.")
    return replace(
        split, cut_time=cut_time, new_items=held.new_items(), dead_stock=held.dead_stock()
    )


def split_last(
    dataset: Dataset, max_trials: int = MAX_TRIALS, seed: int = 0, validation: bool = False
) -> Split:
    """Leave-one-out: each user's last item is the target, and training lacks their last two.

    `validation` targets the second-last. In a log of orders, the last order is held out whole.
    """
    dataset, choices = _prepared(dataset, max_trials)
    is_choice = pl.col("sign") > 0
    if choices["order_id"].count() > choices.height / 2:
        choices = _numbered(choices, is_choice & pl.col("order_id").is_not_null(), "order_id")
        choices = choices.filter(pl.col("from_end") > validation)
        is_held = (pl.col("from_end") == 1 + validation) & (pl.col("steps") > 1 + validation)
        held = HeldOut(dataset, choices.with_columns(is_held=is_held), max_trials, seed)
        return _split_of(held, True, "Each returning user's last order is held out.")
    choices = _numbered(choices, is_choice & is_first_in_visit(), "item_id", "visit")
    is_held = (pl.col("from_end") <= 2) & (pl.col("steps") > 2)
    held = HeldOut(dataset, choices.with_columns(is_held=is_held), max_trials, seed)
    trials = held.next_items(among=pl.col("from_end") == 1 + validation)
    which = "second-last" if validation else "last"
    note = f"Leave-one-out: the target is a user's {which} item, and training lacks their last two."
    return _checked(held, trials, {"next_item": trials}, note)


def _prepared(dataset: Dataset, max_trials: int) -> tuple[Dataset, pl.DataFrame]:
    items = dataset.items.filter(~pl.col("is_fee"))
    attributes = dataset.attributes.drop(STATE_OF_TODAY, strict=False)
    choices = choices_in_order(dataset)
    if max_trials < 1:
        raise InputError(f"The number of trials must be at least 1, not {max_trials}.")
    if choices.height < 2:
        raise InputError("The log needs at least two events to be split.")
    if items.height < SLATE_SIZE:
        raise InputError(f"A slate holds {SLATE_SIZE} items, and the catalogue has {items.height}.")
    return replace(dataset, items=items, attributes=attributes), choices


def _cut(events: pl.DataFrame, test_share: float) -> tuple[int, float | None]:
    """The first held-out row. Events of one moment stay on one side, where times differ at all."""
    wanted = min(max(round(events.height * (1 - test_share)), 1), events.height - 1)
    times = events["timestamp"].forward_fill().backward_fill()
    starts = (times.diff() > 0).arg_true().to_numpy().astype(np.int64)
    if not len(starts):
        return wanted, None
    cut = int(starts[np.abs(starts - wanted).argmin()])
    return cut, times[cut]


def _numbered(choices: pl.DataFrame, counts: pl.Expr, *step: str) -> pl.DataFrame:
    """With each user's number of `steps`, and each event's step `from_end`, where 1 is the last."""
    begins = counts & pl.struct("user_id", *step, counts=counts).is_first_distinct()
    number = pl.col("begins").cum_sum().over("user_id")
    return (
        choices.with_columns(begins=begins.cast(pl.Int64))
        .with_columns(steps=pl.col("begins").sum().over("user_id"))
        .with_columns(from_end=pl.col("steps") - number + 1)
    )


def _split_of(held: HeldOut, by_visits: bool, note: str) -> Split:
    trials = held.next_items()
    if not by_visits:
        return _checked(held, trials, {"next_item": trials}, note)
    carts, questions = held.carts(), visit_questions(held.next_visits())
    questions |= {"cart": carts, "this_visit": held.within_visits()}
    asked = questions if any(questions.values()) else {"next_item": trials}
    return _checked(held, trials or carts, asked, note)  # type: ignore[arg-type]


def _checked(
    held: HeldOut, trials: list[Trial], questions: dict[Question, list[Trial]], note: str
) -> Split:
    if not trials:
        raise InputError(
            "There is nothing to predict: no held-out event is positive and follows an earlier "
            "event of its user."
        )
    asked = {question: own for question, own in questions.items() if own}
    return Split(held.training, held.with_slates(trials[:MAX_TRIALS]), asked, [note])
