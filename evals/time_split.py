"""A log cut at one moment: all before it trains, and positive events after it are the targets."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from r3rec.data.case import SLATE_SIZE
from r3rec.data.dataset import Dataset
from r3rec.data.errors import InputError
from r3rec.data.feedback import FeedbackRule, Kind
from r3rec.data.request import Event
from r3rec.data.text import person_id
from r3rec.evals.trials import Trial
from r3rec.signals.events import EVENT, arrived, log_order
from r3rec.signals.numeric.arrays import round_robin_turns

TEST_SHARE = 0.2
MAX_TRIALS = 2000


@dataclass(frozen=True)
class TimeSplit:
    dataset: Dataset
    """The events before the cut, and the whole catalogue."""
    trials: list[Trial]
    cut_time: float | None
    """The first held-out moment, or None where the cut follows file order."""


def split_by_time(
    dataset: Dataset, test_share: float = TEST_SHARE, max_trials: int = MAX_TRIALS, seed: int = 0
) -> TimeSplit:
    """Each trial's history is all that its user did before the target, after the cut too."""
    # Fees are never offered. Today's stock and variants say nothing of what was on offer then.
    items = dataset.items.filter(~pl.col("is_fee"))
    events = choices_in_order(dataset).join(items, "item_id", "semi", maintain_order="left")
    _check(events.height, items.height, test_share, max_trials)
    events = events.with_row_index("row")
    cut, cut_time = _cut(events, test_share)
    events = events.with_columns(position=pl.int_range(pl.len()).over("user_id"))
    rng = np.random.default_rng(seed)
    targets = _choose_targets(events[cut:], max_trials, rng)
    catalogue = items["item_id"].to_list()
    users_repeat = _users_repeat(events[:cut], len(catalogue))
    logs = events.join(targets, on="user_id", how="semi").sort("row")
    trials = []
    for cluster, (user, log) in enumerate(logs.group_by("user_id", maintain_order=True)):
        history, signs = _as_requested(log, dataset.rule), log["sign"].to_list()
        stored = int((log["row"] < cut).sum())
        for position in log.filter(pl.col("row").is_in(targets["row"].implode()))["position"]:
            target = history[position]["item_id"]
            avoided = set() if users_repeat else {past["item_id"] for past in history[:position]}
            slate = _slate(target, catalogue, avoided, rng)
            past = user[0], stored, signs[:position]
            trials.append(Trial(history[:position], slate, target, cluster, seed, *past))
    training = Dataset(events[:cut].select(dataset.events.columns), items, dataset.rule)
    return TimeSplit(training, trials, cut_time)


def choices_in_order(dataset: Dataset) -> pl.DataFrame:
    """The events in an index's own order, each with its `sign`, and without impressions."""
    given = dataset.events.with_columns(kind=dataset.kinds()).filter(pl.col("kind") != Kind.NEUTRAL)
    people = {id: person_id(id) for id in given["user_id"].unique() if id != person_id(id)}
    given = given.with_columns(pl.col("user_id").replace(people)) if people else given
    events = np.zeros(given.height, EVENT)
    events["user"] = given["user_id"].rank("dense").to_numpy()
    events["time"] = given["timestamp"].to_numpy()
    times = pl.Series(arrived(events)["time"].copy()).fill_nan(None)
    sign = pl.col("kind").replace_strict(
        {kind.value: kind.sign for kind in Kind}, return_dtype=pl.Int8
    )
    return given.with_columns(timestamp=times, sign=sign)[log_order(events)]


def _check(event_count: int, item_count: int, test_share: float, max_trials: int) -> None:
    if not 0 < test_share < 1:
        raise InputError(f"The test share must lie between 0 and 1, not {test_share}.")
    if max_trials < 1:
        raise InputError(f"The number of trials must be at least 1, not {max_trials}.")
    if event_count < 2:
        raise InputError("The log needs at least two events to be split.")
    if item_count < SLATE_SIZE:
        raise InputError(f"A slate holds {SLATE_SIZE} items, and the catalogue has {item_count}.")


def _cut(events: pl.DataFrame, test_share: float) -> tuple[int, float | None]:
    """The first held-out row. Events of one moment stay on one side, where times differ at all."""
    wanted = min(max(round(events.height * (1 - test_share)), 1), events.height - 1)
    times = events["timestamp"].forward_fill().backward_fill()
    starts = (times.diff() > 0).arg_true().to_numpy().astype(np.int64)
    if not len(starts):
        return wanted, None
    cut = int(starts[np.abs(starts - wanted).argmin()])
    return cut, times[cut]


def _choose_targets(held_out: pl.DataFrame, limit: int, rng: np.random.Generator) -> pl.DataFrame:
    """Round-robin over users, so that a few busy ones cannot fill the sample."""
    eligible = held_out.filter(pl.col("sign") > 0, pl.col("position") > 0)
    if eligible.is_empty():
        raise InputError(
            f"There is nothing to predict: none of the last {held_out.height:,} events is "
            "positive and follows an earlier event of its user."
        )
    shuffled = eligible[rng.permutation(eligible.height)]
    turn = round_robin_turns(shuffled["user_id"].rank("dense").to_numpy())
    return shuffled[np.argsort(turn, kind="stable")[:limit]]


def _as_requested(log: pl.DataFrame, rule: FeedbackRule) -> list[Event]:
    rating = pl.col("rating")
    within = pl.when(rating.ne_missing(rule.unrated)).then(rating.clip(rule.low, rule.high))
    rows = log.select("item_id", "timestamp", "event", within, "quantity").iter_rows(named=True)
    return [{k: value for k, value in row.items() if value is not None} for row in rows]  # type: ignore[misc]


def _users_repeat(events: pl.DataFrame, catalogue_size: int) -> bool:
    """Whether users come back to an item more often than random picks would.

    If so, seen items must be among a slate's rivals, or a repeat could only be the target. If
    not, they must stay out, or every scorer by similarity would lose to the history's own items.
    """
    is_new = pl.struct("user_id", "item_id").is_first_distinct()
    marked = events.with_columns(new=is_new.cast(pl.Int64))
    chosen = marked.with_columns(seen=pl.col("new").cum_sum().over("user_id") - pl.col("new"))
    new, seen = chosen.filter(pl.col("sign") > 0).select("new", "seen").to_numpy().T
    return bool((1 - new).sum() > seen.sum() / catalogue_size)


def _slate(
    target: str, catalogue: list[str], avoided: set[str], rng: np.random.Generator
) -> list[str]:
    """An avoided item is drawn only where the catalogue has too few others."""
    rows = rng.choice(len(catalogue), min(SLATE_SIZE + len(avoided), len(catalogue)), replace=False)
    drawn = sorted((catalogue[row] for row in rows), key=avoided.__contains__)
    slate = [item for item in drawn if item != target][: SLATE_SIZE - 1]
    slate.insert(int(rng.integers(SLATE_SIZE)), target)
    return slate
