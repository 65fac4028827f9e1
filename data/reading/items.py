"""Catalogue tables, merged into one row for each item. Null stands for what no table says."""

from dataclasses import replace
from typing import Any

import polars as pl

from r3rec.data import limits
from r3rec.data.errors import InputError
from r3rec.data.reading.attributes import read_attributes
from r3rec.data.reading.categories import joined, read_categories
from r3rec.data.reading.cells import clean, has_words, mapped
from r3rec.data.reading.ids import name_as_id, read_ids, restored, unquoted
from r3rec.data.reading.item_columns import id_candidates
from r3rec.data.reading.layout import Layout
from r3rec.data.reading.names import matching
from r3rec.data.reading.table import ROW, Notes, Origins
from r3rec.data.reading.variants import families, inherited, without_parents_on_offer
from r3rec.data.text import MISSING, clean_text

TEXT_FIELDS = ("title", "categories", "description")
_TEXT_ROLES = (*TEXT_FIELDS, "spare_categories", "details", "flags")


def read_catalogue(
    layouts: list[Layout], wanted: pl.Series, notes: Notes, memory: dict[str, Any], is_build: bool
) -> pl.DataFrame:
    """`wanted` are the ids that the events mention or the index holds."""
    parts = [_rows(layout, wanted, notes, memory) for layout in layouts]
    has_text = [any(layout[role] for role in _TEXT_ROLES) for layout in layouts]
    if not all(has_text) and (any(has_text) or not is_build):
        listed = (part["item_id"] for part, is_text in zip(parts, has_text, strict=True) if is_text)
        known = pl.concat([wanted, restored(wanted), *listed])
        parts = [
            part if is_text else _known_rows(part, known, layout, notes)
            for part, is_text, layout in zip(parts, has_text, layouts, strict=True)
        ]
    rows = pl.concat((p.with_columns(file=n) for n, p in enumerate(parts)), how="diagonal_relaxed")
    origins = Origins([layout.table for layout in layouts], [{} for _ in layouts], notes)
    repeated = ~rows["item_id"].is_first_distinct()
    what = "Catalogue rows that repeat an id, merged (the last value of a field wins)"
    origins.count(rows, repeated, what)
    rows = rows.drop("file", "row")
    if repeated.any():
        rows = rows.group_by("item_id", maintain_order=True).agg(pl.all().drop_nulls().last())
    return rows


def _rows(layout: Layout, wanted: pl.Series, notes: Notes, memory: dict[str, Any]) -> pl.DataFrame:
    for column in {name for names in layout.columns.values() for name in names}:
        layout.table.refuse_long(column)
    family = families(layout)
    table = layout.table = replace(layout.table, frame=inherited(layout, family))
    names = _line_names(layout)
    ids = _ids(layout, names, wanted)
    origins = Origins([table], [layout.columns], notes)
    rows = read_ids(table.frame.select(row=ROW, file=0, item_id=ids), "item_id", origins)
    rows = rows.with_columns(unquoted(rows["item_id"]), **_texts(layout), line_name=names)
    rows = rows.with_columns(read_attributes(layout, rows, origins))
    is_pooled = bool(layout["location"]) or layout["product"] == layout["item_id"]
    if layout["product"] == layout["item_id"]:
        layout["product"] = []
    if layout["product"] or layout["parent"] or layout["variants"]:
        rows = without_parents_on_offer(rows.hstack(family), wanted, memory)
    elif "visible" in rows:
        rows = rows.with_columns(published=pl.all_horizontal(pl.col("^(published|visible)$")))
    if layout["child_row"]:  # another shop window's wording of a product that has its own row
        is_child = table.text(layout["child_row"][0]).is_not_null()
        own = rows["item_id"].filter(~is_child).implode()
        rows = rows.filter(~(is_child & rows["item_id"].is_in(own)))
    origins.count(rows, rows["item_id"].is_null(), "Catalogue rows without an id, skipped")
    rows = rows.drop_nulls("item_id").drop("visible", strict=False)
    return _pooled(rows) if is_pooled else rows


def _line_names(layout: Layout) -> pl.Series:
    """What an order line calls each row's item: its title, and then its options."""
    table = layout.table
    if not layout["title"]:
        return pl.repeat(None, table.frame.height, dtype=pl.String, eager=True)
    title = table.text(layout["title"][0])
    if not (layout["options"] and "options" in layout.platform.columns):
        return name_as_id(title)
    options = pl.concat_str(layout["options"], separator=" / ", ignore_nulls=True)
    name = pl.when(options == "Default Title").then(title)
    # A later row without options only holds one more picture.
    is_first = pl.col(layout["product"] or ROW).is_first_distinct()
    full = name.when(options != "").then(pl.lit(title) + " - " + options).when(is_first).then(title)
    return name_as_id(table.frame.select(full).to_series())


def _ids(layout: Layout, names: pl.Series, wanted: pl.Series) -> pl.Series:
    """Of several id columns, the one that the events or the index use. It may be the title."""
    table, found = layout.table, id_candidates(layout)
    is_wanted = (names.is_in(wanted.implode()) & names.str.contains(r"\D")).fill_null(False)
    if is_wanted.any() and layout.decided("item_id") is None:
        found = found + layout["title"]
    if not found:
        raise table.lacks("the item", "item_id")
    stand_ins = names if layout.platform.names_are_ids else names.set(~is_wanted, None)
    ids = {
        n: names if [n] == layout["title"] else table.text(n).fill_null(stand_ins) for n in found
    }
    best = found[0]
    if len(found) > 1:
        hits = {n: unquoted(restored(ids[n])).unique().is_in(wanted.implode()).sum() for n in found}
        if not (layout.decided("item_id") and (hits[best] or not any(hits.values()))):
            groups = [name for name in layout["product"] if table.text(name).is_duplicated().any()]
            best = max(found, key=lambda n: (hits[n], ids[n].count() > 0, n not in groups))
    table.refuse_long(best, limits.ID_LENGTH)
    layout["item_id"] = [best]
    return ids[best]


def _texts(layout: Layout) -> dict[str, pl.Expr]:
    def cells(column: str) -> pl.Series:
        text = layout.table.text(column)
        for pattern, replacement in layout.platform.rewrite:
            text = text.str.replace_all(pattern, replacement)
        return text

    def sentence(cell: str, is_detail: bool) -> str | None:
        text = clean_text(cell)
        is_kept = text and text.lower() not in MISSING and (not is_detail or has_words(text))
        return text if is_kept else None

    texts = {role: pl.lit(clean(cells(n))) for role in ("title", "author") for n in layout[role]}
    flagged = zip(layout["flags"], layout.platform.last_flags, strict=True)
    main = read_categories(layout, layout["categories"]) + [
        pl.when(pl.lit(cells(n)) == "1").then(pl.lit(name))
        for n, name in flagged
        if name != "unknown"
    ]
    texts["categories"] = pl.coalesce(
        joined(main), *read_categories(layout, layout["spare_categories"])
    )
    columns = [
        mapped(cells(name), lambda cell: sentence(cell, name in layout["details"]))  # noqa: B023
        for name in dict.fromkeys(layout["description"] + layout["details"])
    ]
    if columns:
        paragraphs = map(_paragraph, zip(*(column.to_list() for column in columns), strict=True))
        text = pl.lit(pl.Series(list(paragraphs), dtype=pl.String))
        texts["description"] = pl.when(text.ne_missing(texts.get("title"))).then(text)
    if layout["description"]:
        texts["is_described"] = pl.lit(True)
    if layout["options"] and not layout.platform.name:
        texts["has_options"] = pl.lit(True)
    if layout["price"] or layout["stock"] or matching(layout["item_id"], ["sku", "stockcode"]):
        texts["is_goods"] = pl.lit(True)
    return texts


def _paragraph(texts: tuple[str | None, ...]) -> str | None:
    parts = list(dict.fromkeys(filter(None, texts)))
    sentences = [part if part[-1] in ".!?。" else part + "." for part in parts[:-1]]
    return " ".join(sentences + parts[-1:])[: limits.FIELD_LENGTH] or None


def _pooled(rows: pl.DataFrame) -> pl.DataFrame:
    """Where an id has a row for each warehouse or size, their stock adds up."""
    pools = {"stock": pl.sum("stock"), "in_stock": pl.max("in_stock"), "price": pl.min("price")}
    return rows.with_columns(
        pl.when(pl.col(name).count() > 0).then(pool).over("item_id").alias(name)
        for name, pool in pools.items()
        if name in rows
    )


def _known_rows(rows: pl.DataFrame, known: pl.Series, layout: Layout, notes: Notes) -> pl.DataFrame:
    """A feed of prices or stock brings no new items, as nothing would be known of them."""
    is_known = rows["item_id"].is_in(known.implode())
    origins = Origins([layout.table], [layout.columns], notes)
    if list(layout.columns) == ["item_id"]:
        raise layout.table.lacks("the title", "title")
    if rows.height and not is_known.any():
        place = origins.place(0, rows["row"][0], "item_id")
        raise InputError(
            f"{place}: {rows['item_id'][0][:60]!r} is not a known item, nor is any other of these "
            "rows; a new item needs a title, and --column item_id=NAME names another id column"
        )
    origins.count(rows, ~is_known, "Rows without text for items that are not known, skipped")
    return rows.filter(is_known)
