"""Which items are on offer, their attributes, and which are variants of one product."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from pydantic_core import from_json

from r3rec.signals.numeric.arrays import Ints, Mask, padded
from r3rec.stores.texts import Texts, text_hash

Attributes = dict[str, Any]
_SHARED = 1 << 62
"""Keeps a product's number apart from the rows, which number the items without variants."""


def is_offered(attributes: Mapping[str, Any]) -> bool:
    in_stock = attributes.get("in_stock", attributes.get("stock", 1) > 0)
    return bool(in_stock and attributes.get("published", True))


@dataclass(frozen=True)
class Offers:
    """Never changed in place. It touches no vector and no sketch, so a stock feed is quick."""

    removed: Mask
    offered: Mask
    """In stock and published."""
    products: Ints
    arrivals: Ints
    """The place of the first event after each was added, or 0 if it came with the build."""
    fitted: Texts
    """Each item's attributes at the fit, as JSON."""
    later: dict[int, str]

    @classmethod
    def of(
        cls, attributes: Sequence[str], removed: Sequence[bool], arrivals: Sequence[int]
    ) -> Self:
        flags, numbers = np.zeros(0, bool), np.zeros(0, np.int64)
        nothing = cls(flags, flags, numbers, numbers, Texts.of([]), {})
        whole = nothing.changed(np.arange(len(removed)), attributes, removed, arrivals)
        return replace(whole, fitted=Texts.of(attributes), later={})

    def attributes(self, row: int) -> Attributes:
        text = self.later.get(row) or (self.fitted[row] if row < len(self.fitted) else "{}")
        return {} if text == "{}" else from_json(text)

    def grown(self, count: int) -> Self:
        """With further items, of which nothing is known yet."""
        products = np.concatenate([self.products, np.arange(len(self.products), count)])
        removed, offered = padded(self.removed, count, False), padded(self.offered, count, True)
        new = replace(self, removed=removed.copy(), offered=offered.copy(), products=products)
        return replace(new, arrivals=padded(self.arrivals, count).copy())

    def changed(
        self,
        rows: Ints,
        attributes: Sequence[str],
        removed: Sequence[bool],
        arrivals: Sequence[int],
    ) -> Self:
        new, parsed = self.grown(rows.max(initial=-1) + 1), from_json(f"[{','.join(attributes)}]")
        new.removed[rows], new.offered[rows] = removed, list(map(is_offered, parsed))
        new.arrivals[rows] = arrivals
        new.products[rows] = [
            text_hash(own["product"]) | _SHARED if "product" in own else row
            for row, own in zip(rows.tolist(), parsed, strict=True)
        ]
        return replace(new, later=self.later | dict(zip(rows.tolist(), attributes, strict=True)))
