"""A connection to an index's SQLite file, whose errors say what to do."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from r3rec.data.errors import StoreError

BUSY_SECONDS = 60


class Connection:
    """Whoever shares one between threads must take turns."""

    def __init__(self, path: Path, mode: str) -> None:
        self._path = path
        with self._explained():
            uri = f"{path.resolve().as_uri()}?mode={mode}"
            self._db = sqlite3.connect(
                uri, BUSY_SECONDS, uri=True, isolation_level=None, check_same_thread=False
            )
            self._db.execute("PRAGMA synchronous = EXTRA")

    def close(self) -> None:
        self._db.close()

    def run(self, query: str, *values: object) -> list[Any]:
        try:  # no context manager, since each request comes through here
            return self._db.execute(query, values).fetchall()
        except sqlite3.Error as error:
            raise self._error(error) from error

    def run_for_each(self, query: str, rows: Any) -> int:
        """Returns how many rows were changed."""
        with self._explained():
            return self._db.executemany(query, rows).rowcount

    def run_script(self, script: str) -> None:
        with self._explained():
            self._db.executescript(script)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._explained(), self._db:
            self._db.execute("BEGIN")
            yield

    def check(self) -> None:
        if (finding := self.run("PRAGMA quick_check(1)")[0][0]) != "ok":
            raise self._error(sqlite3.DatabaseError(" ".join(finding.split())))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise self._error(error) from error

    def _error(self, error: sqlite3.Error) -> StoreError:
        if isinstance(error, sqlite3.OperationalError) and self._path.exists():
            return StoreError(f"Cannot use {self._path}: {error}. Nothing was changed.")
        return StoreError(
            f"{self._path} is damaged or missing ({error}). Restore the index from a backup, "
            "or delete the folder and build it again."
        )
