"""A table out of rows of cells, as a text file or a sheet holds them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

import polars as pl

from r3rec.data.errors import InputError
from r3rec.data.reading.names import count_known
from r3rec.data.reading.table import ROW, Notes, Table, column_names, trimmed

HEAD_ROWS = 40  # the header is looked for among these
BATCH_CELLS = 50_000
_TOTAL = re.compile(r"(?i)(grand |sub)?totals?:?|sum|summe|gesamt")

Numbered = tuple[int, Sequence[str]]


def read_grid(
    grid: Iterable[Sequence[str]], name: str, given: Sequence[str], notes: Notes
) -> Table:
    rows = enumerate(grid, 1)
    head, start, header, names = _top(rows, name, given, notes)
    frame = _frame(chain(head[start + bool(header) :], rows), names, name, notes)
    return _without_furniture(Table(name, frame, has_header=bool(header)), header, notes)


def read_cells(cells: pl.DataFrame, name: str, given: Sequence[str], notes: Notes) -> Table:
    """As `read_grid`, for rows that all have one width."""
    rows = ([cell or "" for cell in row] for row in cells.iter_rows())
    head, start, header, names = _top(enumerate(rows, 1), name, given, notes)
    frame = trimmed(cells.rename(dict(zip(cells.columns, names, strict=True))))
    frame = frame.with_row_index(ROW, 1)[head[start][0] - (not header) :]
    return _without_furniture(Table(name, frame, has_header=bool(header)), header, notes)


def _top(
    rows: Iterator[Numbered], name: str, given: Sequence[str], notes: Notes
) -> tuple[list[Numbered], int, Sequence[str], list[str]]:
    """The first rows, which of them begins the table, its header if any, and the columns' names."""
    head = list(islice((row for row in rows if _filled(row[1])), HEAD_ROWS))
    if not head:
        raise InputError(f"{name}: the file is empty")
    start, has_header = _find_start(head, given)
    notes.count("Lines above the table, skipped", start, f"{name}, row {head[0][0]}")
    first = head[start][1]
    names = column_names(first if has_header else [""] * len(first), name)
    return head, start, first if has_header else (), names


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _find_start(head: list[Numbered], given: Sequence[str]) -> tuple[int, bool]:
    """Which row begins the table, and whether it is a header."""
    known = [count_known(cells, given) for _, cells in head]
    width = Counter(len(cells) for _, cells in head).most_common(1)[0][0]
    wide = (n for n, (_, cells) in enumerate(head) if len(cells) >= width and _filled(cells) > 1)
    start = next(wide, 0)
    if max(known) >= 2:
        return known.index(max(known)), True
    cells = head[start][1]
    return start, count_known(cells[:1], given) > 0 or not re.search(r"\d", "".join(cells[:4]))


def _frame(rows: Iterator[Numbered], names: list[str], source: str, notes: Notes) -> pl.DataFrame:
    width = len(names)
    parts = [pl.DataFrame(schema=dict.fromkeys(names, pl.String) | {ROW: pl.UInt32})]
    short: list[int] = []
    while batch := list(islice(rows, BATCH_CELLS // width)):
        if any(len(cells) != width for _, cells in batch):
            short += [n for n, cells in batch if len(cells) < width and _filled(cells) > 1]
            batch = [(n, _fitted(cells, width, source, n)) for n, cells in batch if _filled(cells)]
        if batch:
            numbers, grid = zip(*batch, strict=True)
            cells = zip(names, zip(*grid, strict=True), strict=True)
            columns = [pl.Series(name, column, pl.String) for name, column in cells]
            parts.append(pl.DataFrame([*columns, pl.Series(ROW, numbers, pl.UInt32)]))
    if short:
        notes.count(
            "Short rows, read with empty last cells", len(short), f"{source}, row {short[0]}"
        )
    return trimmed(pl.concat(parts, rechunk=True))


def _fitted(cells: Sequence[str], width: int, source: str, row: int) -> Sequence[str]:
    if _filled(cells[width:]):
        raise InputError(
            f"{source}, row {row}, column {width + 1}: {len(cells)} fields where the table has "
            f"{width} columns; put quotes around a value that holds the separator"
        )
    return [*cells[:width], *[""] * (width - len(cells))]


def _without_furniture(table: Table, header: Sequence[str], notes: Notes) -> Table:
    """Without empty rows, the headers of files that were joined, and a last row of totals."""
    cells = table.frame.drop(ROW)
    furniture = pl.repeat(False, cells.height, eager=True)
    if header:
        same = [
            column.eq_missing(name.strip(" \ufeff") or None)
            for column, name in zip(cells, header, strict=True)
        ]
        furniture = pl.select(pl.all_horizontal(same)).to_series()
    empty = cells.select(pl.all_horizontal(pl.all().is_null())).to_series()
    for last in (~empty).arg_true().tail(1):
        values = [value for value in cells.row(last) if value]
        if values == ["```"] or (_TOTAL.fullmatch(values[0]) and _are_numbers(values[1:])):
            furniture[last] = True
    for row in table.frame[ROW].filter(furniture).head(1):
        notes.count("Repeated headers and totals, skipped", int(furniture.sum()), table.place(row))
    dropped = furniture | empty
    return replace(table, frame=table.frame.filter(~dropped)) if dropped.any() else table


def _are_numbers(values: list[str]) -> bool:
    return not any(re.search(r"[^\W\d]", value) for value in values)
