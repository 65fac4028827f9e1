"""What an index is built from: events and items as the user gave them, and how to read feedback."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import polars as pl

from r3rec.data.feedback import FeedbackRule

EVENT_SCHEMA = pl.Schema(
    {
        "user_id": pl.String(),  # or `session:` and the session or order, for a row without a user
        "item_id": pl.String(),
        "timestamp": pl.Float64(),  # epoch seconds
        "event": pl.String(),  # its type, as the file spells it
        "rating": pl.Float64(),
        "rating_low": pl.Float32(),  # the file's own scale, where that is not the index's
        "rating_high": pl.Float32(),
        "quantity": pl.Float64(),
        "order_id": pl.String(),
        "session_id": pl.String(),
        "key": pl.Int64(),  # a hash of the row's content and its occurrence number in its file
        "bare_key": pl.Int64(),  # the key that it would have without order, session and quantity
    }
)
ITEM_SCHEMA = pl.Schema(
    {
        "item_id": pl.String(),
        "title": pl.String(),  # empty where the item has no text: an id is none
        "categories": pl.List(pl.String()),
        "description": pl.String(),  # empty where there is none
        "is_listed": pl.Boolean(),  # by a catalogue, and not only named by events
        "is_fee": pl.Boolean(),  # postage and the like, which start out removed
        "named_by": pl.String(),  # the user, where only one user's rows gave this text
    }
)
ATTRIBUTE_TYPES = {
    "price": pl.Float64(),
    "stock": pl.Float64(),
    "in_stock": pl.Boolean(),  # whether it can be ordered; given wherever `stock` is
    "published": pl.Boolean(),
    "brand": pl.String(),
    "url": pl.String(),
    "image": pl.String(),
    "product": pl.String(),  # the same for all variants of one product
}
"""Any other attribute is a number, a flag or text."""

_ITEM_DEFAULTS = {"title": "", "description": "", "is_listed": True, "is_fee": False}


@dataclass(frozen=True)
class Dataset:
    events: pl.DataFrame
    """In file order. Null stands for what a row does not say."""
    items: pl.DataFrame
    """One row for each item, every event's item among them."""
    rule: FeedbackRule = field(default_factory=lambda: FeedbackRule(is_assumed=True))
    attributes: pl.DataFrame = field(
        default_factory=lambda: pl.DataFrame(schema={"item_id": pl.String})
    )
    """`item_id`, and a typed column for each attribute. An item has one row at most."""

    @classmethod
    def of(cls, events: pl.DataFrame, items: pl.DataFrame, **others: Any) -> Self:
        """From clean frames that may lack columns. Events without keys are numbered."""
        keys = dict.fromkeys(("key", "bare_key"), pl.int_range(pl.len()))
        defaults = {name: pl.lit(value) for name, value in _ITEM_DEFAULTS.items()}
        items = _completed(items, ITEM_SCHEMA, {**defaults, "categories": pl.lit([])})
        return cls(_completed(events, EVENT_SCHEMA, keys), items, **others)

    def kinds(self) -> pl.Series:
        return event_kinds(self.events, self.rule)


def event_kinds(events: pl.DataFrame, rule: FeedbackRule) -> pl.Series:
    """Each event's `Kind` under a rule."""
    given = events.select("rating", "event", "rating_low", "rating_high")
    distinct = given.unique()
    kinds = pl.Series([rule.kind(*row) for row in distinct.iter_rows()], dtype=pl.Int8)
    known = distinct.with_columns(kind=kinds)
    return given.join(known, given.columns, "left", nulls_equal=True, maintain_order="left")["kind"]


def _completed(
    frame: pl.DataFrame, schema: pl.Schema, defaults: Mapping[str, pl.Expr]
) -> pl.DataFrame:
    lacking = {name: defaults.get(name, pl.lit(None)) for name in schema if name not in frame}
    whole = frame.with_columns(**lacking).head(frame.height)
    return whole.select(pl.col(name).cast(kind) for name, kind in schema.items())
