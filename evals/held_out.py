"""From a log whose held-out events are marked, to the trials of each question."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from r3rec.data.case import SLATE_SIZE
from r3rec.data.dataset import Dataset
from r3rec.data.request import Event, Request
from r3rec.evals.trials import Question, Trial
from r3rec.signals.numeric.arrays import round_robin_turns

CART_LINES = 6
"""The most that are drawn from an order, the hidden one included."""
_EVENT_KEYS = ("item_id", "timestamp", "event", "rating", "quantity", "order_id", "session_id")
_IS_CHOSEN = pl.col("sign") > 0
_IS_LINE = pl.col("order_id").is_not_null()
_POSITION = pl.col("position")


@dataclass(frozen=True)
class Split:
    dataset: Dataset
    """The training events, and the whole catalogue."""
    trials: list[Trial]
    """Single targets, each with a slate."""
    questions: dict[Question, list[Trial]]
    notes: list[str]
    cut_time: float | None = None
    """The first held-out moment, where the log is cut by time."""
    new_items: Sequence[str] = ()
    """Those that were first chosen after the cut."""
    dead_stock: Sequence[str] = ()
    """Those that nobody chose after the cut, nor in the last quarter of the events before it."""

    @property
    def at_cut(self) -> Dataset:
        """Without the new items."""
        is_old = ~pl.col("item_id").is_in(pl.Series(self.new_items, dtype=pl.String).implode())
        items, attributes = self.dataset.items, self.dataset.attributes
        return replace(
            self.dataset, items=items.filter(is_old), attributes=attributes.filter(is_old)
        )


def is_first_in_visit() -> pl.Expr:
    """A purchase of what was just put in the cart is no prediction."""
    return pl.struct("user_id", "visit", "item_id").is_first_distinct()


class HeldOut:
    """Each question has at most `limit` trials, drawn round-robin over users."""

    def __init__(self, dataset: Dataset, choices: pl.DataFrame, limit: int, seed: int) -> None:
        """`choices` has `is_held`, which is true from some point of each user's log on."""
        self._dataset, self._limit, self._seed = dataset, limit, seed
        self._rng = np.random.default_rng(seed)
        self._pasts: dict[str, list[str | Event]] = {}
        self._log = choices.with_columns(
            position=pl.int_range(pl.len()).over("user_id"),
            stored=(~pl.col("is_held")).sum().over("user_id"),
            cluster=pl.col("user_id").rank("dense"),
            is_first=is_first_in_visit(),
            is_new=pl.struct("user_id", "item_id").is_first_distinct(),
        ).with_columns(
            visit_start=_POSITION.min().over("user_id", "visit"),
            # An order's lines have no order, so none of them is history for another.
            step_start=pl.when(_IS_LINE)
            .then(_POSITION.min().over("user_id", "order_id"))
            .otherwise(_POSITION),
        )
        self._held = self._log.filter("is_held", _IS_CHOSEN)

    @cached_property
    def training(self) -> Dataset:
        events = self._log.filter(~pl.col("is_held")).select(self._dataset.events.columns)
        return replace(self._dataset, events=events)

    def new_items(self) -> list[str]:
        later = self._held.join(self.training.events, "item_id", "anti", maintain_order="left")
        return later["item_id"].unique(maintain_order=True).to_list()

    def dead_stock(self) -> list[str]:
        lately = self._log[3 * self.training.events.height // 4 :].filter(_IS_CHOSEN)
        return self._dataset.items.join(lately, "item_id", "anti")["item_id"].sort().to_list()

    def next_visits(self) -> list[Trial]:
        """Each user's first held-out visit that has an earlier one, with repeats allowed."""
        start = pl.col("visit_start")
        visits = (
            self._held.filter(start >= pl.col("stored"), _can_be_asked(start))
            .filter(start == start.min().over("user_id"))
            .group_by("user_id", maintain_order=True)
            .agg(pl.col("item_id").unique(maintain_order=True), pl.exclude("item_id").first())
        )
        return [
            self._trial(row, row["visit_start"], row["item_id"], {"allow_repeats": True})
            for row in self._sample(visits)
        ]

    def carts(self, fewest_lines: int = 2) -> list[Trial]:
        """A few lines of a held-out order, in random order and with no user. One is hidden."""
        orders = (
            self._held.filter(_IS_LINE, pl.col("step_start") >= pl.col("stored"))
            .group_by("user_id", "order_id", "cluster", maintain_order=True)
            .agg(pl.col("item_id").unique(maintain_order=True))
            .filter(pl.col("item_id").list.len() >= fewest_lines)
        )
        trials = []
        for row in self._sample(orders):
            hidden, *shown = self._rng.permutation(row["item_id"])[:CART_LINES].tolist()
            cart = [Event(item_id=item, order_id="cart") for item in shown]
            trials.append(Trial(cart, (), hidden, row["cluster"], self._seed))
        return trials

    def within_visits(self) -> list[Trial]:
        """The next item of a visit under way, where it is new to the user."""
        return self._singles(pl.col("is_new") & ~_IS_LINE & (pl.col("visit_start") < _POSITION))

    def next_items(self, among: pl.Expr | bool = True) -> list[Trial]:
        """Any held-out choice of an item that its visit has not touched yet."""
        start = pl.col("step_start")
        is_askable = pl.when(_IS_LINE).then(_can_be_asked(start)).otherwise(start > 0)
        return self._singles(pl.col("is_first") & is_askable & (start >= pl.col("stored")) & among)

    def with_slates(self, trials: Sequence[Trial]) -> list[Trial]:
        catalogue = self._dataset.items["item_id"].to_list()
        users_repeat = self._users_repeat(len(catalogue))
        return [
            replace(
                trial,
                candidates=self._slate(trial.target, catalogue, () if users_repeat else trial.seen),
            )
            for trial in trials
        ]

    def _singles(self, wanted: pl.Expr) -> list[Trial]:
        rows = self._sample(self._held.filter(wanted))
        return [self._trial(row, row["step_start"], [row["item_id"]], {}) for row in rows]

    def _sample(self, rows: pl.DataFrame) -> list[dict[str, Any]]:
        shuffled = rows[self._rng.permutation(rows.height)]
        turns = round_robin_turns(shuffled["cluster"].to_numpy())
        return shuffled[np.argsort(turns, kind="stable")[: self._limit]].to_dicts()

    def _trial(self, row: dict[str, Any], end: int, targets: list[str], options: Request) -> Trial:
        """The history is all that the user did before `end`, after the cut too."""
        user, stored = row["user_id"], row["stored"]
        first, count = self._places[user]
        log = self._by_user.slice(first, count)
        if user not in self._pasts:
            self._pasts[user] = [_as_requested(event) for event in log.select(_EVENT_KEYS).rows()]
        if stored < end == row["visit_start"] and row["timestamp"] is not None:
            options["now"] = row["timestamp"]  # or the history's last visit would seem to go on
        past = user, stored, log["sign"][:end].to_list()
        history, (target, *others) = self._pasts[user][:end], targets
        return Trial(history, (), target, row["cluster"], self._seed, *past, others, options)

    @cached_property
    def _by_user(self) -> pl.DataFrame:
        rule, rating = self._dataset.rule, pl.col("rating")
        within = pl.when(rating.ne_missing(rule.unrated)).then(rating.clip(rule.low, rule.high))
        return self._log.with_columns(within).sort("cluster", maintain_order=True)

    @cached_property
    def _places(self) -> dict[str, tuple[int, int]]:
        """Where each user's events begin in `_by_user`, and how many they are."""
        users = self._by_user.with_row_index().group_by("user_id")
        return {
            user: (first, count)
            for user, first, count in users.agg(pl.col("index").first(), pl.len()).rows()
        }

    def _users_repeat(self, catalogue_size: int) -> bool:
        """Whether users come back to an item more often than random picks would.

        If so, seen items must be among a slate's rivals, or a repeat could only be the target. If
        not, they must stay out, or every scorer by similarity would lose to the history's own.
        """
        new = pl.col("is_new").cast(pl.Int64)
        counts = self._log.with_columns(new, seen=new.cum_sum().over("user_id") - new)
        earlier = counts.filter(~pl.col("is_held"), "is_first", _IS_CHOSEN)
        return bool((1 - earlier["is_new"]).sum() > earlier["seen"].sum() / catalogue_size)

    def _slate(self, target: str, catalogue: list[str], seen: Sequence[str]) -> list[str]:
        """A seen item is drawn only where the catalogue has too few others."""
        avoided = set(seen)
        count = min(SLATE_SIZE + len(avoided), len(catalogue))
        rows = self._rng.choice(len(catalogue), count, replace=False)
        drawn = sorted((catalogue[row] for row in rows), key=avoided.__contains__)
        slate = [item for item in drawn if item != target][: SLATE_SIZE - 1]
        slate.insert(int(self._rng.integers(SLATE_SIZE)), target)
        return slate


def visit_questions(next_visits: Sequence[Trial]) -> dict[Question, list[Trial]]:
    """The whole visit, its items that are new to the user, and those that they had before."""
    new, repeats = [], []
    for trial in next_visits:
        now: Request = {"now": trial.options["now"]} if "now" in trial.options else {}
        new += _narrowed(trial, trial.targets - set(trial.seen), now)
        repeats += _narrowed(trial, trial.targets & set(trial.liked), {**now, "shelf": "again"})
    return {"next_visit": list(next_visits), "next_visit_new": new, "repeats": repeats}


def _narrowed(trial: Trial, targets: set[str], options: Request) -> list[Trial]:
    ids = sorted(targets)
    return [replace(trial, target=ids[0], others=ids[1:], options=options)] if ids else []


def _can_be_asked(start: pl.Expr) -> pl.Expr:
    """Only a time or a stored user can tell a request that the history's last visit is over."""
    return (start > 0) & (pl.col("timestamp").is_not_null() | (start == pl.col("stored")))


def _as_requested(values: tuple[Any, ...]) -> str | Event:
    event: Any = {
        k: value for k, value in zip(_EVENT_KEYS, values, strict=True) if value is not None
    }
    return event if len(event) > 1 else event["item_id"]
