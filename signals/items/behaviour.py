"""What the log says by counting: which item follows which, shared audiences, and approval."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from r3rec.signals.numeric.arrays import Columns, Floats, Ints, unit
from r3rec.signals.numeric.sparse import SparseRows
from r3rec.signals.paper.timeline import Timelines

FOLLOW_STEPS = 3
TOGETHER_STEPS = 20
AUDIENCE_WIDTH = 64
SHRINKAGE = 3


def pairs(chosen: Timelines, step: int) -> Ints:
    """Two different items `step` apart, and their user."""
    first, second = chosen.items[:-step], chosen.items[step:]
    keep = (chosen.users[:-step] == chosen.users[step:]) & (first != second)
    return np.array([first[keep], second[keep], chosen.users[step:][keep]], np.int32)


def sequences_of(timelines: Timelines, random: np.random.Generator) -> list[Ints]:
    """Each user's chosen items, oldest first, where there are two or more."""
    items, starts = timelines.chosen.shuffled(random).items, timelines.chosen.starts.tolist()
    return [items[a:b] for a, b in pairwise(starts) if b - a > 1]


@dataclass(frozen=True)
class CoOccurrence:
    """How many people chose each pair, over the geometric mean of its two items' audiences."""

    follows: SparseRows
    together: SparseRows
    audience_roots: Floats
    """A value times those of its two items gives the people behind it."""

    @classmethod
    def count(cls, timelines: Timelines, item_count: int) -> Self:
        from scipy import sparse

        chosen = timelines.chosen

        def people(entries: Ints, weights: Floats) -> Any:
            """Each person's first entry for a pair."""
            keys = (entries[2].astype(np.int64) * item_count + entries[0]) * item_count + entries[1]
            once = np.unique(keys, return_index=True)[1]
            shape = item_count, item_count
            return sparse.csr_array((weights[once], tuple(entries[:2, once])), shape=shape)

        apart = [pairs(chosen, step) for step in range(1, TOGETHER_STEPS + 1)]
        close = apart[:FOLLOW_STEPS]
        nearness = np.repeat(1 / np.arange(1, FOLLOW_STEPS + 1), [own.shape[1] for own in close])
        follows, near = people(np.hstack(close), nearness), np.hstack(apart)
        near[:2] = near[:2].min(axis=0), near[:2].max(axis=0)
        together = people(near, np.ones(near.shape[1], np.float32))
        roots = np.sqrt(people_matrix(chosen, item_count).sum(axis=0) + SHRINKAGE, dtype=np.float32)
        scale = sparse.diags_array(1 / roots)
        first, second = (scale @ own @ scale for own in (follows, together + together.T))
        return cls(SparseRows.from_scipy(first), SparseRows.from_scipy(second), roots)


def item_statistics(timelines: Timelines, item_count: int, seed: int) -> Columns:
    """For each item, how well its people liked it, and who they are."""
    keys = (timelines.users << 32 | timelines.items)[::-1]
    latest = len(keys) - 1 - np.unique(keys, return_index=True)[1]
    items = timelines.items[latest]
    votes = np.bincount(items, timelines.signs[latest] - 1.0, item_count)
    opinions = np.bincount(items, minlength=item_count)
    usual = votes.sum() / max(len(latest), 1)
    people = people_matrix(timelines.chosen, item_count)
    return {
        "approval": ((votes - usual * opinions) / (opinions + 10)).astype(np.float32),
        "audience": unit(principal_axes(people, AUDIENCE_WIDTH, seed)),
    }


def people_matrix(chosen: Timelines, item_count: int) -> Any:
    """Users × items: one where the user chose the item."""
    from scipy import sparse

    entries = np.ones(len(chosen.items), np.float32), (chosen.users, chosen.items)
    return sparse.csr_array(entries, shape=(max(len(chosen.starts) - 1, 1), item_count)).sign()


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
