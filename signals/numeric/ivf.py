"""Search of item vectors whose cost stops growing with the catalogue."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit

from r3rec.signals.numeric.arrays import Floats, Ints, Mask, dots, unit

SEARCHED_ITEMS = 24_000
CELL_SIZE = 120


@dataclass(frozen=True)
class IVFIndex:
    """k-means cells, of which a search reads the nearest. A small catalogue is one cell."""

    centres: Floats
    starts: Ints
    members: Ints
    """Rows, cell by cell."""
    codes: Ints
    """The members' vectors at a byte a number: a search waits for memory, not for arithmetic."""
    scales: Floats

    @classmethod
    def fit(cls, vectors: Floats, seed: int) -> Self:
        centres, cells = vectors[:1], np.zeros(len(vectors), int)
        if len(vectors) > SEARCHED_ITEMS:
            from sklearn.cluster import MiniBatchKMeans

            count = len(vectors) // CELL_SIZE
            means = MiniBatchKMeans(count, init="random", n_init=1, random_state=seed).fit(vectors)
            centres, cells = unit(means.cluster_centers_).astype(np.float32), means.labels_
        members = np.argsort(cells, kind="stable")
        starts = np.searchsorted(cells[members], np.arange(len(centres) + 1))
        scales = np.maximum(np.abs(vectors).max(axis=1), 1e-12) / 127
        codes = np.rint(vectors / scales[:, None]).astype(np.int8)
        return cls(centres, starts, members, codes[members], scales[members])

    def search(self, query: Floats, allowed: Mask) -> Floats:
        """Dot products, and -inf for what was not read. A narrow filter reads further cells."""
        order = np.argsort(-dots(self.centres, query[None])[:, 0])
        return _search(self.starts, self.members, self.codes, self.scales, query, allowed, order)


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _search(
    starts: Ints,
    members: Ints,
    codes: Ints,
    scales: Floats,
    query: Floats,
    allowed: Mask,
    order: Ints,
) -> Floats:
    scores = np.full(len(members), -np.inf, np.float32)
    read = 0
    for cell in order:
        for place in range(starts[cell], starts[cell + 1]):
            if allowed[members[place]]:
                code, total = codes[place], np.float32(0)
                for d in range(len(query)):
                    total += np.float32(code[d]) * query[d]
                scores[members[place]] = total * scales[place]
                read += 1
        if read >= SEARCHED_ITEMS:
            break
    return scores
