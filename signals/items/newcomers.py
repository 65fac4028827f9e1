"""New items. Until people have met one, it borrows what they do with a like, established item."""

from typing import NamedTuple

import numpy as np

from r3rec.signals.numeric.arrays import NONE, Columns, Floats, Ints, Mask, Ragged
from r3rec.signals.numeric.ivf import IVFIndex
from r3rec.signals.numeric.selection import Allowed
from r3rec.signals.numeric.sparse import SparseRows
from r3rec.signals.paper.timeline import decay

ESTABLISHED_PEOPLE = 3
CLOSEST = 3
UNLIKE, ALIKE = 0.3, 0.7
"""The text cosines at which an item borrows nothing, and all."""
HALF_LIFE = 0.2
"""Of being new, as a share of the log. So an item that finds no buyer is soon not pushed."""
SHORTEST_HALF_LIFE = 2000
LEAST_SHARE, LARGEST_SHARE = 0.1, 0.85
"""A new item sells less than the most chosen of its like."""


def stand_in_columns(items: Columns, is_added: Mask, known: Columns, search: IVFIndex) -> Columns:
    """For each added item that is not established, the most chosen of its closest established
    ones, and their cosine."""
    rows = np.flatnonzero(is_added & (items["people"] < ESTABLISHED_PEOPLE))
    stand_ins, cosines = np.zeros(len(is_added), np.int64), np.zeros(len(is_added), np.float32)
    if count := len(rows):
        texts, everything = items["text"][rows], np.arange(len(known["people"]))
        masks = (known["people"] >= ESTABLISHED_PEOPLE)[None]
        allowed = Allowed(masks, np.zeros(count, np.int64), everything, Ragged.of([[]] * count))
        found = search.search(texts, allowed, np.full(count, CLOSEST))
        near = np.einsum("ij,ikj->ik", texts, known["text"][found]) * (found != NONE)
        best = np.arange(count), (_borrowed(near) ** 2 * known["people"][found]).argmax(axis=1)
        stand_ins[rows], cosines[rows] = found[best], near[best]
    return {"stand_in": stand_ins, "stand_in_cosine": cosines}


class Newcomers(NamedTuple):
    stand_ins: Ints
    shares: Floats
    """For each item of the catalogue, how much it borrows. Zero unless it is new."""
    by_stand_in: SparseRows

    @classmethod
    def of(cls, stand_ins: Ints, cosines: Floats, arrivals: Ints, place: int) -> Newcomers:
        """`place` is that of the log's last event."""
        ages = place + 1 - arrivals
        freshness = decay(np.abs(ages), max(HALF_LIFE * place, SHORTEST_HALF_LIFE))
        shares = (LARGEST_SHARE * _borrowed(cosines) * freshness).astype(np.float32)
        shares[(arrivals == 0) | (ages < 0) | (shares < LEAST_SHARE)] = 0
        rows = np.flatnonzero(shares)
        rows = rows[np.argsort(stand_ins[rows], kind="stable")]
        lists = Ragged.grouped(stand_ins[rows], rows, len(shares))
        return cls(stand_ins, shares, SparseRows(lists.starts, rows.astype(np.int32), shares[rows]))


def _borrowed(cosines: Floats) -> Floats:
    return np.clip((cosines - UNLIKE) / (ALIKE - UNLIKE), 0, 1)
