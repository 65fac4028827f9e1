"""Catalogue tables, merged into one entry for each item."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import repeat

import polars as pl

from r3rec.data import limits
from r3rec.data.reading.categories import category_lists
from r3rec.data.reading.ids import read_ids
from r3rec.data.reading.item_columns import ItemColumns, has_words, item_columns
from r3rec.data.reading.names import matching
from r3rec.data.reading.options import ReadOptions
from r3rec.data.reading.table import MISSING, ROW, Notes, Origins, Table
from r3rec.data.text import clean_text

TITLE_FROM_TEXT = 100  # characters
_NO_TITLE = ("NULL", "\\N", "#N/A", "NaN", "nan")  # "None" and "Null" can be titles


@dataclass(frozen=True)
class ItemText:
    title: str
    categories: list[str]
    description: str
    is_described: bool = False  # by a description column, and not only by other text
    named_by: str | None = None

    def over(self, earlier: "ItemText") -> "ItemText":
        """This entry, with what it leaves empty taken from an earlier one."""
        return ItemText(
            self.title or earlier.title,
            self.categories or earlier.categories,
            self.description or earlier.description,
            self.is_described or earlier.is_described,
        )

    def stand_in_title(self) -> str:
        text = self.description or ", ".join(self.categories)
        if len(text) <= TITLE_FROM_TEXT:
            return text
        return text[:TITLE_FROM_TEXT].rsplit(" ", 1)[0] + "…"


def read_catalogue(
    tables: list[Table], options: ReadOptions, wanted: pl.Series, notes: Notes, is_build: bool
) -> dict[str, ItemText]:
    layouts = [item_columns(table, options, wanted) for table in tables]
    is_update = not is_build and any(layout.categories for layout in layouts)
    if tables and not is_update and not any(own.title or own.description for own in layouts):
        raise tables[0].lacks("the title", "title")
    entries: dict[str, ItemText] = {}
    for table, layout in zip(tables, layouts, strict=True):
        notes.layout("Items", table, layout.as_told())
        for id, row, entry in _entries(_with_variants_filled(table, layout), layout, notes):
            if id in entries:
                what = "Catalogue rows that repeat an id, merged (the last value of a field wins)"
                notes.count(what, 1, table.place(row))
            entries[id] = entry.over(entries[id]) if id in entries else entry
    return entries


def _entries(
    table: Table, layout: ItemColumns, notes: Notes
) -> Iterator[tuple[str, int, ItemText]]:
    table.refuse_long(layout.item_id, limits.ID_LENGTH)
    for column in [*layout.title, *layout.categories, *layout.description, *layout.other_text]:
        table.refuse_long(column)
    origins = Origins([table], [{"item_id": layout.item_id}], notes)
    rows = table.frame.select(file=0, row=ROW, item_id=table.text(layout.item_id))
    origins.count(rows, pl.col("item_id").is_null(), "Catalogue rows without an id, skipped")
    rows = read_ids(rows, "item_id", origins)
    titles = table.text(layout.title[0]) if layout.title else repeat(None)
    fields = zip(titles, _categories(table, layout), _descriptions(table, layout), strict=False)
    for (_, row, id), (title, categories, text) in zip(rows.iter_rows(), fields, strict=False):
        if id is not None:
            title = "" if title is None or title in _NO_TITLE else clean_text(title)
            description = "" if text == title else text
            yield id, row, ItemText(title, categories, description, bool(layout.description))


def _categories(table: Table, layout: ItemColumns) -> Iterator[list[str]]:
    main = [category_lists(table.frame[column]) for column in layout.categories]
    if layout.flags:
        flags = (pl.when(pl.col(c) == "1").then(pl.lit(name)) for c, name in layout.flags.items())
        main.append(
            category_lists(table.frame.select(pl.concat_list(flags).list.drop_nulls()).to_series())
        )
    spare = [category_lists(table.frame[column]) for column in layout.spare_categories]
    while True:
        names = [name for lists in main for name in next(lists, [])]
        stand_ins = [next(lists, []) for lists in spare]
        yield list(dict.fromkeys(names)) or next(filter(None, stand_ins), [])


def _descriptions(table: Table, layout: ItemColumns) -> Iterator[str]:
    def cleaned(column: str) -> Iterator[str]:
        cells = table.text(column).to_list()
        texts = {cell: clean_text(cell or "") for cell in set(cells)}
        wanted = has_words if column in layout.other_text else bool
        kept = {
            c: text for c, text in texts.items() if wanted(text) and text.lower() not in MISSING
        }
        return (kept.get(cell, "") for cell in cells)

    columns = [cleaned(column) for column in layout.description + layout.other_text]
    while True:
        parts = list(dict.fromkeys(filter(None, [next(texts, "") for texts in columns])))
        sentences = [part if part[-1] in ".!?。" else part + "." for part in parts[:-1]]
        yield " ".join(sentences + parts[-1:])[: limits.FIELD_LENGTH]


def _with_variants_filled(table: Table, layout: ItemColumns) -> Table:
    """Shopify writes a product's text on the row of its first variant only."""
    handles = matching(table.columns, ["handle"])
    if not handles or table.frame[handles[0]].has_nulls():
        return table
    text = {
        name for role, columns in layout.as_told().items() if role != "item_id" for name in columns
    }
    filled = table.frame.with_columns(pl.col(name).forward_fill().over(handles[0]) for name in text)
    return replace(table, frame=filled)
