"""Linear item-to-item models: EASE (Steck 2019), in blocks and pruned, so that it stays sparse.

Items with like texts count as having shared baskets, which helps those with few.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from r3rec.signals.numeric.arrays import Columns, Floats, Ints, round_robin_turns, unit
from r3rec.signals.numeric.sparse import SparseRows
from r3rec.signals.paper.terms import word_matrix
from r3rec.signals.paper.timeline import Timelines

BLOCK_ITEMS = 3200
SHARED_ITEMS = 400
"""The most chosen items stand in every block, since they explain away much of the rest."""
FEWEST_BASKETS = 3
STRETCH = 20
"""A visit of more steps than this counts as several baskets."""
RIDGE = 10
"""Against the mean diagonal of the Gram matrix."""
TEXT_PRIOR = 0.3
"""Against the same: what an equal meaning adds to a pair, and equal words again."""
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
    def fit(cls, chosen: Timelines, freshness: Floats, items: Columns, known_terms: Ints) -> Self:
        """`freshness` weighs each event."""
        texts = items["text"]
        meanings = unit(texts - texts.mean(axis=0)) * texts.any(axis=1, keepdims=True)
        content = _Content(items["audience"], meanings, word_matrix(items, known_terms))
        stretches = (
            chosen.steps - chosen.steps[chosen.visits.searchsorted(chosen.visits)]
        ) // STRETCH
        baskets = np.unique(chosen.visits << 32 | stretches, return_inverse=True)[1]
        by_basket, companions = _tables(baskets, chosen.items, freshness, content, with_knn=True)
        if baskets.max(initial=0) < 1.1 * np.count_nonzero(np.diff(chosen.starts)):
            return cls(by_basket, companions, by_basket)
        return cls(by_basket, companions, *_tables(chosen.users, chosen.items, freshness, content))


class _Content(NamedTuple):
    audiences: Floats
    """Items with like ones share a block."""
    meanings: Floats
    words: Any

    def likeness(self, items: Ints) -> Floats:
        """Squared cosines, which favour near pairs and keep a Gram matrix positive definite."""
        meanings, words = self.meanings[items], self.words[items]
        return np.square(meanings @ meanings.T) + (words @ words.T).power(2).toarray()


def _tables(
    groups: Ints, items: Ints, freshness: Floats, content: _Content, with_knn: bool = False
) -> list[SparseRows]:
    """EASE's weights, and then item-kNN's."""
    from scipy import sparse

    count = len(content.audiences)
    is_once = round_robin_turns((groups << 32 | items)[::-1])[::-1] == 0
    groups, items = groups[is_once], items[is_once]
    sizes = np.bincount(groups)[groups]
    values = np.sqrt(freshness[is_once]) * sizes**-SIZE_DAMPING * (sizes > 1)
    shape = groups.max(initial=0) + 1, count
    matrix = sparse.csc_array((values.astype(np.float32), (groups, items)), shape=shape)
    support = np.bincount(items, sizes > 1, count)
    active = np.argsort(-support, kind="stable")[: (support >= FEWEST_BASKETS).sum()]
    ridge = RIDGE * (values @ values) / max(np.count_nonzero(support), 1)
    shared, others = np.split(active, [SHARED_ITEMS])
    blocks = list(_blocks(others, content.audiences)) if len(active) else []
    tables = [sparse.csr_array((count, count), dtype=np.float32)] * (1 + with_knn)
    for block in blocks:
        members = np.append(shared, block)
        gram = (matrix[:, members].T @ matrix[:, members]).toarray(order="F")
        prior = np.float32(TEXT_PRIOR * ridge / RIDGE) * content.likeness(members).T
        knn = [_neighbours(gram, ridge)] if with_knn else []
        for n, weights in enumerate([_ease(gram + prior, ridge), *knn]):
            np.fill_diagonal(weights, 0)
            weights[: len(shared), : len(shared)] /= len(blocks)
            rows, columns = _largest(weights)
            entries = weights[rows, columns], (members[rows], members[columns])
            tables[n] = tables[n] + sparse.csr_array(entries, shape=(count, count))
    return list(map(SparseRows.from_scipy, tables))


def _ease(gram: Floats, ridge: float) -> Floats:
    """Off its diagonal, B = −P · diag(1 / diag P), where P is the inverse of XᵀX + λI.

    `gram` is overwritten.
    """
    from scipy.linalg import lapack

    gram[np.diag_indices_from(gram)] += ridge
    upper, _ = lapack.spotri(lapack.spotrf(gram, overwrite_a=True)[0], overwrite_c=True)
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
