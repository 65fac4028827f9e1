"""The items of a dataset: the catalogue's, filled up with what the events say."""

from typing import Any

import polars as pl

from r3rec.data.dataset import ATTRIBUTE_TYPES, ITEM_SCHEMA
from r3rec.data.reading.attributes import typed_attributes
from r3rec.data.reading.categories import in_one_spelling
from r3rec.data.reading.fees import IS_FEE, MAY_BE_FEE
from r3rec.data.reading.items import TEXT_FIELDS
from r3rec.data.reading.layout import ATTRIBUTE
from r3rec.data.reading.table import Notes
from r3rec.data.reading.variants import products_by_name

TITLE_FROM_TEXT = 100  # characters
_TEXTS = (*TEXT_FIELDS, "author", "brand", "product", "named_by")
_FLAGS = ("is_listed", "is_described", "is_goods", "has_options")
_BLANK = {"title": "", "categories": [], "description": "", "is_listed": False, "is_fee": False}

StandIns = dict[str, frozenset[str]]


def assemble(
    catalogue: pl.DataFrame | None, mentions: pl.DataFrame, notes: Notes, memory: dict[str, Any]
) -> tuple[pl.DataFrame, pl.DataFrame, StandIns]:
    """The items, their attributes, and by field the items whose value is only a stand-in."""
    if catalogue is None and mentions.columns == ["item_id"]:  # a bare event must be added quickly
        items = pl.DataFrame([_BLANK], ITEM_SCHEMA).drop("item_id")
        ids = frozenset(mentions["item_id"])
        stand_ins = dict.fromkeys(TEXT_FIELDS, ids)
        return (
            items[[0] * len(ids)].insert_column(0, mentions["item_id"]),
            mentions.clear(),
            stand_ins,
        )
    listed = _completed(mentions.select("item_id").clear() if catalogue is None else catalogue)
    items = pl.concat([listed.with_columns(is_listed=True), mentions], how="diagonal_relaxed")
    if listed.height and mentions.height:
        items = items.group_by("item_id", maintain_order=True).agg(pl.all().drop_nulls().first())
    items = items.with_columns(pl.col(_FLAGS).fill_null(False))
    items = items.with_columns(pl.when(~pl.col("is_listed")).then("named_by"), is_fee=False)
    if items["title"].count():
        product = pl.col("product").fill_null(products_by_name(items))
        items = items.with_columns(product, is_fee=IS_FEE.fill_null(False), may_be_fee=MAY_BE_FEE)
    attributes = typed_attributes(items, memory)
    stand_ins = _stand_ins(items, listed)
    untitled = items["is_listed"] & items["title"].is_null()
    other = items["description"].fill_null(items["categories"].str.replace_all(r"\|", ", "))
    notes.count_ids(
        "Items without a title, named by their other text", items, untitled & other.is_not_null()
    )
    cut = other.str.head(TITLE_FROM_TEXT).str.replace(r" [^ ]*$", "") + "…"
    other = cut.zip_with(other.str.len_chars() > TITLE_FROM_TEXT, other)
    items = items.with_columns(
        in_one_spelling(items["categories"]),
        pl.coalesce("title", pl.when(untitled).then(other), pl.lit("")),
        pl.col("description").fill_null(""),
    )
    return items, attributes, stand_ins


def _completed(items: pl.DataFrame) -> pl.DataFrame:
    types = dict.fromkeys(_TEXTS, pl.String()) | dict.fromkeys(_FLAGS, pl.Boolean())
    return pl.concat([items, pl.DataFrame(schema=types)], how="diagonal_relaxed")


def _stand_ins(items: pl.DataFrame, listed: pl.DataFrame) -> StandIns:
    """Only a catalogue's own column for a field may overrule what an index holds."""
    listed = listed.with_columns(pl.when("is_described").then("description"))
    stand_ins = {}
    for role in items.columns:
        if role in TEXT_FIELDS or role in ATTRIBUTE_TYPES or role.startswith(ATTRIBUTE):
            own = (
                listed.drop_nulls(role)["item_id"] if role in listed else listed["item_id"].clear()
            )
            given = items if role in TEXT_FIELDS else items.drop_nulls(role)
            ids = given["item_id"].filter(~given["item_id"].is_in(own.implode()))
            stand_ins[role.removeprefix(ATTRIBUTE)] = frozenset(ids.to_list())
    return stand_ins
