"""How many people chose each item, and how lately. It follows added events without a refit.

Age is counted in people's choices, put in order by their times. So it needs no unit of time, and
one event long after the rest does not make all of those old.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from r3rec.signals.numeric.arrays import Floats, Ints, Ragged, padded, spans
from r3rec.signals.paper.timeline import Timelines, decay

HALF_LIVES = (0.05, 0.01, 0.2)
"""Of `trend`, `buzz` and `season`, as shares of the log."""
USUAL_USERS = 5
FEWEST_IN_FULL = 20


class Choices(NamedTuple):
    """One for each user and item, user by user."""

    users: Ints
    items: Ints
    clocks: Floats
    """Of the latest event."""
    weights: Floats
    """Of the strongest."""

    @classmethod
    def of(cls, timelines: Timelines) -> Choices:
        chosen = timelines.chosen
        pairs = chosen.users << 32 | chosen.items
        order = np.argsort(pairs, kind="stable")
        firsts = np.flatnonzero(np.diff(pairs[order], prepend=-1))
        highest = (
            np.maximum.reduceat(own[order], firsts) for own in (chosen.clocks, chosen.weights)
        )
        return cls(chosen.users[order[firsts]], chosen.items[order[firsts]], *highest)


@dataclass(frozen=True)
class FittedPopularity:
    chosen: Ragged
    """By user."""
    votes: Floats
    """For each half-life, what each choice adds."""
    totals: Floats
    """People, `trend`, `buzz` and `season` × items."""
    clocks: Floats
    moments: Floats
    """How many choices were made before the first clock, and up to each."""
    most_in_full: float
    """A user with more choices than this has only the say of so many."""
    half_lives: list[float]

    @classmethod
    def fit(cls, timelines: Timelines, item_count: int) -> Self:
        choices = Choices.of(timelines)
        sizes = np.bincount(choices.users)
        usual = float(np.median(sizes[sizes > 0])) if len(sizes) else 0
        most = max(USUAL_USERS * usual, FEWEST_IN_FULL)
        says, order = _says(choices, most), np.argsort(choices.clocks, kind="stable")
        clocks, moments = choices.clocks[order], np.append(0, says[order].cumsum())
        ages = moments[-1] - moments[clocks.searchsorted(choices.clocks, "right")]
        votes = _decays(ages, moments[-1], list(HALF_LIVES)) * says * choices.weights
        chosen = Ragged.grouped(choices.users, choices.items, len(timelines.starts) - 1)
        totals = _totals(choices.items, votes, item_count)
        return cls(chosen, votes, totals, clocks, moments, most, list(HALF_LIVES))

    def moments_of(self, clocks: Floats) -> Floats:
        """Where these lie in the log, from 0 to 1."""
        return self.moments[self.clocks.searchsorted(clocks, "right")] / max(self.moments[-1], 1)


@dataclass(frozen=True)
class Popularity:
    fitted: FittedPopularity
    totals: Floats
    _of_unchanged: Floats
    """The fitted totals, less those of the users who have changed since."""
    _changed_users: Ints
    _later: Choices
    """All choices of those users, oldest first, with their `_says`."""
    _says: Floats

    @classmethod
    def of(cls, fitted: FittedPopularity) -> Self:
        rows, values = np.zeros(0, np.int64), np.zeros(0)
        return cls(
            fitted, fitted.totals, fitted.totals, rows, Choices(rows, rows, values, values), values
        )

    def of_items(self, rows: Ints) -> Floats:
        """People, `trend`, `buzz` and `season` × items."""
        return self.totals.take(rows, axis=1, mode="clip") * (rows < self.totals.shape[1])

    @cached_property
    def demand(self) -> Floats:
        """How much each item is chosen, of late above all."""
        return (self.totals[1] + 0.05 * self.totals[0]).astype(np.float32)

    @cached_property
    def usual_audience(self) -> tuple[float, float]:
        """How many people chose the median item, and an item at the top fifth's edge."""
        median, high = np.quantile(self.totals[0], [0.5, 0.8])
        return float(median), float(high)

    def changed(self, users: Ints, timelines: Timelines, item_count: int) -> Popularity:
        """With the whole timelines of these users in place of their earlier ones."""
        fitted, own = self.fitted, Choices.of(timelines)
        starts, first_changed = fitted.chosen.starts, np.setdiff1d(users, self._changed_users, True)
        counted = first_changed[first_changed < len(starts) - 1]
        places = spans(starts[counted], starts[counted + 1])
        gone = _totals(fitted.chosen.values[places], fitted.votes[:, places], item_count)
        unchanged = padded(self._of_unchanged, item_count) - gone

        kept = ~np.isin(self._later.users, users, kind="table")
        parts = zip(
            (*self._later, self._says),
            (users[own.users], *own[1:], _says(own, fitted.most_in_full)),
            strict=True,
        )
        columns: list[Any] = [np.concatenate([old[kept], new]) for old, new in parts]
        says = columns.pop()
        order = np.argsort(columns[2], kind="stable")
        later, says = Choices(*(column[order] for column in columns)), says[order]

        before = fitted.clocks.searchsorted(later.clocks, "right")
        is_newer = later.clocks > (fitted.clocks[-1] if len(fitted.clocks) else -np.inf)
        passed = np.append(0, (says * is_newer).cumsum())
        now = fitted.moments[-1] + passed[-1]
        ages = (
            now - fitted.moments[before] - passed[later.clocks.searchsorted(later.clocks, "right")]
        )
        votes = _decays(ages, now, fitted.half_lives) * says * later.weights
        ageing = np.vstack([[1], _decays(passed[-1:], now, fitted.half_lives)])
        return replace(
            self,
            totals=np.maximum(unchanged, 0) * ageing + _totals(later.items, votes, item_count),
            _of_unchanged=unchanged,
            _changed_users=np.concatenate([self._changed_users, first_changed]),
            _later=later,
            _says=says,
        )


def _says(choices: Choices, most_in_full: float) -> Floats:
    return np.minimum(most_in_full / np.bincount(choices.users)[choices.users], 1)


def _decays(ages: Floats, length: float, half_lives: list[float]) -> Floats:
    return np.array([decay(ages, max(share * length, 1)) for share in half_lives])


def _totals(items: Ints, votes: Floats, item_count: int) -> Floats:
    return np.array([np.bincount(items, own, item_count) for own in (None, *votes)], float)
