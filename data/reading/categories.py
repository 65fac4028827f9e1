"""A column of categories, split and spelled as the whole column shows."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator

import polars as pl

from r3rec.data.text import clean_categories


def category_lists(cells: pl.Series) -> Iterator[list[str]]:
    """A column's categories. Commas and semicolons separate where the column shows that they do."""
    if cells.dtype == pl.List:
        return (clean_categories(cell or []) for cell in cells.to_list())
    lists = {cell: clean_categories(cell) for cell in cells.drop_nulls().unique()}
    is_marked = cells.str.contains(r"""\||^\[|^['"]""").any()
    separators = (
        [" "] if cells.name.endswith(":token_seq") and not cells.str.contains(",").any() else []
    )
    if not is_marked:
        for separator in separators or [s for s in ";,/" if _separates(s, lists.values())]:
            for cell, names in lists.items():
                lists[cell] = clean_categories([p for n in names for p in _split(n, separator)])
    return (lists.get(cell, []) for cell in cells)


def in_one_spelling(lists: list[list[str]]) -> Iterator[list[str]]:
    """`DRAMA` and `Drama.` become `Drama`, or whichever is the most frequent."""
    usual: dict[str, str] = {}
    spelling = {
        name: usual.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        for name, _ in Counter(name for names in lists for name in names).most_common()
    }
    return (list(dict.fromkeys(spelling[name] for name in names)) for names in lists)


def _split(name: str, separator: str) -> list[str]:
    # "Coffee, Tea & Cocoa" is one name.
    is_one = separator == "," and re.fullmatch(r"\w+(, \w+)+,? (&|and) \w+", name)
    return [name] if is_one else name.split(separator)


def _separates(separator: str, lists: Iterable[list[str]]) -> bool:
    """Whether the pieces on either side of a separator also turn up in other company."""
    names = {name for names in lists for name in names}
    pieces = {name: {piece.strip() for piece in _split(name, separator)} for name in names}
    uses = Counter(piece for found in pieces.values() for piece in found)
    shared = [
        any(uses[piece] > 1 for piece in found) for found in pieces.values() if len(found) > 1
    ]
    return bool(shared) and (separator == ";" or sum(shared) > len(shared) / 2)
