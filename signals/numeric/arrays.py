"""Array types, and the arithmetic that the stages share.

The loops are compiled, release the GIL and use one thread each. A threaded BLAS is slower at these
sizes on a busy machine, and rounds by the shape, so a score would depend on the rest of its batch.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Columns = dict[str, NDArray[Any]]
"""Named arrays with one row for each item."""

NONE = -1
"""Pads a list of row numbers."""


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    options: Any = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # no folder for the cache is writable, as in many containers
        return njit(**options)(function)


class Ragged(NamedTuple):
    """Lists of row numbers, end to end."""

    starts: Ints
    values: Ints

    @classmethod
    def of(cls, lists: list[Any]) -> Ragged:
        values = np.array([value for own in lists for value in own], np.int64)
        return cls(starts_of([len(own) for own in lists]), values)

    @classmethod
    def grouped(cls, owners: Ints, values: Ints, count: int) -> Ragged:
        """`owners` must ascend."""
        return cls(np.searchsorted(owners, np.arange(count + 1)), values.astype(np.int64))

    @classmethod
    def sorted(cls, owners: Ints, values: Ints, count: int) -> Ragged:
        """From pairs in any order. Each list ascends."""
        order = np.lexsort((values, owners))
        return cls.grouped(owners[order], values[order], count)

    @property
    def owners(self) -> Ints:
        return owners_of(self.starts)

    def row(self, owner: int) -> Ints:
        return self.values[self.starts[owner] : self.starts[owner + 1]]

    def where(self, kept: Mask) -> Ragged:
        return Ragged(starts_of(kept)[self.starts], self.values[kept])

    def select(self, owners: Ints) -> Ragged:
        first, past = self.starts[owners], self.starts[owners + 1]
        return Ragged(starts_of(past - first), self.values[spans(first, past)])


def starts_of(sizes: ArrayLike) -> Ints:
    sizes = np.asarray(sizes)
    starts = np.zeros(len(sizes) + 1, np.int64)
    starts[1:] = sizes
    return starts.cumsum()


def owners_of(starts: Ints) -> Ints:
    return np.arange(len(starts) - 1).repeat(starts[1:] - starts[:-1])


def spans(first: Ints, past: Ints) -> Ints:
    """The ranges from each of `first` to each of `past`, end to end."""
    sizes = past - first
    offsets = (past - sizes.cumsum()).repeat(sizes)
    return offsets + np.arange(len(offsets))


def locate(known: Ints, wanted: Ints) -> Ints:
    """The place of each wanted value in the sorted `known`, or NONE."""
    if not len(known):
        return np.full(wanted.shape, NONE)
    places = np.minimum(known.searchsorted(wanted), len(known) - 1)
    return np.where(known[places] == wanted, places, NONE)


def padded(array: NDArray[Any], length: int, filler: Any = 0) -> NDArray[Any]:
    """With its last axis made up to `length`."""
    if (lacking := length - array.shape[-1]) <= 0:
        return array
    return np.concatenate([array, np.full((*array.shape[:-1], lacking), filler, array.dtype)], -1)


def unit(vectors: Floats) -> Floats:
    """Scale to length one. A zero vector stays zero."""
    lengths = np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    return vectors / np.maximum(lengths, 1e-12)


def round_robin_turns(groups: ArrayLike) -> Ints:
    """For each element, how many earlier ones are in its group."""
    order = np.argsort(groups, kind="stable")
    grouped = np.asarray(groups)[order]
    taken = np.empty(len(order), np.int64)
    taken[order] = np.arange(len(order)) - np.searchsorted(grouped, grouped)
    return taken


def dots(left: Floats, right: Floats) -> Floats:
    """`left @ right.T`."""
    lefts, rights = (Ragged(np.array([0, len(own)]), np.arange(len(own))) for own in (left, right))
    return paired_dots(left, lefts, right, rights).reshape(len(left), len(right))


@kernel
def pair_count(lefts: Ragged, rights: Ragged) -> int:
    count = 0
    for group in range(len(lefts.starts) - 1):
        height = lefts.starts[group + 1] - lefts.starts[group]
        count += height * (rights.starts[group + 1] - rights.starts[group])
    return count


@kernel
def paired_dots(left: Floats, lefts: Ragged, right: Floats, rights: Ragged) -> Floats:
    """For each group, the matrix of its left rows times its right rows; all of them end to end."""
    out, at = np.empty(pair_count(lefts, rights), np.float32), 0
    for group in range(len(lefts.starts) - 1):
        top, last = lefts.starts[group], lefts.starts[group + 1] - 1
        first, width = rights.starts[group], rights.starts[group + 1] - rights.starts[group]
        # Four left rows at a time, so that each number of a right row is loaded once for four sums.
        for i in range(top, last + 1, 4):
            i1, i2, i3 = min(i + 1, last), min(i + 2, last), min(i + 3, last)
            a, b, c, d = lefts.values[i], lefts.values[i1], lefts.values[i2], lefts.values[i3]
            for j in range(width):
                row = rights.values[first + j]
                sum_a = sum_b = sum_c = sum_d = np.float32(0)
                for n in range(left.shape[1]):
                    value = right[row, n]
                    sum_a += left[a, n] * value
                    sum_b += left[b, n] * value
                    sum_c += left[c, n] * value
                    sum_d += left[d, n] * value
                out[at + (i3 - top) * width + j] = sum_d
                out[at + (i2 - top) * width + j] = sum_c
                out[at + (i1 - top) * width + j] = sum_b
                out[at + (i - top) * width + j] = sum_a
        at += (last + 1 - top) * width
    return out


@kernel
def offer(rows: Ints, scores: Floats, size: int, row: Any, score: Any) -> int:
    """Put a row into a list of the best, as long as `rows` at most. The lower row wins a tie."""
    slot = size
    while slot and (
        scores[slot - 1] < score or (scores[slot - 1] == score and rows[slot - 1] > row)
    ):
        if slot < len(rows):
            rows[slot], scores[slot] = rows[slot - 1], scores[slot - 1]
        slot -= 1
    if slot < len(rows):
        rows[slot], scores[slot] = row, score
    return min(size + 1, len(rows))
