"""What an index remembers of removals and erasures, so that no old export revives them."""

import json
from dataclasses import dataclass, field

import xxhash

from r3rec.data.text import plain_id

EventRow = tuple[str, str, float | None, int, int]
"""A row of a Dataset's events."""


def erasure_key(event: EventRow) -> int:
    """Of the user, the item and the time alone, so that it holds whatever else a file has."""
    user_id, item_id, timestamp = event[:3]
    content = json.dumps([plain_id(user_id), plain_id(item_id), timestamp])
    return xxhash.xxh64_intdigest(content.encode()) >> 1


@dataclass(frozen=True)
class Tombstones:
    """What outlives a generation, beside the events and the items."""

    removed: frozenset[str] = frozenset()
    erased: frozenset[int] = frozenset()
    """The erasure keys of forgotten users' events."""
    calibrations: dict[str, dict[str, float]] = field(default_factory=dict)
