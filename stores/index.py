"""An open index. No request waits for a writer, and each sees every write that has returned.

A change of items, and a few events, are taken in by the request that first notices them. A new
generation, or many events, are loaded by a thread beside the snapshot in use. Meanwhile a request
reads its own user's newest events from the database, and only what it learns from others lags.
"""

import logging
import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from r3rec.data.case import FrozenSlate
from r3rec.data.errors import StoreError
from r3rec.signals.events import EVENT, Events
from r3rec.stores import changes, forks
from r3rec.stores.disk import folder as folders
from r3rec.stores.disk.database import Database
from r3rec.stores.disk.frozen import withdrawn_users, without_items, without_users
from r3rec.stores.disk.generation import open_generation, read_frozen
from r3rec.stores.disk.manifest import Head, Manifest
from r3rec.stores.snapshot import Snapshot

PINNED = 16
"""How many snapshots are kept for requests that are under way."""
QUICK_EVENTS = 200
QUICK_USERS = 400
QUICK_LOG = 50_000
"""Up to these, taking in a change costs about as much as a few requests."""
log = logging.getLogger("r3rec")


class _Seen(NamedTuple):
    last_write: bytes | None
    snapshots: tuple[Snapshot, ...]
    """The newest is the last."""
    is_whole: bool
    basis: Head | None = None
    """As it was when their generation was opened."""

    def can_follow(self, head: Head) -> bool:
        if not self.basis or self.basis.lineage != head.lineage:
            return False
        cursor = self.snapshots[-1].cursor  # ahead of the head, if a backup was put back
        return head.follows_from <= cursor.change and cursor <= head.cursor

    def is_based_on(self, head: Head) -> bool:
        """The added events are read by the rule, so a new one starts from the generation again."""
        basis = self.basis and (self.basis.generation, self.basis.rule)
        return self.can_follow(head) and basis == (head.generation, head.rule)


class Index:
    def __init__(self, folder: Path | str, chroma_url: str | None = None) -> None:
        """Reads nothing yet, so that `refit` can mend an index that will not open."""
        self.folder = Path(folder).expanduser().absolute()
        self.chroma_url, self.pinned = chroma_url, PINNED
        self._marker = str(self.folder / folders.MARKER)
        self._seen, self._is_closed = _Seen(None, (), False), False
        self._loader: threading.Thread | None
        self._new_locks()
        _OPEN.add(self)

    def close(self) -> None:
        with self._loading, self._following:
            snapshots, self._seen, self._is_closed = (
                self._seen.snapshots,
                _Seen(None, (), False),
                True,
            )
        for snapshot in snapshots:
            snapshot.memory.dense.close()

    def snapshot(self, revision: str | None = None) -> Snapshot:
        """The newest, or that of a request under way, unless something was withdrawn since."""
        if (seen := self._seen).last_write != folders.last_write(self._marker):
            seen = self._follow() or self._load()
        newest = seen.snapshots[-1]
        if revision is None or revision == newest.revision:
            return newest
        return next((old for old in seen.snapshots if old.revision == revision), newest)

    def settled(self) -> Snapshot:
        """The newest, once nothing in it lags."""
        seen = self._seen
        is_current = seen.is_whole and seen.last_write == folders.last_write(self._marker)
        return (seen if is_current else self._load()).snapshots[-1]

    @contextmanager
    def reading(self) -> Iterator[Database]:
        """One version of the database, however long it is read."""
        self._check_usable()
        with Database(self.folder / folders.DATABASE) as database, database.transaction():
            yield database

    @contextmanager
    def writing(self) -> Iterator[Database]:
        """The folder's lock and a transaction. Readers learn of it before this returns."""
        self._check_usable()
        with folders.writing(self.folder):
            was_sound = folders.is_as_written(self.folder)
            with Database(self.folder / folders.DATABASE, "rw") as database:
                if not was_sound:
                    database.check()
                self._finish_earlier_write(database)
                with database.transaction():
                    yield database
            folders.mark_write(self.folder)

    @contextmanager
    def rewriting(self) -> Iterator[None]:
        self._check_usable()
        forks.check_polars("rewrite an index")
        with folders.rewriting(self.folder):
            self.clear_away()
            yield

    def clear_away(self) -> None:
        """Other generations, and the bytes of whoever this one lacks. Call it while rewriting."""
        with self.reading() as database:
            head = database.head()
        folders.sweep(self.folder, head.generation)
        if head.holds_deleted_bytes:
            with self.writing():  # each write begins with that
                pass

    def manifest(self) -> Manifest:
        with self.reading() as database:
            return database.manifest()

    def frozen_slates(self) -> list[FrozenSlate]:
        snapshot = self.settled()
        catalogue, records = snapshot.catalogue, read_frozen(self.folder, snapshot.generation)
        removed = {catalogue.ids[row] for row in np.flatnonzero(catalogue.offers.removed)}
        records = without_users(records, withdrawn_users(snapshot.log))
        return [record.slate for record in without_items(records, removed)]

    def calibration(self, key: str) -> dict[str, float] | None:
        with self.reading() as database:
            return database.calibrations().get(key)

    def store_calibration(self, key: str, blend: dict[str, float]) -> None:
        with self.writing() as database:
            database.put_calibration(key, blend)

    def info(self) -> dict[str, Any]:
        snapshot = self.settled()
        with self.reading() as database:
            manifest, head, withdrawn = database.manifest(), database.head(), database.withdrawn()
            totals, calibrated = database.totals(manifest.fit.cursor), list(database.calibrations())
        return {
            "format": folders.FORMAT,
            **totals,
            "erasures_pending": len(withdrawn),
            "refit_pending": head.refit_asked > manifest.fit.cursor.change,
            "frozen_slates": manifest.frozen_slates,
            "fitted_at": manifest.fit.time,
            "judge_examples": snapshot.models.ranker.examples,
            "calibrated_llms": calibrated,
            "memory": manifest.memory,
            "rating_scale": None if head.rule.is_assumed else [head.rule.low, head.rule.high],
            "settings": manifest.settings.model_dump(mode="json"),
        }

    def _check_usable(self) -> None:
        if self._is_closed:
            raise StoreError(f"The index {self.folder} was closed. Open it again.")
        if (number := folders.format_of(self.folder)) != folders.FORMAT:
            raise StoreError(f"{self.folder} now holds an index of format {number}. Open it again.")

    def _finish_earlier_write(self, database: Database) -> None:
        """Clear away what a `forget`, or a rewrite that was killed, has left."""
        head = database.head()
        if len(folders.generations(self.folder)) > 1:
            with suppress(StoreError), folders.rewriting(self.folder, seconds=0):
                folders.sweep(self.folder, head.generation)
        if head.holds_deleted_bytes and len(folders.generations(self.folder)) == 1:
            database.scrub()
            with database.transaction():
                made_at = database.manifest().cursor.change
                database.put_fact("withdrawn", [n for n in database.withdrawn() if n > made_at])
                database.put_fact("head", head.model_copy(update={"holds_deleted_bytes": False}))

    def _follow(self) -> _Seen | None:
        """Take in what is quick, and leave the rest to a thread. None if it must all be loaded."""
        with self._following:
            last_write, seen = folders.last_write(self._marker), self._seen
            if last_write == seen.last_write:
                return seen
            if not seen.snapshots:
                return None
            with self.reading() as database:
                if not seen.can_follow(head := database.head()):
                    return None
                new = changes.with_items(seen.snapshots[-1], database, head)
                is_quick = seen.is_based_on(head) and _is_quick(new, head)
                if is_quick:
                    new = changes.with_events(new, database, head)
            if is_quick:
                return self._put(_Seen(last_write, (new,), True, seen.basis))
            pending = partial(_pending_events, self.folder, replace(new, pending=None))
            seen = self._put(_Seen(last_write, (replace(new, pending=pending),), False, seen.basis))
            self._load_beside()
            return seen

    def _load_beside(self) -> None:
        """Call it while `_following`."""

        def load() -> None:
            try:
                while self._loader:
                    self._load(warm=True)
                    with self._following:
                        self._loader = None if self._seen.is_whole else self._loader
            except Exception as error:  # the next write makes a request try again
                self._loader = None
                if not self._is_closed:
                    log.warning("Still serving an earlier version of the index: %s", error)

        if not self._loader:
            self._loader = threading.Thread(target=load, name="r3rec-loader")
            self._loader.start()

    def _load(self, warm: bool = False) -> _Seen:
        with self._loading:
            last_write, seen = folders.last_write(self._marker), self._seen
            if seen.is_whole and seen.last_write == last_write:
                return seen
            while True:
                with self.reading() as database:
                    if seen.is_based_on(head := database.head()):
                        new = changes.with_items(seen.snapshots[-1], database, head)
                        new = changes.with_events(new, database, head)
                        break
                    if not seen.snapshots and not folders.is_as_written(self.folder):
                        database.check()
                    manifest = database.manifest()
                try:
                    seen = _Seen(None, (self._open(manifest, head, warm),), False, head)
                except StoreError, OSError:
                    if _is_current(self.folder, manifest.generation):  # else it went under us
                        raise
            with self._following:
                return self._put(_Seen(last_write, (new,), True, seen.basis))

    def _open(self, manifest: Manifest, head: Head, warm: bool) -> Snapshot:
        is_current = partial(_is_current, self.folder, manifest.generation)
        snapshot = open_generation(self.folder, manifest, head.rule, self.chroma_url, is_current)
        if warm:
            snapshot.warm()
        return snapshot

    def _put(self, seen: _Seen) -> _Seen:
        (new,), older = seen.snapshots, self._seen.snapshots[::-1][: self.pinned - 1][::-1]
        self._seen = seen._replace(snapshots=(*(s for s in older if _offers_the_same(s, new)), new))
        return self._seen

    def _new_locks(self) -> None:
        self._following, self._loading = threading.Lock(), threading.Lock()
        self._loader = None


def _is_quick(snapshot: Snapshot, head: Head) -> bool:
    events, log = head.cursor.place - snapshot.cursor.place, snapshot.log
    if not (events or len(snapshot.stale_items)):
        return True
    is_short = events <= QUICK_EVENTS and len(log.later) <= QUICK_LOG
    return is_short and len(log.users_of(snapshot.stale_items)) <= QUICK_USERS


def _offers_the_same(old: Snapshot, new: Snapshot) -> bool:
    if old.generation != new.generation or old.log.forgotten != new.log.forgotten:
        return False
    before, now = old.catalogue.available, new.catalogue.available
    return before is now or np.array_equal(before, now[: len(before)])


def _pending_events(folder: Path, snapshot: Snapshot, user_id: str) -> Events:
    with Database(folder / folders.DATABASE) as database:
        rows = database.events_of(user_id, after=snapshot.cursor.place)
    # An item of a still later write is not in this snapshot's catalogue.
    rows = [row for row in rows if snapshot.catalogue.row(row[2]) is not None]
    return changes.as_events(rows, snapshot) if rows else np.zeros(0, EVENT)


def _is_current(folder: Path, generation: str) -> bool:
    with Database(folder / folders.DATABASE) as database:
        return database.head().generation == generation


_OPEN: weakref.WeakSet[Index] = weakref.WeakSet()


def _after_fork() -> None:
    """The parent's threads are gone, and with them whoever held a lock or was loading."""
    for index in _OPEN:
        index._new_locks()
        index._seen = index._seen._replace(last_write=None)


os.register_at_fork(after_in_child=_after_fork)
