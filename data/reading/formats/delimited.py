"""Text with a separator between its cells: CSV, TSV and their kin."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import polars as pl

from r3rec.data import limits
from r3rec.data.errors import InputError
from r3rec.data.reading.formats.grids import HEAD_ROWS, read_cells, read_grid
from r3rec.data.reading.formats.records import lines_of
from r3rec.data.reading.names import count_known
from r3rec.data.reading.table import Notes, Table


class _BadQuotes(InputError):
    pass


def read_delimited(text: str, name: str, given: Sequence[str], notes: Notes) -> Table:
    lines = [line[:2_000] for line in islice(lines_of(text), HEAD_ROWS) if line.strip()]
    if sum("::" in line for line in lines) > 0.9 * len(lines) and "::" in lines[0]:
        return read_grid((line.split("::") for line in lines_of(text)), name, given, notes)
    delimiter = _delimiter(lines, given)
    # Quoting cannot be sniffed: the first quote may come a million rows in.
    conventions: list[dict[str, Any]] = [{}, {"escapechar": "\\"}]
    if delimiter in "\t|":
        conventions[1] = {"quoting": csv.QUOTE_NONE}
    data, failures = text.encode(errors="replace"), []
    if (cells := _regular_cells(data, delimiter)) is not None:
        return read_cells(cells, name, given, notes)
    for convention in conventions:
        try:
            return read_grid(_csv_rows(data, name, delimiter, convention), name, given, notes)
        except _BadQuotes as error:
            failures.append(str(error))
    raise InputError(failures[0])


def _delimiter(lines: list[str], given: Sequence[str]) -> str:
    # A header shows the separator best: it has no decimal commas or lists of categories.
    headers = [line for line in lines if count_known(re.split(r"[,;|\t]", line), given) >= 2]
    sample = "\n".join(headers[:1] or lines)
    present = [mark for mark in ",;\t|" if mark in sample] or [" "]
    if len(present) == 1:
        return present[0]
    from clevercsv import Detector  # slow to import

    dialect = Detector().detect(sample, delimiters=present)
    return dialect.delimiter if dialect and dialect.delimiter else present[0]


def _regular_cells(data: bytes, delimiter: str) -> pl.DataFrame | None:
    """Polars is far faster, but reads a short row or a stray quote without a word."""
    mark = re.escape(delimiter)
    cell = rf'(?:"[^"]*+(?:""[^"]*+)*+"|[^"\r\n{mark}]*+)'
    first = re.match(rf"{cell}(?:{mark}{cell})++\r?\n".encode(), data)
    if not first or delimiter == " ":
        return None
    marks = re.sub(rb'"[^"]*"', b"", first[0]).count(delimiter.encode())
    rows = rf"(?:{cell}(?:{mark}{cell}){{{marks}}}+(?:\r?\n|\Z))*+"
    if marks >= limits.COLUMNS or not re.fullmatch(rows.encode(), data):
        return None
    return pl.read_csv(data, has_header=False, separator=delimiter, infer_schema=False)


def _csv_rows(
    data: bytes, name: str, delimiter: str, convention: dict[str, Any]
) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    reader = csv.reader(
        lines, delimiter=delimiter, skipinitialspace=True, strict=True, **convention
    )
    start = 1
    try:
        for row in reader:
            yield row
            start = reader.line_num + 1
    except csv.Error as error:
        reason = "a quote is misplaced or never closed"
        if "limit" in str(error):
            reason = f"a field is over the limit of {limits.FIELD_LENGTH:,} characters, or {reason}"
        raise _BadQuotes(f"{name}, line {start}: {reason}") from None
