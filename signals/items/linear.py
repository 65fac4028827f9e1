"""Linear item-to-item models: EASE (Steck 2019), in blocks and pruned, so that it stays sparse."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from r3rec.signals.numeric.arrays import Floats, Ints, round_robin_turns
from r3rec.signals.numeric.sparse import SparseRows
from r3rec.signals.paper.timeline import Timelines

BLOCK_ITEMS = 3200
SHARED_ITEMS = 400
"""The most chosen items stand in every block, since they explain away much of the rest."""
FEWEST_BASKETS = 3
STRETCH = 20
"""A visit of more steps than this counts as several baskets."""
RIDGE = 10
"""Against the mean diagonal of the Gram matrix."""
SIZE_DAMPING = 0.4
KEPT_WEIGHTS = 100
LEAST_SHARE = 0.03
"""Of a row's largest weight."""


@dataclass(frozen=True)
class LinearModels:
    baskets: SparseRows
    """From the items of a visit to its others."""
    companions: SparseRows
    """The same by counting, as item-kNN does, with a small basket weighing more than a large."""
    people: SparseRows
    """From all items of a user to their others."""

    @classmethod
    def fit(cls, chosen: Timelines, freshness: Floats, audiences: Floats) -> Self:
        """`freshness` weighs each event. Items with like `audiences` share a block."""
        stretches = (
            chosen.steps - chosen.steps[chosen.visits.searchsorted(chosen.visits)]
        ) // STRETCH
        baskets = np.unique(chosen.visits << 32 | stretches, return_inverse=True)[1]
        by_basket = _tables(baskets, chosen.items, freshness, audiences)
        if baskets.max(initial=0) < 1.1 * np.count_nonzero(np.diff(chosen.starts)):
            return cls(*by_basket, by_basket[0])
        return cls(*by_basket, _tables(chosen.users, chosen.items, freshness, audiences)[0])


def _tables(
    groups: Ints, items: Ints, freshness: Floats, audiences: Floats
) -> tuple[SparseRows, SparseRows]:
    """EASE's weights, and item-kNN's."""
    from scipy import sparse

    count, is_once = len(audiences), round_robin_turns((groups << 32 | items)[::-1])[::-1] == 0
    groups, items = groups[is_once], items[is_once]
    sizes = np.bincount(groups)[groups]
    values = np.sqrt(freshness[is_once]) * sizes**-SIZE_DAMPING * (sizes > 1)
    shape = groups.max(initial=0) + 1, count
    matrix = sparse.csc_array((values.astype(np.float32), (groups, items)), shape=shape)
    support = np.bincount(items, sizes > 1, count)
    active = np.argsort(-support, kind="stable")[: (support >= FEWEST_BASKETS).sum()]
    ridge = RIDGE * (values @ values) / max(np.count_nonzero(support), 1)
    shared, others = np.split(active, [SHARED_ITEMS])
    blocks = list(_blocks(others, audiences)) if len(active) else []
    tables = [sparse.csr_array((count, count), dtype=np.float32)] * 2
    for block in blocks:
        members = np.append(shared, block)
        gram = (matrix[:, members].T @ matrix[:, members]).toarray(order="F")
        for n, weights in enumerate([_ease(gram, ridge), _neighbours(gram, ridge)]):
            np.fill_diagonal(weights, 0)
            weights[: len(shared), : len(shared)] /= len(blocks)
            rows, columns = _largest(weights)
            entries = weights[rows, columns], (members[rows], members[columns])
            tables[n] = tables[n] + sparse.csr_array(entries, shape=(count, count))
    return SparseRows.from_scipy(tables[0]), SparseRows.from_scipy(tables[1])


def _ease(gram: Floats, ridge: float) -> Floats:
    """Off its diagonal, B = −P · diag(1 / diag P), where P is the inverse of XᵀX + λI."""
    from scipy.linalg import lapack

    padded = gram.copy(order="F")
    padded[np.diag_indices_from(gram)] += ridge
    upper, _ = lapack.spotri(lapack.spotrf(padded, overwrite_a=True)[0], overwrite_c=True)
    return (upper + upper.T) / -upper.diagonal()


def _neighbours(gram: Floats, ridge: float) -> Floats:
    """Between a cosine and the chance of one item given the other."""
    sizes = gram.diagonal() * np.float32(RIDGE / ridge) + np.float32(0.15)
    return gram.T * np.float32(RIDGE / ridge) / sizes[:, None] ** 0.75 / sizes**0.3


def _largest(weights: Floats) -> tuple[Ints, ...]:
    place = max(len(weights) - KEPT_WEIGHTS - 1, 0)
    least = np.maximum(np.partition(weights, place)[:, place], LEAST_SHARE * weights.max(axis=1))
    return np.nonzero(weights > least[:, None])


def _blocks(items: Ints, audiences: Floats) -> Iterator[Ints]:
    """Halves them along their audiences' main axis, until each part is small enough."""
    if len(items) <= BLOCK_ITEMS:
        yield items
        return
    centred = audiences[items] - audiences[items].mean(axis=0)
    axis = np.linalg.eigh(centred.T @ centred)[1][:, -1]
    for half in np.array_split(items[np.argsort(centred @ axis, kind="stable")], 2):
        yield from _blocks(half, audiences)
