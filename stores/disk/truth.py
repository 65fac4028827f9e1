"""All that users gave an index and decided about it. Everything else is derived from this."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from r3rec.data.feedback import FeedbackRule
from r3rec.signals.numeric.arrays import Ints
from r3rec.stores.items.featurizer import TaggedItem
from r3rec.stores.items.offers import Attributes

if TYPE_CHECKING:
    import polars as pl

    from r3rec.data.dataset import Dataset

TEXT_FIELDS = ("title", "categories", "description", "tags")
REMOVED, RESTORED = 1, -1
ABANDONED = 2
"""Only a deleted user named it. Readers take it as removed, and writers as gone, until it is."""


class StoredItem(TaggedItem, total=False):
    is_listed: bool
    named_by: str | None
    attributes: Attributes
    removal: int
    """REMOVED, RESTORED, ABANDONED or 0."""
    arrival: int
    """The place of the first event after it was added, or 0 if it came with the build."""


def bare_item(item_id: str, **fields: Any) -> StoredItem:
    blank: Any = {"item_id": item_id, "title": "", "categories": [], "description": "", "tags": []}
    blank |= {"is_listed": False, "named_by": None, "attributes": {}, "removal": 0, "arrival": 0}
    return blank | fields


def items_of(dataset: Dataset) -> list[StoredItem]:
    attributes = {
        row.pop("item_id"): {name: value for name, value in row.items() if value is not None}
        for row in dataset.attributes.iter_rows(named=True)
    }
    rows = dataset.items.iter_rows(named=True)
    return [
        bare_item(
            removal=REMOVED * row.pop("is_fee"),
            attributes=attributes.get(row["item_id"], {}),
            **row,
        )
        for row in rows
    ]


def text_of(item: StoredItem) -> dict[str, Any]:
    return {name: cast(Mapping[str, Any], item)[name] for name in TEXT_FIELDS}


@dataclass(frozen=True)
class Truth:
    events: pl.DataFrame
    """A Dataset's, in order of arrival."""
    places: Ints
    items: list[StoredItem]
    rule: FeedbackRule
    erased: frozenset[int] = frozenset()
    """The erasure keys of forgotten users' events."""
    layouts: dict[str, Any] = field(default_factory=dict)
    """How its files were read."""
    calibrations: dict[str, dict[str, float]] = field(default_factory=dict)

    @classmethod
    def of(cls, dataset: Dataset, **others: Any) -> Self:
        places = np.arange(1, dataset.events.height + 1)
        return cls(dataset.events, places, items_of(dataset), dataset.rule, **others)
