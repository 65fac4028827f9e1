"""Row access to a sparse matrix, without SciPy's cost for each call."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numba import njit

from r3rec.signals.numeric.arrays import Floats, Ints


@dataclass(frozen=True)
class SparseRows:
    """Compressed rows. Row -1 stands for one that the matrix lacks, and is all zeros."""

    starts: Ints
    columns: Ints
    values: Floats
    width: int

    @classmethod
    def from_scipy(cls, matrix: Any) -> Self:
        rows = matrix.tocsr()
        rows.sum_duplicates()
        return cls(
            rows.indptr.astype(np.int64),
            rows.indices.astype(np.int32),
            rows.data.astype(np.float32),
            rows.shape[1],
        )

    @classmethod
    def from_entries(cls, rows: Any, columns: Any, values: Any, shape: tuple[int, int]) -> Self:
        """Each row keeps its entries in the order given; `block` needs that to be ascending."""
        order = np.argsort(rows, kind="stable")
        starts = np.searchsorted(np.asarray(rows)[order], np.arange(shape[0] + 1))
        filled, values = np.asarray(columns, np.int32), np.asarray(values, np.float32)
        return cls(starts.astype(np.int64), filled[order], values[order], shape[1])

    def row(self, row: int) -> Ints:
        """The columns that the row fills."""
        return self.columns[self.starts[row] : self.starts[row + 1]]

    def last_columns(self, rows: Ints, count: int) -> Ints:
        """Up to `count` of the last columns that each row fills."""
        entries = self.starts[rows + 1, None] - 1 - np.arange(count)
        return self.columns[entries[entries >= self.starts[rows, None]]]

    def weighted_sum(self, rows: Ints, weights: Floats) -> Floats:
        return _weighted_sum(self.starts, self.columns, self.values, self.width, rows, weights)

    def block(self, rows: Ints, columns: Ints) -> Floats:
        """The dense values at `rows` × `columns`."""
        return _block(self.starts, self.columns, self.values, rows, columns)


@njit(cache=True, nogil=True)
def _weighted_sum(
    starts: Ints, columns: Ints, values: Floats, width: int, rows: Ints, weights: Floats
) -> Floats:
    out = np.zeros(width, np.float32)
    for i, row in enumerate(rows):
        if row >= 0:
            weight = np.float32(weights[i])
            for entry in range(starts[row], starts[row + 1]):
                out[columns[entry]] += weight * values[entry]
    return out


@njit(cache=True, nogil=True)
def _block(starts: Ints, columns: Ints, values: Floats, rows: Ints, wanted: Ints) -> Floats:
    out = np.zeros((len(rows), len(wanted)), np.float32)
    for i, row in enumerate(rows):
        if row >= 0:
            filled = columns[starts[row] : starts[row + 1]]
            for j, place in enumerate(np.searchsorted(filled, wanted)):
                if place < len(filled) and filled[place] == wanted[j]:
                    out[i, j] = values[starts[row] + place]
    return out
