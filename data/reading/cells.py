"""Columns of text, read as words, numbers and flags."""

import re
from collections.abc import Callable, Sequence
from math import inf, nan
from typing import Any

import polars as pl

from r3rec.data.reading.table import Origins
from r3rec.data.text import clean_text

NO_VALUE = ("NULL", "\\N", "#N/A", "NaN", "nan", "(not set)")  # "None" and "Null" can be titles
_NOT_WORDS = re.compile(r"(?i)(https?://|www\.)\S*|\S+@\S+|[!-~]*\d[!-~]*|\b(true|false|yes|no)\b")
# A number with a currency or a unit beside it, or the lower end of a range.
_AMOUNT = (
    r"^[^\d#]{0,6}?([.,]?\d(?:[\d.,'’\s]*\d)?)(?:\D{0,30}|\s*\D{0,4}[-–]\D{0,5}[\d.,]+\D{0,4})$"
)
_NEGATIVE = r"^[^\d(]{0,4}[-−–(]|^[\d.,\s]*\d-$"
_DECIMAL_COMMA = r",(\d\d?|\d{4,})$|(^0?|\d{4}|\.\d{3}),\d+$|\.\d{3}\."
_DECIMAL_POINT = r"\.(\d\d?|\d{4,})$|(^0?|\d{4}|,\d{3})\.\d+$|,\d{3},"
_YES = """1 true t yes y ja oui wahr vrai active published publish enabled visible live online
    instock available backorder onbackorder preorder lowstock limitedavailability continue notify
    catalog search catalogsearch"""
_NO = """0 false f no n nein non falsch faux inactive unpublished disabled hidden draft archived
    private pending trash deleted unlisted offline discontinued outofstock soldout unavailable
    notavailable notinstock notstocked deny notvisibleindividually"""
_FLAGS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)


def mapped(cells: pl.Series, read: Callable[[str], Any], dtype: Any = pl.String) -> pl.Series:
    """A function over a column, called once for each distinct value."""
    distinct = cells.drop_nulls().unique()
    if distinct.is_empty():
        return pl.Series(cells.name, dtype=dtype).extend_constant(None, len(cells))
    values = pl.Series([read(cell) for cell in distinct.to_list()], dtype=dtype)
    return cells.replace_strict(distinct, values, default=None, return_dtype=dtype)


def clean(cells: pl.Series) -> pl.Series:
    return mapped(cells, lambda cell: None if cell in NO_VALUE else clean_text(cell) or None)


def has_words(text: str) -> bool:
    """Whether anything but numbers, codes, addresses and flags is in a text."""
    return bool(re.search(r"[^\W\d_]{2}|[\u0900-\u0eff]{2}", _NOT_WORDS.sub("", text[:200])))


def flag(cell: str, no: Sequence[str] = ()) -> bool | None:
    word = re.sub(r"^https?://schema.org/|[\s_,']|(?<=\w)-|\.0+$", "", cell.lower())
    return False if word in no else _FLAGS.get(word)


def amounts(rows: pl.DataFrame, role: str, origins: Origins) -> pl.Series:
    """A role's numbers. Among whole numbers alone, a typed 1.200 could be either of two."""
    cells, values = rows[role], numbers(rows[role])
    if not cells.count() or not all(t.is_file and t.unit == "row" for t in origins.tables):
        return values
    distinct = cells.filter(values.is_not_null()).unique()
    is_open = distinct.str.contains(r"^\D*[1-9]\d{0,2}\.\d{3}\D*$")
    others = distinct.filter(~is_open)
    if is_open.any() and len(others) and not others.str.contains(r"[.,]\d").any():
        reason = "may have a decimal point or a thousands mark; write it like 1200 or 1.2000"
        origins.refuse(rows, cells.is_in(distinct.filter(is_open).implode()), role, reason)
    return values


def numbers(cells: pl.Series) -> pl.Series:
    """Null where a cell is no number. The other cells tell what the mark in 1,234 or 1.234 is."""
    bare = cells.cast(pl.Float64, strict=False)
    if bare.count() == cells.count() and bare.is_finite().all():
        return bare
    distinct = cells.drop_nulls().unique()
    texts = distinct.str.normalize("NFKC")
    digits = texts.str.extract(_AMOUNT).str.replace_all(r"['’\s]", "")
    comma, point = digits.str.contains(_DECIMAL_COMMA), digits.str.contains(_DECIMAL_POINT)
    by_comma = digits.str.replace_all(".", "", literal=True).str.replace(",", ".")
    is_by_comma = comma | (comma.any() and not point.any())
    size = by_comma.zip_with(is_by_comma, digits.str.replace_all(",", ""))
    size = size.cast(pl.Float64, strict=False)
    values = (-size).zip_with(texts.str.contains(_NEGATIVE), size)
    values = values.fill_null(texts.cast(pl.Float64, strict=False).replace([-inf, inf, nan], None))
    return cells.replace_strict(distinct, values, default=None, return_dtype=pl.Float64)
