"""The tables that paths, frames and records hold. A file's content tells its format."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from r3rec.data.errors import InputError
from r3rec.data.reading.formats.decoding import UnclearEncoding, decode
from r3rec.data.reading.formats.delimited import read_delimited
from r3rec.data.reading.formats.files import (
    files_in,
    read_bytes,
    shown,
    too_compressed,
    unpacked_limit,
)
from r3rec.data.reading.formats.frames import from_pandas, from_polars, from_records
from r3rec.data.reading.formats.grids import read_cells
from r3rec.data.reading.formats.records import Record, is_json, json_records
from r3rec.data.reading.table import Notes, Table

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class Sources:
    def __init__(
        self,
        encoding: str | None,
        earlier_encodings: dict[str, str],
        names: Sequence[str],
        notes: Notes,
        suits: Callable[[Table], bool],
    ) -> None:
        """`names` help to find a header, and `suits` picks among the sheets of a workbook."""
        self._encoding, self._names, self._notes, self._suits = encoding, names, notes, suits
        self._earlier = earlier_encodings

    def tables(self, source: Any, label: str) -> list[Table]:
        if source is None:
            return []
        if isinstance(source, str | PathLike):
            return self._path_tables(source, label)
        if isinstance(source, Mapping):
            source = [source]
        if isinstance(source, Iterator):
            source = list(source)
        if not isinstance(source, Sequence) or isinstance(source, bytes):
            return [_frame_table(source, f"the {label} frame")]
        if source and all(isinstance(row, Mapping) for row in source):
            name = f"the {label} given"
            return [Table(name, from_records(enumerate(source, 1), name), is_file=False)]
        parts = (self.tables(part, f"{label}[{n}]") for n, part in enumerate(source))
        return [table for part in parts for table in part]

    def _path_tables(self, path: str | PathLike[str], label: str) -> list[Table]:
        if path == "":
            raise InputError(f"the path of the {label} is empty")
        files, others = files_in(Path(path).expanduser())
        if others:
            self._notes.count("Folder entries that are not tables", len(others), shown(others[0]))
        return [table for file in files for table in self._file_tables(file)]

    def _file_tables(self, path: Path) -> list[Table]:
        name, data = shown(path), read_bytes(path)
        if data.startswith(b"PAR1"):
            return [_parquet_table(data, name)]
        if data.startswith(_WORKBOOKS):
            return self._sheets(data, name)
        text = self._text(data, name)
        del data
        if is_json(text):
            return [Table(name, from_records(_good_records(text, name), name), unit="line")]
        if not text or text.isspace():
            raise InputError(f"{name}: the file is empty")
        return [read_delimited(text, name, self._names, self._notes)]

    def _text(self, data: bytes, name: str) -> str:
        try:
            text, encoding = decode(data, name, self._encoding, self._earlier)
        except UnclearEncoding as error:
            raise InputError(f"{error}, or give --encoding {error.likely}") from None
        if not (self._encoding or encoding.startswith("utf")):
            self._notes.count(f"Files read as {encoding}", 1, name)
        return text

    def _sheets(self, data: bytes, name: str) -> list[Table]:
        from r3rec.data.reading.formats.workbooks import sheet_cells

        sheets = [
            read_cells(cells, f"{name}, sheet {title!r}", self._names, self._notes)
            for title, cells in sheet_cells(data, name)
            if cells.height
        ]
        if not sheets:
            raise InputError(f"{name}: the workbook is empty")
        used = [sheet for sheet in sheets if self._suits(sheet)] or sheets[:1]
        for sheet in sheets:
            unused = all(sheet is not other for other in used)
            self._notes.count("Sheets with other columns, skipped", unused, sheet.name)
        return used


def _frame_table(frame: Any, name: str) -> Table:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return Table(name, from_polars(frame.lazy().collect(), name), is_file=False)
    if hasattr(frame, "columns") and hasattr(frame, "reset_index"):
        return Table(name, from_pandas(frame, name), is_file=False)
    raise InputError(
        f"expected a path, a pandas or Polars frame or a list of dicts, not {type(frame).__name__}"
    )


def _parquet_table(data: bytes, name: str) -> Table:
    limit = unpacked_limit(data)
    try:
        scan = pl.scan_parquet(io.BytesIO(data))
        if scan.select(pl.len()).collect().item() * len(scan.collect_schema()) * 4 > limit:
            raise too_compressed(name)
        frame = scan.collect()
    except pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError:
        raise InputError(f"{name}: the Parquet file is damaged or cut short") from None
    texts = (cells.str.len_bytes().cast(pl.Int64) for cells in frame if cells.dtype == pl.String)
    if sum(lengths.sum() for lengths in texts) > limit:  # a text is stored once, however often used
        raise too_compressed(name)
    return Table(name, from_polars(frame, name))


def _good_records(text: str, name: str) -> Iterator[tuple[int, Record]]:
    for line, record in json_records(text, name):
        if isinstance(record, InputError):
            raise record
        lists = [v for v in record.values() if type(v) is list] if len(record) == 1 else []
        if lists and all(isinstance(row, dict) for row in lists[0]):  # as in {"events": [...]}
            yield from ((line, row) for row in lists[0])
        else:
            yield line, record
