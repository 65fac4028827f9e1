"""Items' typed attributes: price, stock and the like, and the columns that the user names."""

import re
from functools import partial
from typing import Any

import polars as pl

from r3rec.data.dataset import ATTRIBUTE_TYPES
from r3rec.data.errors import InputError
from r3rec.data.reading.cells import amounts, clean, flag, mapped, numbers
from r3rec.data.reading.layout import ATTRIBUTE, Layout
from r3rec.data.reading.table import Origins, is_missing
from r3rec.data.text import MISSING

_ADDRESS = r"(?i)^((?:https?://|[\w./-]*[./])[^|:]*?(?::\d[^|]*?)?)(?:,\s|,http|\s+http|\||$)"
_TYPES = {
    "number": re.compile(r"[-+]?[$€£]?(0|[1-9][\d ,.]{0,14})([.,]\d+)? ?[€%]?"),
    "flag": re.compile(r"true|false|yes|no", re.IGNORECASE),
    "text": re.compile(".*", re.DOTALL),
}


def read_attributes(layout: Layout, rows: pl.DataFrame, origins: Origins) -> list[pl.Expr]:
    table = layout.table

    def flags(role: str) -> list[pl.Expr]:
        read = partial(flag, no=layout.platform.no if role == "published" else ())
        return [pl.lit(mapped(table.text(name), read, pl.Boolean)) for name in layout[role]]

    def amount(role: str) -> pl.Expr:
        return pl.lit(_amounts(layout, role, rows, origins) if layout[role] else None, pl.Float64)

    found = {r: pl.lit(table.text(layout[r][0])) for r in layout.columns if r.startswith(ATTRIBUTE)}
    if layout["brand"]:
        found["brand"] = pl.lit(table.text(layout["brand"][0]))
    if layout["price"] or layout["sale_price"]:
        sale = amount("sale_price")
        # Nothing would tell the index when a sale with an end is over.
        lasts = [pl.lit(table.text(name).is_null()) for name in layout["sale_end"]]
        found["price"] = pl.coalesce(pl.when(sale > 0, *lasts).then(sale), amount("price"))
    if layout["stock"] or layout["in_stock"]:
        stock = amount("stock")
        trackers = [pl.lit(table.text(name).is_not_null()) for name in layout["tracker"]]
        is_tracked = pl.coalesce(*trackers, *flags("tracked"), True)
        # Magento writes 2 where it also tells the customer.
        waits = [pl.lit(table.text(name) == "2") for name in layout["backorders"]]
        can_wait = pl.any_horizontal(*flags("backorders"), *waits, False).fill_null(False)
        by_count = pl.when(stock.is_not_null()).then((stock > 0) | can_wait)
        words = flags("stock") if layout["stock"] and _has_words(layout) else []
        found["in_stock"] = pl.coalesce(*flags("in_stock"), by_count, *words) | ~is_tracked
        if layout["stock"]:
            found["stock"] = pl.when(is_tracked).then(stock)
    for role in ("published", "visible"):
        if layout[role]:
            found[role] = pl.min_horizontal(flags(role))
    for role in ("url", "image"):
        if layout[role]:
            addresses = (table.text(name).str.extract(_ADDRESS) for name in layout[role])
            found[role] = pl.coalesce(*map(pl.lit, addresses))
    return [values.alias(name) for name, values in found.items()]


def typed_attributes(items: pl.DataFrame, memory: dict[str, Any]) -> pl.DataFrame:
    """The attributes among these columns. One that the user named keeps its first type."""
    columns = {name: items[name] for name in ATTRIBUTE_TYPES if name in items}
    if "brand" in columns:
        columns["brand"] = clean(items.select(pl.when(~is_missing("brand")).then("brand"))["brand"])
    for role in (role for role in items.columns if role.startswith(ATTRIBUTE)):
        name, cells = role.removeprefix(ATTRIBUTE), items[role]
        cells = cells.set(cells.str.to_lowercase().is_in(MISSING).fill_null(False), None)
        values = cells.drop_nulls().unique(maintain_order=True).to_list()
        types = memory.get("attributes", {})
        kind = types.get(name) or _type_of(values)
        memory["attributes"] = types | {name: kind if values else types.get(name)}
        columns[name] = _typed(cells, kind)
        for bad in cells.filter(columns[name].is_null() & (kind != "text")).drop_nulls().head(1):
            raise InputError(
                f"the attribute {name} is a {kind} in this index, and {bad[:60]!r} is not"
            )
    filled = {name: cells for name, cells in columns.items() if cells.count()}
    frame = pl.DataFrame({"item_id": items["item_id"], **filled})
    return (
        frame.filter(pl.any_horizontal(pl.col(filled).is_not_null())) if filled else frame.clear()
    )


def _type_of(values: list[str]) -> str:
    return next(kind for kind, form in _TYPES.items() if all(map(form.fullmatch, values)))


def _typed(cells: pl.Series, kind: str) -> pl.Series:
    if kind == "text":
        return clean(cells)
    return numbers(cells) if kind == "number" else mapped(cells, flag, pl.Boolean)


def _has_words(layout: Layout) -> bool:
    return layout.table.text(layout["stock"][0]).str.contains(r"^\D+$").any()


def _amounts(layout: Layout, role: str, rows: pl.DataFrame, origins: Origins) -> pl.Series:
    column = layout[role][0]
    rows = rows.with_columns(layout.table.text(column).alias(role))
    values = amounts(rows, role, origins)
    unread = rows.filter(values.is_null()).filter(~is_missing(role))
    is_word = mapped(unread[role], lambda c: flag(c) is not None or c == "parent", pl.Boolean)
    origins.count(unread, ~is_word, f"Cells of {column} that are no number, left empty")
    return values
