"""What goes with a forgotten user, and how no old export brings it back."""

import json
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import replace

import numpy as np
import polars as pl
import xxhash

from r3rec.data.text import person_id, plain_id
from r3rec.signals.numeric.arrays import Mask
from r3rec.stores.disk.truth import StoredItem, Truth

WhichErased = Callable[[list[int]], Set[int]]


def erasure_key(user_id: str, item_id: str, timestamp: float | None) -> int:
    """Of these three alone, so that it holds whatever else a file has. Indexes store it."""
    content = json.dumps([plain_id(user_id), plain_id(item_id), timestamp])
    return xxhash.xxh64_intdigest(content.encode()) >> 1


def erasure_keys(events: Iterable[tuple[str, str, float | None]]) -> list[int]:
    return [erasure_key(person_id(user_id), *rest) for user_id, *rest in events]  # type: ignore[arg-type]


def without_erased(truth: Truth, which_erased: WhichErased) -> Truth:
    rows = truth.events.select("user_id", "item_id", "timestamp").rows()
    return without_events(truth, pl.Series(are_erased(rows, which_erased)))


def are_erased(rows: Sequence[tuple[str, str, float | None]], which_erased: WhichErased) -> Mask:
    # Format 1 made its keys from an e-mail address as it was typed.
    keys = erasure_keys(rows)
    as_typed = [
        key if row[0] == person_id(row[0]) else erasure_key(*row)
        for key, row in zip(keys, rows, strict=True)
    ]
    erased = list(which_erased([*{*keys, *as_typed}]))
    return np.isin(keys, erased) | np.isin(as_typed, erased)


def without_events(truth: Truth, is_gone: pl.Series) -> Truth:
    """And without what only those events said of items."""
    gone, kept = truth.events.filter(is_gone), truth.events.filter(~is_gone)
    people = set(map(person_id, gone["user_id"].unique()))
    orphans = set(gone["item_id"].unique()).difference(kept["item_id"].unique())
    left = (what_is_left(item, people, orphans) for item in truth.items)
    places = truth.places[~is_gone.to_numpy()]
    return replace(truth, events=kept, places=places, items=[item for item in left if item])


def what_is_left(item: StoredItem, people: Set[str], orphans: Set[str]) -> StoredItem | None:
    """`orphans` are the items that have no other event than these people's."""
    if item["item_id"] in orphans and not item["is_listed"]:
        return None
    if person_id(item["named_by"] or "") in people:
        return {
            **item,
            "title": "",
            "categories": [],
            "description": "",
            "tags": [],
            "named_by": None,
        }
    return item
