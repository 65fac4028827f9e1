"""An inverted-file search of item vectors, in which each request of a batch has its own filter."""

from typing import NamedTuple

import numpy as np

from r3rec.signals.numeric.arrays import NONE, Floats, Ints, Ragged, dots, kernel, unit
from r3rec.signals.numeric.quantised import Quantised, code_dot
from r3rec.signals.numeric.selection import Allowed, keep_best

FEWEST_SEARCHED, MOST_SEARCHED = 6_000, 24_000
CELL_SIZE = 64
MOST_CELLS = 1_500


class IVFIndex(NamedTuple):
    """k-means cells, of which a search reads the nearest."""

    centres: Floats
    members: Ragged
    vectors: Quantised
    """In the members' order."""
    searched: int
    """How many items that pass its filter a search reads."""

    @classmethod
    def flat(cls, rows: Ints, vectors: Floats) -> IVFIndex:
        """One cell, so every search is exact."""
        centre = np.zeros((1, vectors.shape[1]), np.float32)
        return cls(centre, Ragged.grouped(0 * rows, rows, 1), Quantised.of(vectors), len(rows))

    @classmethod
    def fit(cls, vectors: Floats, seed: int) -> IVFIndex:
        if len(vectors) <= FEWEST_SEARCHED:
            return cls.flat(np.arange(len(vectors)), vectors)
        from sklearn.cluster import MiniBatchKMeans

        count = min(len(vectors) // CELL_SIZE, MOST_CELLS)
        means = MiniBatchKMeans(count, init="random", n_init=1, max_iter=5, random_state=seed)
        cells = means.fit(vectors).labels_
        rows = np.argsort(cells, kind="stable")
        return cls(
            unit(means.cluster_centers_).astype(np.float32),
            Ragged.grouped(cells[rows], rows, count),
            Quantised.of(vectors).select(rows),
            int(np.clip(len(vectors) // 5, FEWEST_SEARCHED, MOST_SEARCHED)),
        )

    def search(self, queries: Floats, allowed: Allowed, quotas: Ints) -> Ints:
        """Requests × rows, by dot product. A zero query finds nothing."""
        cells = np.argsort(-dots(self.centres, queries).T.copy(), axis=1)
        return _search(self, Quantised.of(queries), cells, allowed, quotas)


@kernel
def _search(
    index: IVFIndex, queries: Quantised, cells: Ints, allowed: Allowed, quotas: Ints
) -> Ints:
    best = np.full((len(quotas), quotas.max()), NONE, np.int64)
    (starts, members), (codes, scales), masks = index.members, index.vectors, allowed.masks
    rows, scores = np.empty(len(members), np.int32), np.empty(len(members), np.float32)
    asked = queries.codes
    for request, quota in enumerate(quotas):
        if not quota or not queries.scales[request]:
            continue
        mask, count = allowed.mask_rows[request], 0
        for cell in cells[request]:
            for place in range(starts[cell], starts[cell + 1]):
                if masks[mask, members[place]]:
                    rows[count] = members[place]
                    scores[count] = code_dot(codes, place, asked, request) * scales[place]
                    count += 1
            if count >= index.searched:
                break
        keep_best(rows, scores, count, -np.inf, allowed, request, best[request, :quota])
    return best
