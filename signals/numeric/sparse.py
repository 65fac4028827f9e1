"""A sparse matrix that compiled loops can read, without SciPy's cost for each call."""

from typing import Any, NamedTuple

import numpy as np

from r3rec.signals.numeric.arrays import Floats, Ints, Ragged, kernel, pair_count

SEARCH_COST = 12
"""A binary search takes as long as reading this many entries."""


class SparseRows(NamedTuple):
    """Compressed rows with ascending columns. A row past the last is all zeros."""

    starts: Ints
    columns: Ints
    values: Floats

    @classmethod
    def from_scipy(cls, matrix: Any) -> SparseRows:
        rows = matrix.tocsr()
        rows.sum_duplicates()
        return cls(
            rows.indptr.astype(np.int64),
            rows.indices.astype(np.int32),
            rows.data.astype(np.float32),
        )


@kernel
def bisect(values: Ints, low: int, high: int, wanted: Any) -> int:
    """The place of a value in a sorted stretch, or -1."""
    past = high
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low if low < past and values[low] == wanted else -1


@kernel
def paired_values(table: SparseRows, lefts: Ragged, rights: Ragged, item_count: int) -> Floats:
    """For each group, the values at its left rows and its distinct right columns."""
    out, at = np.zeros(pair_count(lefts, rights), np.float32), 0
    places = np.zeros(item_count, np.int32)
    for group in range(len(lefts.starts) - 1):
        first, width = rights.starts[group], rights.starts[group + 1] - rights.starts[group]
        for j in range(width):
            places[rights.values[first + j]] = j + 1
        for i in range(lefts.starts[group], lefts.starts[group + 1]):
            row = lefts.values[i]
            if row < len(table.starts) - 1:
                low, high = table.starts[row], table.starts[row + 1]
                if high - low < SEARCH_COST * width:
                    for entry in range(low, high):
                        place = places[table.columns[entry]]
                        if place:
                            out[at + place - 1] = table.values[entry]
                else:
                    for j in range(width):
                        entry = bisect(table.columns, low, high, rights.values[first + j])
                        out[at + j] = table.values[entry] if entry >= 0 else 0
            at += width
        for j in range(width):
            places[rights.values[first + j]] = 0
    return out


@kernel
def summed_values(
    table: SparseRows, summed: Ragged, weights: Floats, wanted: Ragged, item_count: int
) -> Floats:
    """For each group, a weighted sum of its rows, at its distinct wanted columns."""
    out, places = np.zeros(len(wanted.values) + 1, np.float32), np.zeros(item_count, np.int32)
    for group in range(len(summed.starts) - 1):
        for j in range(wanted.starts[group], wanted.starts[group + 1]):
            places[wanted.values[j]] = j + 1
        for i in range(summed.starts[group], summed.starts[group + 1]):
            row = summed.values[i]
            if row < len(table.starts) - 1:
                for entry in range(table.starts[row], table.starts[row + 1]):
                    place = places[table.columns[entry]]
                    if place:
                        out[place] += weights[i] * table.values[entry]
        for j in range(wanted.starts[group], wanted.starts[group + 1]):
            places[wanted.values[j]] = 0
    return out[1:]
