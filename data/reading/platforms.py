"""The platforms whose exports are known, and how to tell one from its header."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files

from r3rec.data.reading.names import squeezed
from r3rec.data.reading.table import Table


@dataclass(frozen=True)
class Platform:
    name: str = ""
    # All columns of one list tell the platform. `name=pattern` also tests the first cell.
    marks: Sequence[Sequence[str]] = ()
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    order_fields: Sequence[str] = ()  # roles that an order may state on its first line only
    zero_is_guest: bool = False
    zero_is_refund: bool = False  # quantities are net of refunds
    names_are_ids: bool = False  # a product needs no id, and orders then go by its name
    separators: str = ""  # between categories
    word_lists: str | None = None  # how the name ends of a column with spaces between its entries
    no: Sequence[str] = ()  # further values that mean "not published"
    rewrite: Sequence[Sequence[str]] = ()  # patterns in text, each with its replacement
    last_flags: Sequence[str] = ()  # the categories that the last columns mark with a 1


_PROFILES = tomllib.loads(files(__package__).joinpath("platforms.toml").read_text("utf-8"))
PLATFORMS = {kind: [Platform(**one) for one in profiles] for kind, profiles in _PROFILES.items()}


def platform_of(table: Table, kind: str) -> Platform | None:
    columns = {squeezed(name): name for name in table.columns}

    def has(mark: str) -> bool:
        name, _, pattern = mark.partition("=")
        column = columns.get(squeezed(name))
        if column is None or not pattern:
            return column is not None
        return any(re.match(pattern, cell, re.IGNORECASE) for cell in table.sample(column)[:1])

    return next((p for p in PLATFORMS[kind] if any(all(map(has, m)) for m in p.marks)), None)
