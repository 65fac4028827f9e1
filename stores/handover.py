"""Lets `add` and `remove` go on during a refit or a `forget`, and takes their changes along."""

from collections.abc import Set
from contextlib import closing
from dataclasses import dataclass

from r3rec.stores.disk import folder as folders
from r3rec.stores.disk.database import Database
from r3rec.stores.disk.generation import DATABASE
from r3rec.stores.disk.tombstones import erasure_key
from r3rec.stores.index import Index
from r3rec.stores.snapshot import Snapshot


@dataclass(frozen=True)
class Handover:
    index: Index
    since: int
    """The last change that the new generation was made from."""
    forgotten: Set[str] = frozenset()

    def publish(self, draft: Snapshot) -> None:
        path = self.index.folder / draft.generation / DATABASE
        with self.index.writing() as old:
            with closing(Database(path)) as new, new.transaction():
                self._copy_items(old, new, draft)
                self._copy_events(old, new)
                new.put_rule(old.rule())
                for key, blend in old.calibrations().items():
                    new.put_calibration(key, blend)
            folders.publish(self.index.folder, draft.generation)

    def _copy_items(self, old: Database, new: Database, draft: Snapshot) -> None:
        items, removed = old.items(self.since), old.removed()
        ids = {item["item_id"] for item in items}
        # The draft left out the items that were removed when it began, and their events.
        restored = ids.intersection(new.removed()) - removed
        unknown = [i for i in items if i["item_id"] in restored or i != new.item(i["item_id"])]
        new.put_items(unknown, draft.describe(unknown), change=1)
        new.renew_events(restored, change=1)
        new.set_removed(restored, False, change=1)
        new.set_removed(ids & removed, True, change=1)

    def _copy_events(self, old: Database, new: Database) -> None:
        events = old.events(self.since)
        new.put_erased(erasure_key(event) for event in events if event[0] in self.forgotten)
        new.put_events(events, change=1)
