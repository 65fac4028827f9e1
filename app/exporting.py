"""Every user's shelf in one file, which appears whole or not at all."""

import csv
import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic_core import to_json

from r3rec.data.errors import InputError
from r3rec.data.request import Request, validate_request
from r3rec.data.result import Failure, Result
from r3rec.data.text import SESSION_PREFIX
from r3rec.graph.batch import collecting_seldom
from r3rec.stores import forks
from r3rec.stores.snapshot import Snapshot

Shelves = Iterable[tuple[str, Result]]
Answer = Callable[[Iterable[Request]], Iterator[Result | Failure]]

FIELDS = ("item_id", "title", "score", "verdict", "rationale")
ATTRIBUTES = ("price", "brand", "url", "image")
COLUMNS = ("user_id", "rank", *FIELDS, *ATTRIBUTES, "because")
ROWS_IN_PART = 100_000
_FORMULA = re.compile(r"[=@\t\r]|[-+](?![\d.]+$)")
"""Each of these sorts before "A", which is quicker to see."""


def export(
    snapshot: Snapshot, request: Request, answer: Answer, out: Path, report: Callable[[float], None]
) -> int:
    """Counts the users. One who is forgotten meanwhile is left out."""
    if not (write := _WRITERS.get(out.suffix.lower())):
        raise InputError(f"The name {out.name!r} must end in one of {', '.join(_WRITERS)}.")
    request = validate_request(request)
    request.setdefault("detail", "brief")
    if "user_id" in request:
        raise InputError("An export is for every user, so it takes no user_id.")
    user_ids, count, common = _customers(snapshot), 0, list[str]()

    def shelves() -> Iterator[tuple[str, Result]]:
        nonlocal count, common
        answers = answer({**request, "user_id": user_id} for user_id in user_ids)
        for done, (user_id, result) in enumerate(zip(user_ids, answers, strict=True)):
            if "error" in result:
                raise InputError(str(result.get("error")))
            if done % 256 == 0:
                report(done / len(user_ids))
            if not any(own.startswith("The index has no user") for own in result["warnings"]):
                common = [own for own in result["warnings"] if not count or own in common]
                count += 1
                yield user_id, result

    try:
        with (
            TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent) as scratch,
            collecting_seldom(),
        ):
            write(shelves(), draft := Path(scratch, "draft"))
            with draft.open("rb") as written:
                os.fsync(written.fileno())
            draft.replace(out)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror or error}.") from error
    report(1)
    for warning in common:  # every user had it, so it is about the request
        logging.getLogger("r3rec").warning("warning: %s", warning)
    return count


def _customers(snapshot: Snapshot) -> list[str]:
    """No mail reaches a guest, so guests count only in a log that has nobody else."""
    everyone = list(snapshot.log.user_ids())
    return [id for id in everyone if not id.startswith(SESSION_PREFIX)] or everyone


def _rows(shelves: Shelves) -> Iterator[list[Any]]:
    for user_id, result in shelves:
        for rank, item in enumerate(result["recommendations"], 1):
            fields: Any = item
            yield [
                user_id,
                rank,
                *map(fields.get, FIELDS),
                *map(item["attributes"].get, ATTRIBUTES),
                to_json(item["because"]).decode(),
            ]


def _write_csv(shelves: Shelves, path: Path) -> None:
    """A spreadsheet would run a cell that begins like a formula. An apostrophe keeps it text."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        writer.writerows(
            [
                f"'{cell}" if type(cell) is str and cell < "A" and _FORMULA.match(cell) else cell
                for cell in row
            ]
            for row in _rows(shelves)
        )


def _write_json_lines(shelves: Shelves, path: Path) -> None:
    with path.open("wb") as file:
        file.writelines(to_json({"user_id": user, **result}) + b"\n" for user, result in shelves)


def _write_parquet(shelves: Shelves, path: Path) -> None:
    forks.check_polars("write Parquet")
    import polars as pl

    numbers = {"rank": pl.Int32, "score": pl.Float64, "price": pl.Float64}
    schema, rows, parts = (
        {name: numbers.get(name, pl.String) for name in COLUMNS},
        _rows(shelves),
        list[Path](),
    )
    while (chunk := list(islice(rows, ROWS_IN_PART))) or not parts:
        parts.append(path.with_name(f"{len(parts)}.parquet"))
        pl.DataFrame(chunk, schema, orient="row").write_parquet(parts[-1])
    pl.scan_parquet(parts, glob=False).sink_parquet(path)


_WRITERS = {".csv": _write_csv, ".jsonl": _write_json_lines, ".parquet": _write_parquet}
