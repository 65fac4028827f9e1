"""Columns of categories, split and spelled as the whole column shows.

An item's categories are one text here, with `|` between them, which no cleaned name holds.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import polars as pl

from r3rec.data.reading.cells import mapped
from r3rec.data.reading.layout import Layout
from r3rec.data.reading.names import plain
from r3rec.data.text import clean_categories


def read_categories(layout: Layout, columns: list[str]) -> list[pl.Expr]:
    return [pl.lit(_read_column(layout, column)) for column in columns]


def joined(parts: list[pl.Expr]) -> pl.Expr:
    return pl.concat_str(*parts, pl.lit(None), separator="|", ignore_nulls=True).replace("", None)


def in_one_spelling(cells: pl.Series) -> pl.Series:
    """Lists in which `DRAMA` and `Drama.` are `Drama`, or whichever is the most frequent."""
    uses = Counter(name for cell in cells.drop_nulls() for name in cell.split("|"))
    usual: dict[str, str] = {}
    spelling = {
        name: usual.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        for name, _ in uses.most_common()
    }
    names = mapped(
        cells, lambda cell: "|".join(dict.fromkeys(map(spelling.__getitem__, cell.split("|"))))
    )
    return names.fill_null("").str.extract_all(r"[^|]+")


def _read_column(layout: Layout, column: str) -> pl.Series:
    cells, platform = layout.table.frame[column], layout.platform
    if cells.dtype == pl.List:
        lists = (clean_categories(cell or []) for cell in cells.to_list())
        return pl.Series(["|".join(names) or None for names in lists], dtype=pl.String)
    found = {cell: clean_categories(cell) for cell in cells.drop_nulls().unique()}
    known = (
        layout.separators.get(column, "") + platform.separators + "," * (plain(column) == "tags")
    )
    if platform.word_lists and column.endswith(platform.word_lists):
        known += "," if cells.str.contains(",").any() else " "
    is_open = not (platform.separators or cells.str.contains(r"""\||^\[|^['"]""").any())
    separators = ""
    for mark in ";,/ ":
        if mark in known or (is_open and mark != " " and _separates(mark, found.values())):
            separators += mark
            split = _split_escaped if platform.separators else _split
            found = {
                c: [p for name in names for p in split(name, mark)] for c, names in found.items()
            }
    if separators:
        layout.separators[column] = separators
    return mapped(cells, lambda cell: "|".join(clean_categories("|".join(found[cell]))) or None)


def _split_escaped(name: str, separator: str) -> list[str]:
    pieces = re.split(rf"(?<!\\){separator}", name)
    return [piece.replace("\\" + separator, separator) for piece in pieces]


def _split(name: str, separator: str) -> list[str]:
    # "Coffee, Tea & Cocoa" is one name.
    is_one = separator == "," and re.fullmatch(r"\w+(, \w+)+,? (&|and) \w+", name)
    return [name] if is_one else name.split(separator)


def _separates(separator: str, lists: Iterable[list[str]]) -> bool:
    """Whether the pieces on either side of a separator also turn up in other company."""
    names = {name for names in lists for name in names}
    pieces = {name: {piece.strip() for piece in _split(name, separator)} for name in names}
    uses = Counter(piece for found in pieces.values() for piece in found)
    split = {name: found for name, found in pieces.items() if len(found) > 1}
    # No one category has a name of over 80 characters.
    shared = [len(name) > 80 or any(uses[p] > 1 for p in found) for name, found in split.items()]
    return bool(shared) and (separator == ";" or sum(shared) > len(shared) / 2)
