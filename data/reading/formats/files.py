"""From a path to its bytes."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from pathlib import Path
from typing import IO

from r3rec.data import limits
from r3rec.data.errors import InputError

_OPENERS = {rb"\x1f\x8b": gzip.open, rb"BZh\d1AY": bz2.open, rb"\xfd7zXZ": lzma.open}
_DAMAGE = (
    OSError,
    EOFError,
    RuntimeError,
    ValueError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
)
_TABLE_NAME = re.compile(
    r"(?i)[^.~_].*\.(csv|tsv|dat|data|inter|item|txt|json|jsonl|ndjson|parquet|pq|xlsx|xls|ods|zip)"
    r"(\.gz|\.bz2|\.xz)?"
)


def shown(path: Path) -> str:
    return str(path) if str(path).isprintable() else repr(str(path))


def files_in(path: Path) -> tuple[list[Path], list[Path]]:
    """A folder's tables in order of name, and its other entries. A file stands for itself."""
    try:
        if not path.is_dir():
            return [path], []
        entries = sorted(path.iterdir(), key=_natural_order)
    except OSError as error:
        raise InputError(f"{shown(path)}: {error.strerror}") from None
    tables = [e for e in entries if e.is_file() and _is_table_name(e.name)]
    if not tables:
        raise InputError(f"{shown(path)}: this folder holds no CSV, JSON, Parquet or Excel file")
    return tables, sorted(set(entries) - set(tables))


def read_bytes(path: Path) -> bytes:
    """A file's content, decompressed. A workbook stays whole."""
    try:
        data = path.read_bytes()
    except OSError as error:
        reason = "no such file" if isinstance(error, FileNotFoundError) else error.strerror
        raise InputError(f"{shown(path)}: {reason}") from None
    limit = unpacked_limit(data)
    try:
        for magic, opener in _OPENERS.items():
            if re.match(magic, data):
                data = _unpacked(opener(io.BytesIO(data)), limit, path)  # type: ignore[operator]
        return _unzipped(data, limit, path) if data.startswith(b"PK\x03\x04") else data
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(f"{shown(path)}: the file is damaged, cut short or encrypted") from None


def unpacked_limit(packed: bytes) -> int:
    return max(limits.UNPACKED_BYTES, limits.EXPANSION * len(packed))


def too_compressed(name: str) -> InputError:
    times = limits.EXPANSION
    return InputError(f"{name}: it unpacks to over {times} times its size, which is the limit")


def _unzipped(data: bytes, limit: int, path: Path) -> bytes:
    archive = zipfile.ZipFile(io.BytesIO(data))
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        for part in archive.infolist():  # a declared size may be false, so each part is measured
            with archive.open(part) as stream:
                limit -= _measured(stream, limit, path)
        return data
    tables = [name for name in archive.namelist() if _is_table_name(Path(name).name)]
    if len(tables) != 1:
        raise InputError(f"{shown(path)}: this archive holds {len(tables)} tables; unpack it first")
    return _unpacked(archive.open(tables[0]), limit, path)


def _unpacked(stream: IO[bytes], limit: int, path: Path) -> bytes:
    _measured(stream, limit, path)
    stream.seek(0)
    return stream.read()


def _measured(stream: IO[bytes], limit: int, path: Path) -> int:
    """The stream's size. Nothing is kept, so a refusal costs no memory."""
    size = 0
    while chunk := stream.read(2**20):
        size += len(chunk)
        if size > limit:
            raise too_compressed(shown(path))
    return size


def _is_table_name(name: str) -> bool:
    return bool(_TABLE_NAME.fullmatch(name)) and not re.match(r"(?i)readme|licen[cs]e", name)


def _natural_order(path: Path) -> str:
    """day2 comes before day10, since file order is time order in a log without times."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name)
