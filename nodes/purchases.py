"""How often and how lately a user has chosen an item, for the shelf `again` and for its reasons."""

from typing import NamedTuple

import numpy as np

from r3rec.signals.numeric.arrays import Floats, Ints, Ragged, kernel
from r3rec.signals.paper.timeline import DAY, Timelines


class Purchases(NamedTuple):
    times: Ints
    """In how many visits. Having one variant of a product is having it."""
    days_ago: Floats
    """NaN where it is not known, as is the next."""
    every_days: Floats

    @classmethod
    def of(cls, past: Timelines, slates: Ragged, products: Ints, now: Floats) -> Purchases:
        """A view or a middling rating is not having it."""
        had = past.where(past.weights >= 1)
        owned, offered = (Ragged(own.starts, products[own.values]) for own in (had.rows, slates))
        visits = np.where(np.isnan(had.times) & ~had.in_order, ~had.steps, had.visits)
        times, first, last = _spans(owned, visits, had.times, offered)
        gaps = (last - first) / np.where(times > 1, times - 1, np.nan)
        return cls(times, (now[slates.owners] - last) / DAY, gaps / DAY)


@kernel
def _spans(
    owned: Ragged, visits: Ints, moments: Floats, offered: Ragged
) -> tuple[Ints, Floats, Floats]:
    times = np.zeros(len(offered.values), np.int64)
    first, last = np.full(len(times), np.nan), np.full(len(times), np.nan)
    for user in range(len(offered.starts) - 1):
        for place in range(offered.starts[user], offered.starts[user + 1]):
            product, latest = offered.values[place], 0
            for event in range(owned.starts[user], owned.starts[user + 1]):
                if owned.values[event] == product:
                    if not times[place]:
                        first[place] = moments[event]
                    times[place] += not times[place] or visits[event] != latest
                    latest, last[place] = visits[event], moments[event]
    return times, first, last
