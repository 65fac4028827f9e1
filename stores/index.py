"""An open index. Each snapshot holds every write that was acknowledged before it was asked for."""

import os
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from r3rec.data.case import FrozenSlate
from r3rec.data.errors import StoreError
from r3rec.stores.disk import folder as folders
from r3rec.stores.disk import manifest as manifests
from r3rec.stores.disk.database import Database
from r3rec.stores.disk.frozen import without_items
from r3rec.stores.disk.generation import DATABASE, open_generation
from r3rec.stores.disk.manifest import Manifest
from r3rec.stores.snapshot import Snapshot

PINNED = 16
"""How many snapshots are kept for requests that are under way."""


def chroma_server(url: str | None) -> str | None:
    return url or os.environ.get("R3REC_CHROMA_URL") or None


class Index:
    def __init__(self, folder: Path | str, chroma_url: str | None = None) -> None:
        """Reads nothing yet, so that `refit` can mend an index that will not open."""
        self.folder = Path(folder).expanduser().absolute()
        self.chroma_url = chroma_server(chroma_url)
        self._manifest_path = str(self.folder / manifests.NAME)
        self._lock = threading.RLock()
        self._snapshots: deque[Snapshot] = deque(maxlen=PINNED)
        self._stamp: object = None
        self._version: int | None = None
        self._database: Database

    @classmethod
    def open(cls, folder: Path | str, chroma_url: str | None = None) -> Self:
        index = cls(folder, chroma_url)
        index.snapshot()
        return index

    def snapshot(self, revision: str | None = None) -> Snapshot:
        """The newest, or that of a request under way, unless something was removed since."""
        with self._lock:
            newest = self._newest()
            return next(
                (old for old in reversed(self._snapshots) if old.revision == revision), newest
            )

    def manifest(self) -> Manifest:
        return Manifest.read(self.folder)

    @contextmanager
    def writing(self) -> Iterator[Database]:
        """The lock of the folder, and a connection of the writer's own."""
        self.manifest()
        with folders.writing(self.folder):
            path = self.folder / self.manifest().generation / DATABASE
            with closing(Database(path)) as database:
                yield database

    @contextmanager
    def rewriting(self) -> Iterator[None]:
        self.manifest()
        with folders.rewriting(self.folder):
            yield

    def frozen_slates(self) -> list[FrozenSlate]:
        with self._lock:
            removed = self.snapshot().catalogue.removed
            return [record.slate for record in without_items(self._database.frozen(), removed)]

    def calibration(self, key: str) -> dict[str, float] | None:
        with self._lock:
            self.snapshot()
            return self._database.calibrations().get(key)

    def store_calibration(self, key: str, blend: dict[str, float]) -> None:
        with self.writing() as database, database.transaction():
            database.put_calibration(key, blend)

    def info(self) -> dict[str, Any]:
        with self._lock:
            snapshot, manifest = self.snapshot(), self.manifest()
            totals = self._database.totals()
            calibrated = list(self._database.calibrations())
        totals["events_since_fit"] += manifest.fit.events_since
        totals["items_since_fit"] += manifest.fit.items_since
        return {
            "format": manifest.format,
            **totals,
            "fitted_at": manifest.fit.time,
            "judge_examples": snapshot.models.ranker.examples,
            "calibrated_llms": calibrated,
            "memory": manifest.memory,
            "rating_scale": None
            if snapshot.rule.is_assumed
            else [snapshot.rule.low, snapshot.rule.high],
            "settings": manifest.settings.model_dump(mode="json"),
        }

    def _newest(self) -> Snapshot:
        while True:
            stamp = self._manifest_stamp()
            try:
                return self._refresh(stamp)
            except (StoreError, OSError):
                if stamp == self._manifest_stamp():  # else a writer switched it under us
                    raise

    def _manifest_stamp(self) -> object:
        with suppress(OSError):
            status = os.stat(self._manifest_path)  # noqa: PTH116 - on every request
            return status.st_ino, status.st_mtime_ns
        return "missing"

    def _refresh(self, stamp: object) -> Snapshot:
        if stamp != self._stamp:
            self._switch(self.manifest())
            self._stamp = stamp
        if (version := self._database.version()) != self._version:
            newest = self._snapshots[-1]
            changes = self._database.changes_since(newest.change)
            if changes.number != newest.change:
                changed = newest.changed(changes)
                if changed.catalogue.removed != newest.catalogue.removed:
                    self._snapshots.clear()
                self._snapshots.append(changed)
            self._version = version
        return self._snapshots[-1]

    def _switch(self, manifest: Manifest) -> None:
        database = Database(self.folder / manifest.generation / DATABASE)
        database.check()
        opened = open_generation(self.folder, manifest, database.rule(), self.chroma_url)
        self._snapshots = deque([opened], maxlen=PINNED)
        self._database, self._version = database, None
