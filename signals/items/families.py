"""Which words say what an item is. In "red spotted doormat" that is "doormat": the items with
that word cost about the same and appeal to the same people, and those with "red" do not."""

from typing import Any, NamedTuple

import numpy as np

from r3rec.signals.numeric.arrays import Floats, Ints, kernel, unit
from r3rec.signals.numeric.sparse import bisect
from r3rec.signals.paper.terms import PADDING

PRIOR_HOLDERS = 3
"""A word of few items is coherent by chance, so it is drawn towards zero."""
FAINT = 0.15
"""An item whose words weigh less than this in all is of no clear family."""


class Families(NamedTuple):
    terms: Ints
    """Hashed, in ascending order."""
    weights: Floats

    @classmethod
    def fit(cls, bags: Ints, vectors: Floats, prices: Floats, ignored: Ints) -> Families:
        """A price is NaN where it is not known. `ignored` are terms that never count."""
        from scipy import sparse

        items, slots = np.nonzero(bags != PADDING)
        terms, places, counts = np.unique(
            bags[items, slots], return_inverse=True, return_counts=True
        )
        entries = np.ones(len(items), np.float32), (places, items)
        holders = sparse.csr_array(entries, shape=(len(terms), len(bags)))
        kept = (counts > 1) & ~np.isin(terms, ignored)
        holders, terms, counts = holders[kept], terms[kept], counts[kept]
        coherence = _coherence(holders, counts, unit(vectors - vectors.mean(axis=0)))
        if np.count_nonzero(prices > 0) > len(prices) / 2:
            logs = np.log(np.where(prices > 0, prices, np.nanmedian(prices[prices > 0])))
            sums, squares = holders @ logs, holders @ logs**2
            spread = (squares - sums**2 / counts) / (counts - 1) / max(logs.var(), 1e-9)
            coherence = np.sqrt(coherence * np.clip(1 - spread, 0.05, 1))
        weights = (coherence * (counts - 1) / (counts - 1 + PRIOR_HOLDERS)) ** 2
        return cls(terms, weights.astype(np.float32))


def _coherence(holders: Any, counts: Ints, vectors: Floats) -> Floats:
    """The mean cosine between two holders of each term."""
    sums = holders @ vectors
    return np.clip(((sums * sums).sum(axis=1) - counts) / (counts * (counts - 1)), 0, 1)


@kernel
def family_weights(families: Families, bags: Ints) -> Floats:
    """For each term of each bag. The dot product of two bags is then their kinship, from 0 to 1."""
    weights = np.zeros(bags.shape, np.float32)
    for row in range(len(bags)):
        weigh_bag(families, bags[row], weights[row])
    return weights


@kernel
def weigh_bag(families: Families, bag: Ints, weights: Floats) -> None:
    (terms, known), total, size = families, np.float32(FAINT * FAINT), 0
    while size < len(bag) and bag[size] != PADDING:
        place = bisect(terms, 0, len(terms), bag[size])
        weights[size] = known[place] if place >= 0 else 0
        total += weights[size] * weights[size]
        size += 1
    for slot in range(size):
        weights[slot] /= np.sqrt(total)


@kernel
def bag_kinship(left: Ints, left_weights: Floats, right: Ints, right_weights: Floats) -> float:
    total, i, j = 0.0, 0, 0
    while i < len(left) and j < len(right) and left[i] != PADDING and right[j] != PADDING:
        first, second = left[i], right[j]
        if first == second:
            total += left_weights[i] * right_weights[j]
        i += first <= second
        j += second <= first
    return total
