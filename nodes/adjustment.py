"""What a shelf, a wish or a rule does to the judge's log-odds."""

from typing import NamedTuple

import numpy as np

from r3rec.signals.numeric.arrays import NONE, Floats, Ints, Mask, Ragged


class Adjustment(NamedTuple):
    name: str
    """Its entry in `contributions`."""
    applies: Mask
    """For each request."""
    kept: Floats
    """For each request, the share of the learned log-odds that still counts."""
    amounts: Floats
    """For each candidate."""
    causes: Ints
    """For each candidate, the item, phrase or wish behind its amount, or NONE."""

    @classmethod
    def blank(cls, name: str, slates: Ragged) -> Adjustment:
        """To be filled in."""
        requests, count = len(slates.starts) - 1, len(slates.values)
        flags = np.zeros(requests, bool)
        return cls(name, flags, np.ones(requests), np.zeros(count), np.full(count, NONE))

    def at(self, places: Ints) -> Adjustment:
        return self._replace(amounts=self.amounts[places], causes=self.causes[places])


def ramp(values: Floats, low: float, high: float) -> Floats:
    """0 up to `low`, and 1 from `high` on."""
    return np.clip((values - low) / (high - low), 0, 1)
