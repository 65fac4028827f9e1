"""Each request's best items by one score, among those that it may be offered."""

from typing import NamedTuple

import numpy as np

from r3rec.signals.numeric.arrays import NONE, Floats, Ints, Mask, Ragged, kernel, offer
from r3rec.signals.numeric.sparse import SparseRows, bisect


class Allowed(NamedTuple):
    masks: Mask
    """Distinct filters × items."""
    mask_rows: Ints
    """Each request's filter."""
    products: Ints
    """For each item, a number that its variants share."""
    barred: Ragged
    """For each request, in ascending order: `~row` for an item, and the number of a product."""


@kernel
def keep_best(
    rows: Ints, scores: Floats, count: int, floor: float, allowed: Allowed, request: int, best: Ints
) -> None:
    """Fill `best` from the first `count` rows that beat `floor`, with one variant of a product."""
    if not len(best):
        return
    masks, products, barred = allowed.masks, allowed.products, allowed.barred.values
    mask, kept, size = allowed.mask_rows[request], np.empty(len(best), np.float32), 0
    low, high = allowed.barred.starts[request], allowed.barred.starts[request + 1]
    least = np.float32(floor)
    for place in range(count):
        score = scores[place]
        if score < least or score <= floor:
            continue
        row = np.int64(rows[place])
        product = products[row]
        if not masks[mask, row] or bisect(barred, low, high, product) >= 0:
            continue
        if bisect(barred, low, high, ~row) >= 0:
            continue
        twin = size if product == row else 0  # an item without variants is numbered by its row
        while twin < size and products[best[twin]] != product:
            twin += 1
        if twin < size:
            if kept[twin] >= score:
                continue
            size -= 1
            for slot in range(twin, size):
                best[slot], kept[slot] = best[slot + 1], kept[slot + 1]
        size = offer(best, kept, size, row, score)
        if size == len(best):
            least = kept[size - 1]


@kernel
def best_of_all(scores: Floats, allowed: Allowed, quotas: Ints) -> Ints:
    """Requests × rows, by a score that is the same for all of them."""
    best = np.full((len(quotas), quotas.max()), NONE, np.int64)
    rows = np.arange(len(scores), dtype=np.int32)
    for request, quota in enumerate(quotas):
        keep_best(rows, scores, len(rows), -np.inf, allowed, request, best[request, :quota])
    return best


@kernel
def best_of_sums(
    table: SparseRows, summed: Ragged, weights: Floats, floor: float, allowed: Allowed, quotas: Ints
) -> Ints:
    """Requests × rows, by a weighted sum of each request's rows of a table of positive values."""
    best = np.full((len(quotas), quotas.max()), NONE, np.int64)
    item_count = len(allowed.products)
    totals, scores = np.zeros(item_count, np.float32), np.empty(item_count, np.float32)
    rows = np.empty(item_count + 1, np.int32)
    for request, quota in enumerate(quotas):
        if not quota:
            continue
        count = 0
        for place in range(summed.starts[request], summed.starts[request + 1]):
            row = summed.values[place]
            if row < len(table.starts) - 1:
                for entry in range(table.starts[row], table.starts[row + 1]):
                    column = table.columns[entry]
                    rows[count] = column
                    count += totals[column] == 0
                    totals[column] += max(weights[place] * table.values[entry], np.float32(1e-30))
        for place in range(count):
            scores[place], totals[rows[place]] = totals[rows[place]], 0
        keep_best(rows, scores, count, floor, allowed, request, best[request, :quota])
    return best
