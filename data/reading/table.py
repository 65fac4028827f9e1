"""Tables of text that remember where each row came from, for errors and counts."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from r3rec.data import limits
from r3rec.data.errors import InputError
from r3rec.data.text import MISSING

ROW = "\0row"  # no cleaned column name can collide with this


@dataclass(frozen=True)
class Table:
    """One file, sheet or frame. A cell is trimmed text, a list of texts, or null."""

    name: str
    frame: pl.DataFrame
    unit: str = "row"
    is_file: bool = True
    has_header: bool = True

    @property
    def columns(self) -> list[str]:
        return [name for name in self.frame.columns if name != ROW]

    def text(self, column: str) -> pl.Series:
        """A column as plain text, a list's entries joined."""
        cells = self.frame[column]
        return cells.list.join(" ").replace("", None) if cells.dtype == pl.List else cells

    def sample(self, column: str) -> list[str]:
        cells = self.text(column).drop_nulls()
        return cells.gather_every(len(cells) // 200 + 1).to_list()

    def mostly(self, column: str, test: Callable[[str], object], share: float = 0.7) -> bool:
        cells = self.sample(column)
        return sum(bool(test(cell)) for cell in cells) > share * len(cells)

    def place(self, row: int) -> str:
        return f"{self.name}, {self.unit} {row}"

    def lacks(self, what: str, role: str) -> InputError:
        found = ", ".join(self.columns[:30])[:400]
        return InputError(
            f"{self.name}: no column for {what} ({role}) among: {found}; "
            f"name it with --column {role}=NAME"
        )

    def refuse_long(self, column: str, limit: int = limits.FIELD_LENGTH) -> None:
        cells = self.frame[column]
        if cells.dtype == pl.List:
            lengths = cells.list.eval(pl.element().str.len_chars()).list.max()
        else:
            lengths = cells.str.len_chars()
        if (lengths > limit).any():
            place = self.place(self.frame[ROW].filter(lengths > limit)[0])
            raise InputError(
                f"{place}, column {column}: longer than the limit of {limit:,} characters"
            )


class Notes:
    """How the input was read, and a count of all that was merged, skipped or patched."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._layouts: dict[tuple[str, str], list[str]] = {}
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}
        self._warnings: dict[str, None] = {}

    def say(self, line: str) -> None:
        self._lines.append(line)

    def warn(self, line: str) -> None:
        self._warnings[f"warning: {line}"] = None

    def layout(
        self, kind: str, table: Table, platform: str, roles: Mapping[str, list[str]]
    ) -> None:
        """Record which columns of a table filled which role."""
        prefix = "" if table.has_header else "column "
        shown = {"item_id": roles.get("name", [])} | dict(roles)
        parts = [f"{r} = {prefix}{' + '.join(names)}" for r, names in shown.items() if r != "name"]
        line = ", ".join(parts) if table.has_header else f"no header, so {', '.join(parts)}"
        if unused := [name for name in table.columns if all(name not in c for c in roles.values())]:
            more = f" and {len(unused) - 30} more" if unused[30:] else ""
            line += f"; unused: {', '.join(unused[:30])}{more} (see --column and --attribute)"
        line = f"{platform} export, {line}" if platform else line
        self._layouts.setdefault((kind.capitalize(), line), []).append(table.name)

    def count_ids(self, what: str, items: pl.DataFrame, which: pl.Series) -> None:
        ids = items["item_id"].filter(which)
        self.count(what, len(ids), repr(ids[0]) if len(ids) else "")

    def count(self, what: str, number: int, first: str) -> None:
        if number:
            self._counts[what] += number
            self._first.setdefault(what, first)

    def lines(self) -> list[str]:
        layouts = [
            f"{kind} from {names[0]}{f' and {len(names) - 1} more' if names[1:] else ''}: {line}"
            for (kind, line), names in self._layouts.items()
        ]
        counts = [f"{what}: {n:,} (first: {self._first[what]})" for what, n in self._counts.items()]
        return layouts + self._lines + counts + list(self._warnings)


@dataclass(frozen=True)
class Origins:
    """Traces a row of stacked tables, by its `file` and `row` columns, back to its source."""

    tables: list[Table]
    columns: list[dict[str, list[str]]]  # for each table, the columns that fill each role
    notes: Notes

    def place(self, file: int, row: int, role: str) -> str:
        return f"{self.tables[file].place(row)}, column {self.columns[file].get(role, [role])[0]}"

    def refuse(self, rows: pl.DataFrame, bad: pl.Expr | pl.Series, role: str, reason: str) -> None:
        """Raise an error that names the first bad cell, if there is one."""
        mask = _mask(rows, bad)
        if mask.any():
            row = rows.row(mask.arg_true()[0], named=True)
            place = self.place(row["file"], row["row"], role)
            raise InputError(f"{place}: {str(row[role])[:60]!r} {reason}")

    def count(self, rows: pl.DataFrame, which: pl.Expr | pl.Series, what: str) -> None:
        mask = _mask(rows, which)
        if mask.any():
            row = rows.row(mask.arg_true()[0], named=True)
            self.notes.count(what, int(mask.sum()), self.tables[row["file"]].place(row["row"]))


def _mask(rows: pl.DataFrame, which: pl.Expr | pl.Series) -> pl.Series:
    return which if isinstance(which, pl.Series) else rows.select_seq(which).to_series()


def is_missing(column: str) -> pl.Expr:
    """Whether a cell holds one of the words that exports write for "no value"."""
    return pl.col(column).str.to_lowercase().is_in(MISSING)


def trimmed(frame: pl.DataFrame) -> pl.DataFrame:
    """Text cells without the space around them, and null where nothing is left."""
    text = pl.col(pl.String).str.strip_chars(" \t\r\n\0\xa0\u3000\u200b\ufeff")
    return frame.with_columns_seq(pl.when(text != "").then(text).name.keep())


def column_names(cells: Iterable[object], source: str) -> list[str]:
    """Printable, distinct names. A nameless column is known by its number."""
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        if number > limits.COLUMNS:
            raise InputError(f"{source}: more than the limit of {limits.COLUMNS:,} columns")
        words = " ".join(str(cell)[:200].split())
        # Polars would take "*" and "^x$" for patterns.
        name = "".join(filter(str.isprintable, words)).lstrip("^*") or str(number)
        while name in names:
            name = f"{name} (column {number})"
        names[name] = None
    return list(names)
