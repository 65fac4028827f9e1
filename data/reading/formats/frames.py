"""A table out of typed data: a data frame, or records such as JSON objects."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from r3rec.data.errors import InputError
from r3rec.data.reading.names import is_known, matching, plain
from r3rec.data.reading.table import ROW, column_names, trimmed

BATCH_RECORDS = 5_000
Cell = str | list[str] | None


def from_polars(frame: pl.DataFrame, source: str) -> pl.DataFrame:
    return _numbered([_typed_column(column) for column in frame], source)


def from_pandas(frame: Any, source: str) -> pl.DataFrame:
    named = [name for name in frame.index.names if name and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    return _numbered([_pandas_column(str(name), cells) for name, cells in frame.items()], source)


def from_records(records: Iterable[tuple[int, Mapping[str, Any]]], source: str) -> pl.DataFrame:
    records = iter(records)
    pieces: list[dict[Any, pl.Series]] = []
    keys: dict[Any, None] = {}
    while batch := [(n, _flat(record)) for n, record in islice(records, BATCH_RECORDS)]:
        found = dict.fromkeys(key for _, record in batch for key in record)
        keys |= found
        column_names(keys, source)  # refuses too many before they are built
        piece = {key: _column([record.get(key) for _, record in batch]) for key in found}
        pieces.append(piece | {ROW: pl.Series([n for n, _ in batch], dtype=pl.UInt32)})
    if not keys:
        return pl.DataFrame(schema={ROW: pl.UInt32})
    columns: dict[str, pl.Series] = {}
    for name, key in zip(column_names(keys, source), keys, strict=True):
        _add_column(columns, name, _joined(pieces, key))
    return trimmed(pl.DataFrame(columns | {ROW: _joined(pieces, ROW)}))


def _add_column(columns: dict[str, pl.Series], name: str, cells: pl.Series) -> None:
    """Where some records say userId and the others user_id, that is one column."""
    for twin in matching(columns, [plain(name)]) if is_known(name) else ():
        earlier = columns[twin]
        if earlier.dtype == cells.dtype and (earlier.is_null() | cells.is_null()).all():
            columns[twin] = earlier.zip_with(earlier.is_not_null(), cells)
            return
    columns[name] = cells


def _numbered(columns: list[pl.Series], source: str) -> pl.DataFrame:
    if not columns:
        raise InputError(f"{source}: it has no columns")
    names = column_names((column.name for column in columns), source)
    return trimmed(pl.DataFrame(dict(zip(names, columns, strict=True)))).with_row_index(ROW, 1)


def _joined(pieces: list[dict[Any, pl.Series]], key: Any) -> pl.Series:
    parts = [
        piece[key] if key in piece else pl.Series([None] * len(piece[ROW]), dtype=pl.String)
        for piece in pieces
    ]
    if any(part.dtype == pl.List for part in parts):
        parts = [part.cast(pl.List(pl.String)) for part in parts]
    return pl.concat(parts, rechunk=True)


def _typed_column(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration):
        return _column(cells.to_list()).alias(cells.name)
    return (cells.fill_nan(None) if cells.dtype.is_float() else cells).cast(pl.String)


def _pandas_column(name: str, cells: Any) -> pl.Series:
    # Column by column, since Polars' own conversion refuses mixed types and needs pyarrow.
    if cells.dtype.kind == "M":
        return _typed_column(pl.Series(name, cells.to_numpy("datetime64[us]")))
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf":
        return _typed_column(pl.Series(name, cells.to_numpy()))
    return _column(cells.astype(object).where(cells.notna(), None).tolist()).alias(name)


def _flat(record: Mapping[str, Any]) -> Mapping[str, Any]:
    """{"user": {"id": 1}} has the column user.id. Unknown inner fields are left alone."""
    if dict not in map(type, record.values()):
        return record
    flat = dict(record)
    for outer, value in record.items():
        for key, inner in value.items() if isinstance(value, dict) else ():
            if is_known(f"{outer}.{key}"):
                flat[f"{outer}.{key}"] = inner
            elif plain(str(outer)) in ("properties", "data") and is_known(str(key)):
                flat.setdefault(key, inner)
    return flat


def _column(values: list[Any]) -> pl.Series:
    cells = [value if type(value) is str and value.isascii() else _cell(value) for value in values]
    if list not in map(type, cells):
        return pl.Series(cells, dtype=pl.String)
    lists = [[cell] if isinstance(cell, str) else cell for cell in cells]
    return pl.Series(lists, dtype=pl.List(pl.String))


def _cell(value: Any, depth: int = 0) -> Cell:
    if value is None or depth > 3:
        return None
    if isinstance(value, list | tuple | np.ndarray):
        cells = filter(None, (_cell(entry, depth + 1) for entry in value))
        return [text for cell in cells for text in ([cell] if isinstance(cell, str) else cell)]
    if isinstance(value, dict):
        return _cell(value.get("name") or value.get("large"), depth + 1)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    # NaN differs from itself, and half of a surrogate pair cannot be stored.
    is_nan = isinstance(value, float) and value != value
    return None if is_nan else str(value).encode(errors="replace").decode()
