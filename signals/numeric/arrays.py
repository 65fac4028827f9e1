"""Array types, and the vector arithmetic of a request.

The loops are compiled and use one thread. A threaded BLAS is slower at these sizes on a busy
machine, and its rounding depends on the shape, so a score would depend on the rest of the slate.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Columns = dict[str, NDArray[Any]]
"""Named arrays with one row for each item."""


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


@njit(cache=True, nogil=True, fastmath=True)
def dots(left: Floats, right: Floats) -> Floats:
    """`left @ right.T`. Give the larger matrix as `left`: it is read once."""
    out = np.empty((len(left), len(right)), np.float32)
    for i in range(len(left)):
        for j in range(len(right)):
            total = np.float32(0)
            for d in range(left.shape[1]):
                total += left[i, d] * right[j, d]
            out[i, j] = total
    return out


@njit(cache=True, nogil=True)
def top(scores: Floats, count: int, floor: float) -> Ints:
    """The positions of the best `count` scores above `floor`, best first; earlier wins a tie."""
    best = np.empty(count + 1, np.int64)
    size = 0
    for position in range(len(scores)):
        score = scores[position]
        if score > floor:
            slot = size
            while slot > 0 and scores[best[slot - 1]] < score:
                best[slot] = best[slot - 1]
                slot -= 1
            best[slot] = position
            size = min(size + 1, count)
            if size == count:
                floor = scores[best[size - 1]]
    return best[:size]
