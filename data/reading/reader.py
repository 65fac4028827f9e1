"""Events and a catalogue, read into one Dataset."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

import polars as pl

from r3rec.data.dataset import EVENT_SCHEMA, ITEM_SCHEMA, Dataset
from r3rec.data.polarity import PolarityRule
from r3rec.data.reading import ReadOptions, Source
from r3rec.data.reading.keys import event_keys
from r3rec.data.text import clean_categories, clean_text
from r3rec.data.times import parse_time

_NAMES = {"userid": "user_id", "itemid": "item_id", "movieid": "item_id", "genres": "categories"}


@dataclass(frozen=True)
class Reading:
    dataset: Dataset
    rule: PolarityRule
    notes: list[str]
    placeholders: frozenset[str]
    titled_by_events: frozenset[str]


def read_dataset(
    events: Source | None,
    items: Source | None,
    options: ReadOptions | None = None,
    rule: PolarityRule | None = None,
) -> Reading:
    rows = _rows(events)
    ratings = [None if row.get("rating") is None else float(row["rating"]) for row in rows]
    rule = rule or PolarityRule.fit(Counter(r for r in ratings if r is not None))
    log = pl.DataFrame(
        [
            (str(row["user_id"]), str(row["item_id"]), row.get("event"), rating, 0)
            + (parse_time(row["timestamp"]) if row.get("timestamp") else None,)
            + (rule.sign(rating, row.get("event")),)
            for row, rating in zip(rows, ratings, strict=True)
        ],
        {"user_id": str, "item_id": str, "event": str, "rating": float, "file": int}
        | {"timestamp": float, "polarity": pl.Int8},
        orient="row",
    )
    log = log.with_columns(event_keys(log)).select(EVENT_SCHEMA.names())
    known = {
        str(row["item_id"]): (
            clean_text(row["title"]),
            clean_categories(row.get("categories") or ""),
            clean_text(row.get("description") or ""),
        )
        for row in _rows(items)
    }
    lacking = {id: (id, [], "") for id in log["item_id"] if id not in known}
    catalogue = [(id, *text) for id, text in (known | lacking).items()]
    dataset = Dataset(log, pl.DataFrame(catalogue, ITEM_SCHEMA, orient="row"))
    return Reading(dataset, rule, [], frozenset(lacking), frozenset())


def _rows(source: Any) -> list[dict[str, Any]]:
    if source is None:
        return []
    if isinstance(source, str | PathLike):
        source = pl.read_csv(source, infer_schema=False)
    if isinstance(source, Mapping):
        return [dict(source)]
    if isinstance(source, Sequence):
        return [row for part in source for row in _rows(part)]
    names = {name: _NAMES.get(re.sub("_", "", name.lower()), name) for name in source.columns}
    return pl.DataFrame(source).rename(names).to_dicts()
