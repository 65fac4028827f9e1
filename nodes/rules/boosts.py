"""`boost`, which multiplies the odds of the items that match."""

import math
from collections.abc import Iterator

import numpy as np

from r3rec.data.request import Request
from r3rec.nodes.adjustment import Adjustment
from r3rec.nodes.block import Block
from r3rec.nodes.rules.filters import matching
from r3rec.signals.numeric.arrays import Floats, Ints, Ragged
from r3rec.stores.items.catalogue import Catalogue


def boosts(block: Block, slates: Ragged) -> Iterator[Adjustment]:
    if boosted := [place for place, own in enumerate(block.requests) if own.get("boost")]:
        moved = Adjustment.blank("boost", slates)
        for request in boosted:
            own, rows = slice(*slates.starts[request : request + 2]), slates.row(request)
            moved.applies[request] = True
            moved.amounts[own] = log_boosts(block.requests[request], block.catalogue, rows)
        yield moved


def log_boosts(request: Request, catalogue: Catalogue, rows: Ints | slice) -> Floats:
    given = request.get("boost") or ()
    return np.sum([math.log(b["by"]) * matching(b["where"], catalogue)[rows] for b in given], 0)
