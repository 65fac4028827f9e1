"""What the log says by counting: popularity, which item follows which, and shared audiences."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from r3rec.signals.numeric.arrays import Columns, Floats, Ints, unit
from r3rec.signals.numeric.sparse import SparseRows

FOLLOW_STEPS = 3
TOGETHER_STEPS = 20
AUDIENCE_WIDTH = 64
# As shares of the log, so that they need no timestamps.
TREND_HALF_LIFE = 0.05
BUZZ_HALF_LIFE = 0.01
SHRINKAGE = 3


@dataclass(frozen=True)
class EventArrays:
    """A log in time order, with users and items as row numbers."""

    users: Ints
    items: Ints
    polarities: Ints
    times: Floats
    """NaN where unknown."""

    def __len__(self) -> int:
        return len(self.users)

    def select(self, which: Any) -> "EventArrays":
        return EventArrays(
            self.users[which], self.items[which], self.polarities[which], self.times[which]
        )

    def by_user(self) -> "EventArrays":
        return self.select(np.argsort(self.users, kind="stable"))

    def chosen(self) -> "EventArrays":
        """Without dislikes, which must never make a similar item look wanted."""
        return self.select(self.polarities >= 0)

    def pairs(self, step: int) -> Ints:
        """Of events grouped by user: two different items `step` apart, and their user."""
        first, second = self.items[:-step], self.items[step:]
        keep = (self.users[:-step] == self.users[step:]) & (first != second)
        return np.array([first[keep], second[keep], self.users[step:][keep]])

    def sequences(self) -> list[Ints]:
        """Each user's chosen items, oldest first, where there are two or more."""
        events = self.chosen().by_user()
        parts = np.split(events.items, np.flatnonzero(np.diff(events.users)) + 1)
        return [part for part in parts if len(part) > 1]


@dataclass(frozen=True)
class CoOccurrence:
    """Pair counts, each over the geometric mean of its two items' audiences."""

    follows: SparseRows
    together: SparseRows
    """Counts each person once."""

    @classmethod
    def count(cls, events: EventArrays, item_count: int) -> Self:
        from scipy import sparse

        chosen = events.chosen().by_user()

        def table(entries: Ints) -> Any:
            ones = np.ones(entries.shape[1], np.float32)
            return sparse.csr_array((ones, tuple(entries[:2])), shape=(item_count, item_count))

        follows = sum(table(chosen.pairs(step)) / step for step in range(1, FOLLOW_STEPS + 1))
        near = np.hstack([chosen.pairs(step) for step in range(1, TOGETHER_STEPS + 1)])
        near[:2].sort(axis=0)
        keys = (near[2].astype(np.int64) * item_count + near[0]) * item_count + near[1]
        people = table(near[:, np.unique(keys, return_index=True)[1]])
        counts = people_matrix(chosen, item_count).sum(axis=0)
        scale = sparse.diags_array((counts + SHRINKAGE).astype(np.float32) ** -0.5)
        tables = (scale @ own @ scale for own in (follows, people + people.T))
        return cls(*map(SparseRows.from_scipy, tables))


def shared_people(together: Floats, first: Floats, second: Floats) -> Floats:
    """From values of `together`, and their items' audiences, back to the people behind them."""
    return together * np.sqrt(np.outer(first + SHRINKAGE, second + SHRINKAGE))


def item_statistics(events: EventArrays, item_count: int, seed: int) -> Columns:
    """For each item: how many people chose it, how lately, how they liked it, and who they are."""
    chosen = events.chosen()
    people = people_matrix(chosen, item_count)
    moments = np.linspace(0, 1, len(chosen))

    def total(weights: Floats) -> Floats:
        return np.bincount(chosen.items, weights, item_count).astype(np.float32)

    votes = np.bincount(events.items, events.polarities - 1.0, item_count)
    opinions = np.bincount(events.items, minlength=item_count)
    usual = votes.sum() / max(len(events), 1)
    return {
        "people": people.sum(axis=0).astype(np.float32),
        "choices": total(np.ones(len(chosen))),
        "moments": total(moments),
        "trend": total(0.5 ** ((1 - moments) / TREND_HALF_LIFE)),
        "buzz": total(0.5 ** ((1 - moments) / BUZZ_HALF_LIFE)),
        "approval": ((votes - usual * opinions) / (opinions + 10)).astype(np.float32),
        "audience": unit(principal_axes(people, AUDIENCE_WIDTH, seed)),
    }


def eras(items: Columns) -> Floats:
    """Where an item's events lie in the log, from 0 to 1. Its lookalikes count as one event."""
    return (items["moments"] + items["likely_era"]) / (items["choices"] + 1)


def people_matrix(chosen: EventArrays, item_count: int) -> Any:
    """Users × items: one where the user chose the item."""
    from scipy import sparse

    entries = np.ones(len(chosen), np.float32), (chosen.users, chosen.items)
    shape = int(chosen.users.max(initial=0)) + 1, item_count
    return sparse.csr_array(entries, shape=shape).sign()


def principal_axes(people: Any, width: int, seed: int) -> Floats:
    """A vector for each column, close to those of columns with a like audience."""
    from sklearn.utils.extmath import randomized_svd

    vectors = np.zeros((people.shape[1], width), np.float32)
    if people.nnz:
        by_user = (people.sum(axis=1) + SHRINKAGE)[:, None] ** -0.5
        by_column = (people.sum(axis=0) + SHRINKAGE)[None] ** -0.25
        balanced = (people * by_user * by_column).tocsr().astype(np.float32)
        rank = min(width, *people.shape)
        _, strengths, axes = randomized_svd(balanced, rank, n_iter=4, random_state=seed)
        vectors[:, :rank] = axes.T * strengths
        vectors[people.sum(axis=0) == 0] = 0
    return vectors
