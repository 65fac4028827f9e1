"""Which of a pick's categories a reason names."""

from typing import NamedTuple, Self

import numpy as np

from r3rec.nodes.block import Block
from r3rec.signals.numeric.arrays import NONE, Floats, Ints, Mask, kernel
from r3rec.signals.numeric.sparse import SparseRows

MARGINAL = 0.65
"""Against the item's most typical category."""
FEWEST_CHOICES = 2


class Filing(NamedTuple):
    categories: Ints
    """Picks × slots. Catalogues list the broad first, and here the narrow is, to win a tie."""
    weights: Floats
    """Zero for one that is not worth naming."""

    @classmethod
    def of(cls, block: Block, rows: Ints) -> Self:
        """The narrowest is best. Among facets it must be typical too: Forrest Gump is filed under
        War, but what people choose with it is not."""
        catalogue = block.catalogue
        own = catalogue.take(rows, "category_rows")[:, ::-1].copy()
        weights = catalogue.naming[np.minimum(own, len(catalogue.naming) - 1)]
        if catalogue.lookups.has_facets:
            table, fitted = block.snapshot.derived.linear.baskets, catalogue.table.columns
            shares = 0.05 + _shares(table, fitted["category_rows"], rows, own)
            typical = shares * np.sqrt(weights)
            weights *= shares * (typical >= MARGINAL * typical.max(axis=1, keepdims=True))
        return cls(own, weights)

    def among(self, allowed: Ints) -> Ints:
        """For each pick, the best of its categories that is in its row of these, or NONE."""
        return self._best((self.categories[:, :, None] == allowed[:, None]).any(axis=2))[0]

    def usual(self, block: Block, owners: Ints, is_wanted: Mask) -> tuple[Ints, Ints]:
        """A category that several of the user's chosen items are in too, and how many they are."""
        if not self.weights[is_wanted].any():
            return np.full(len(owners), NONE), np.zeros(len(owners), np.int64)
        chosen = block.events.chosen
        users, rows = np.divmod(np.unique(chosen.users << 32 | chosen.items), 2**32)
        theirs = block.catalogue.take(rows, "category_rows")
        held = np.sort((users[:, None] << 32 | theirs)[theirs != NONE])
        keys = owners[:, None] << 32 | self.categories
        counts = held.searchsorted(keys, "right") - held.searchsorted(keys)
        best, slots = self._best((counts >= FEWEST_CHOICES) & is_wanted[:, None])
        return best, counts[np.arange(len(slots)), slots]

    def _best(self, is_allowed: Mask) -> tuple[Ints, Ints]:
        weights = self.weights * is_allowed
        best = np.arange(len(weights)), weights.argmax(axis=1)
        return np.where(weights[best] > 0, self.categories[best], NONE), best[1]


@kernel
def _shares(companions: SparseRows, category_rows: Ints, rows: Ints, own: Ints) -> Floats:
    """For each category of each item, its share of what is chosen with that item."""
    shares = np.zeros(own.shape, np.float32)
    for place, row in enumerate(rows):
        if row < len(companions.starts) - 1:
            low, high = companions.starts[row], companions.starts[row + 1]
            total = companions.values[low:high].sum()
            for entry in range(low, high):
                for category in category_rows[companions.columns[entry]]:
                    if category == NONE:
                        break
                    for slot in range(own.shape[1]):
                        if own[place, slot] == category:
                            shares[place, slot] += companions.values[entry] / total
    return shares
