"""Search of item vectors whose cost stops growing with the catalogue."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit

from r3rec.signals.arrays import Floats, Ints, Mask, dots, unit

EXACT_ITEMS = 20_000
SEARCHED_ITEMS = 12_000
CELL_SIZE = 400


@dataclass(frozen=True)
class Cells:
    """k-means cells, of which a search reads the nearest. A small catalogue is one cell."""

    centres: Floats
    members: Ints
    """Rows, cell by cell."""
    starts: Ints

    @classmethod
    def fit(cls, vectors: Floats, seed: int) -> Self:
        centres, cells = vectors[:1], np.zeros(len(vectors), int)
        if len(vectors) > EXACT_ITEMS:
            from sklearn.cluster import MiniBatchKMeans

            count = len(vectors) // CELL_SIZE
            means = MiniBatchKMeans(count, init="random", n_init=1, random_state=seed).fit(vectors)
            centres, cells = unit(means.cluster_centers_).astype(np.float32), means.labels_
        members = np.argsort(cells, kind="stable")
        return cls(centres, members, np.searchsorted(cells[members], np.arange(len(centres) + 1)))

    def search(self, vectors: Floats, query: Floats, allowed: Mask) -> Floats:
        """Dot products, and -inf for what was not read. A narrow filter reads further cells."""
        order = np.argsort(-dots(self.centres, query[None])[:, 0])
        return _search(vectors, query, allowed, self.members, self.starts, order, SEARCHED_ITEMS)


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _search(
    vectors: Floats,
    query: Floats,
    allowed: Mask,
    members: Ints,
    starts: Ints,
    order: Ints,
    budget: int,
) -> Floats:
    scores = np.full(len(vectors), -np.inf, np.float32)
    for cell in order:
        for row in members[starts[cell] : starts[cell + 1]]:
            if allowed[row]:
                total = np.float32(0)
                for d in range(len(query)):
                    total += vectors[row, d] * query[d]
                scores[row] = total
                budget -= 1
        if budget <= 0:
            break
    return scores
