"""A file of requests."""

from os import PathLike
from pathlib import Path

from r3rec.data.errors import InputError
from r3rec.data.reading.formats.decoding import decode
from r3rec.data.reading.formats.files import read_bytes, shown
from r3rec.data.reading.formats.records import Record, json_records


def read_requests(path: str | PathLike[str]) -> list[Record | InputError]:
    """One entry for each request, in order. A line that is no JSON object gives an error."""
    file = Path(path).expanduser()
    name = shown(file)
    text, _ = decode(read_bytes(file), name)
    requests = [request for _, request in json_records(text, name)]
    if not requests:
        raise InputError(f"{name}: the file holds no requests")
    return requests
