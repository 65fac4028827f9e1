"""The items' attributes as columns, so that a filter is one comparison of an array."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic_core import from_json

from r3rec.signals.numeric.arrays import Floats, Ints, padded
from r3rec.stores.texts import text_hash

AttributeType = Literal["number", "flag", "text"]


class Attribute(NamedTuple):
    type: AttributeType
    keys: Floats
    """For each item, `key_of` its value, or NaN."""


Attributes = dict[str, Attribute]


def type_of(value: Any) -> AttributeType:
    return "text" if isinstance(value, str) else "flag" if isinstance(value, bool) else "number"


def key_of(value: Any) -> float:
    """Text is known by as much of its hash as a float holds, whatever its letter case."""
    return float(text_hash(value.strip().casefold()) >> 11 if isinstance(value, str) else value)


def with_rows(columns: Attributes, count: int, rows: Ints, texts: Iterable[str]) -> Attributes:
    """For `count` items, with these rows' JSON in place of what the columns hold for them."""
    new = {
        name: Attribute(own.type, padded(own.keys, count, np.nan).copy())
        for name, own in columns.items()
    }
    for own in new.values():
        own.keys[rows] = np.nan
    for row, given in zip(rows.tolist(), from_json(f"[{','.join(texts)}]"), strict=True):
        for name, value in given.items():
            if name not in new:
                new[name] = Attribute(type_of(value), np.full(count, np.nan))
            new[name].keys[row] = key_of(value)
    return new
