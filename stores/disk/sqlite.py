"""A connection to an index's SQLite file, whose errors say what to do.

Connections last for one read or one write. So none is open across a fork, or keeps a deleted file.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, Self

from r3rec.data.errors import InputError, StoreError

BUSY_MILLISECONDS = 60_000
Mode = Literal["ro", "rw", "rwc"]


class Connection:
    """As a context manager, it also explains whatever a damaged value raises in its block."""

    def __init__(self, path: Path, mode: Mode = "ro") -> None:
        self.path, self._mode = path, mode
        try:
            try:
                self._db = self._connect(f"mode={mode}")
            except sqlite3.OperationalError:
                # A reader needs the write-ahead log's files, which a full or read-only disk cannot
                # make. Where there is no such log, the file alone is the whole database.
                log = Path(f"{path}-wal")
                if mode != "ro" or (log.exists() and log.stat().st_size):
                    raise
                self._db = self._connect("mode=ro&immutable=1")
        except sqlite3.Error as error:
            raise self._error(error) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if self._mode == "rw":
            # Otherwise closing does this, and keeps readers out meanwhile.
            with suppress(sqlite3.Error):
                self._db.execute("PRAGMA busy_timeout = 0")
                self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        self._db.close()
        if isinstance(error, sqlite3.Error):
            raise self._error(error) from error

    def run(self, query: str, *values: object) -> list[Any]:
        return self._db.execute(query, values).fetchall()

    def value(self, query: str, *values: object) -> Any:
        return self.run(query, *values)[0][0]

    def chunks(self, size: int, query: str, *values: object) -> Iterator[list[Any]]:
        cursor = self._db.execute(query, values)
        while rows := cursor.fetchmany(size):
            yield rows

    def run_for_each(self, query: str, rows: Iterable[Any]) -> int:
        """Returns how many rows were changed."""
        return self._db.executemany(query, rows).rowcount

    def run_script(self, script: str) -> None:
        self._db.executescript(script)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._db:
            self._db.execute("BEGIN" if self._mode == "ro" else "BEGIN IMMEDIATE")
            yield

    @contextmanager
    def decoding(self) -> Iterator[None]:
        """SQLite keeps no checksum of a long value, so damage to one shows when it is read."""
        try:
            yield
        except InputError:
            raise
        except (ValueError, TypeError, LookupError) as error:
            raise self._error(sqlite3.DatabaseError("a value in it cannot be read")) from error

    def check(self) -> None:
        if (finding := self.value("PRAGMA quick_check(1)")) != "ok":
            raise self._error(sqlite3.DatabaseError(" ".join(finding.split())))

    def overwrite_with(self, other: Connection) -> None:
        """In one transaction."""
        other._db.backup(self._db)

    def scrub(self) -> None:
        """Leave no byte of what was deleted, in the file or in its log."""
        self.run("VACUUM")
        if self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            raise sqlite3.OperationalError("a reader keeps its log from being emptied")

    def _connect(self, options: str) -> sqlite3.Connection:
        uri = f"{self.path.absolute().as_uri()}?{options}"
        db = sqlite3.connect(uri, timeout=BUSY_MILLISECONDS / 1000, uri=True, isolation_level=None)
        try:
            db.execute("PRAGMA synchronous = EXTRA")
            db.execute("PRAGMA schema_version")
        except sqlite3.Error:
            db.close()
            raise
        return db

    def _error(self, error: sqlite3.Error) -> StoreError:
        is_passing = getattr(error, "sqlite_errorcode", None) != sqlite3.SQLITE_ERROR
        is_passing &= "decode" not in str(error)
        if isinstance(error, sqlite3.OperationalError) and is_passing and self.path.exists():
            return StoreError(f"Cannot use {self.path}: {error}.")
        return StoreError(
            f"{self.path} is damaged or missing ({str(error)[:100]}). Restore the index from a "
            "backup, or delete the folder and build it again."
        )
