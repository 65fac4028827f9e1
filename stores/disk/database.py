"""The truth of an index, in SQLite: its events and items, and what cannot be derived from them."""

import json
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

from r3rec.data.feedback import FeedbackRule
from r3rec.data.request import Item
from r3rec.stores.disk import serialization
from r3rec.stores.disk.frozen import FrozenRecord
from r3rec.stores.disk.sqlite import Connection
from r3rec.stores.disk.tombstones import EventRow, Tombstones, erasure_key
from r3rec.stores.items.item_table import ItemTable
from r3rec.stores.snapshot import Changes

SCHEMA = """
CREATE TABLE events (
    user_id TEXT NOT NULL, item_id TEXT NOT NULL, timestamp REAL, polarity INTEGER NOT NULL,
    key INTEGER NOT NULL, change INTEGER NOT NULL DEFAULT 0, place INTEGER PRIMARY KEY);
CREATE TABLE items (
    item_id TEXT NOT NULL UNIQUE, item TEXT NOT NULL, removed INTEGER NOT NULL DEFAULT 0,
    change INTEGER NOT NULL DEFAULT 0, profile BLOB, place INTEGER PRIMARY KEY);
CREATE TABLE erased (key INTEGER PRIMARY KEY);
CREATE TABLE rule (rule TEXT NOT NULL);
CREATE TABLE frozen (record TEXT NOT NULL);
CREATE TABLE calibrations (key TEXT PRIMARY KEY, blend TEXT NOT NULL);
"""
INDEXES = """
CREATE INDEX event_keys ON events (key);
CREATE INDEX added_events ON events (change) WHERE change > 0;
CREATE INDEX changed_items ON items (change);
"""
EVENT_COLUMNS = "user_id, item_id, timestamp, polarity, key"


class Database:
    def __init__(self, path: Path, mode: str = "rw") -> None:
        self._db = Connection(path, mode)
        self.transaction, self.check = self._db.transaction, self._db.check

    def close(self) -> None:
        self._db.close()

    @classmethod
    def create(
        cls,
        path: Path,
        events: Iterable[EventRow],
        items: Iterable[Item],
        rule: FeedbackRule,
        tombstones: Tombstones,
        frozen: Sequence[FrozenRecord],
    ) -> None:
        with closing(cls(path, "rwc")) as new:
            # Nothing reads the file before it is whole, and publishing it syncs it.
            new._db.run_script(f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; {SCHEMA}")
            with new.transaction():
                insert = new._db.run_for_each
                insert(f"INSERT INTO events ({EVENT_COLUMNS}) VALUES (?, ?, ?, ?, ?)", events)
                insert(
                    "INSERT INTO items (item_id, item, removed) VALUES (?, ?, ?)",
                    (
                        (i["item_id"], json.dumps(i), i["item_id"] in tombstones.removed)
                        for i in items
                    ),
                )
                # An id stays removed even while the catalogue lacks it.
                insert(
                    "INSERT OR IGNORE INTO items (item_id, item, removed) VALUES (?, ?, 1)",
                    ((id, json.dumps(_bare_item(id))) for id in sorted(tombstones.removed)),
                )
                insert("INSERT INTO rule VALUES (?)", [(rule.model_dump_json(),)])
                new.put_erased(tombstones.erased)
                insert("INSERT INTO frozen VALUES (?)", zip(map(json.dumps, frozen)))
                for key, blend in tombstones.calibrations.items():
                    new.put_calibration(key, blend)
            new._db.run_script(INDEXES)

    def version(self) -> int:
        """Differs from the last call's once another connection has written."""
        return self._db.run("PRAGMA data_version")[0][0]

    def last_change(self) -> int:
        return self._db.run(
            "SELECT max((SELECT coalesce(max(change), 0) FROM events WHERE change > 0),"
            " (SELECT coalesce(max(change), 0) FROM items))"
        )[0][0]

    def changes_since(self, number: int) -> Changes:
        with self.transaction():
            events = self._db.run(
                "SELECT user_id, item_id, polarity, timestamp FROM events"
                " WHERE change > 0 AND change > ? ORDER BY change, place",
                number,
            )
            items = self._db.run(
                "SELECT item_id, removed, profile FROM items"
                " WHERE change > ? AND (change > 0 OR removed) ORDER BY place",
                number,
            )
            return Changes(
                self.last_change(),
                self.rule(),
                [(event[0], event[1:]) for event in events],
                [
                    serialization.from_bytes(ItemTable, profile)
                    for _, _, profile in items
                    if profile
                ],
                {item_id: bool(removed) for item_id, removed, _ in items},
            )

    def events(self, since: int = -1) -> list[EventRow]:
        query = f"SELECT {EVENT_COLUMNS} FROM events WHERE change > ? ORDER BY place"
        return self._db.run(query, since)

    def items(self, since: int = -1) -> list[Item]:
        rows = self._db.run("SELECT item FROM items WHERE change > ? ORDER BY place", since)
        return [json.loads(item) for (item,) in rows]

    def item(self, item_id: str) -> Item | None:
        found = self._db.run("SELECT item FROM items WHERE item_id = ?", item_id)
        return json.loads(found[0][0]) if found else None

    def rule(self) -> FeedbackRule:
        return FeedbackRule.model_validate_json(self._db.run("SELECT rule FROM rule")[0][0])

    def removed(self) -> frozenset[str]:
        return frozenset(id for (id,) in self._db.run("SELECT item_id FROM items WHERE removed"))

    def tombstones(self) -> Tombstones:
        return Tombstones(
            self.removed(),
            frozenset(key for (key,) in self._db.run("SELECT key FROM erased")),
            self.calibrations(),
        )

    def calibrations(self) -> dict[str, dict[str, float]]:
        return {key: json.loads(blend) for key, blend in self._db.run("SELECT * FROM calibrations")}

    def frozen(self) -> list[FrozenRecord]:
        return [FrozenRecord(*json.loads(row)) for (row,) in self._db.run("SELECT * FROM frozen")]

    def totals(self) -> dict[str, int]:
        queries = {
            "events": "count(*) FROM events",
            "users": "count(DISTINCT user_id) FROM events",
            "items": "count(*) FROM items WHERE NOT removed",
            "removed_items": "count(*) FROM items WHERE removed",
            "events_since_fit": "count(*) FROM events WHERE change > 0",
            "items_since_fit": "count(*) FROM items WHERE profile IS NOT NULL",
            "frozen_slates": "count(*) FROM frozen",
        }
        with self.transaction():
            return {name: self._db.run(f"SELECT {query}")[0][0] for name, query in queries.items()}

    def put_events(self, events: Iterable[EventRow], change: int) -> int:
        """Store those that are neither held already nor erased, and count them."""
        return self._db.run_for_each(
            f"INSERT INTO events ({EVENT_COLUMNS}, change) SELECT ?, ?, ?, ?, ?, {change:d}"
            " WHERE NOT EXISTS (SELECT 1 FROM events WHERE key = ?)"
            " AND NOT EXISTS (SELECT 1 FROM erased WHERE key = ?)",
            ((*event, event[-1], erasure_key(event)) for event in events),
        )

    def put_items(self, items: Sequence[Item], profiles: Sequence[ItemTable], change: int) -> None:
        """A removed item stays removed."""
        self._db.run_for_each(
            "INSERT INTO items (item_id, item, profile, change) VALUES (?, ?, ?, ?)"
            " ON CONFLICT (item_id) DO UPDATE"
            " SET item = excluded.item, profile = excluded.profile, change = excluded.change",
            (
                (item["item_id"], json.dumps(item), serialization.to_bytes(profile), change)
                for item, profile in zip(items, profiles, strict=True)
            ),
        )

    def renew_events(self, item_ids: Iterable[str], change: int) -> None:
        """Hand readers these items' events from before the generation, as if added now."""
        query = "UPDATE events SET change = ? WHERE item_id = ? AND change = 0"
        self._db.run_for_each(query, ((change, item_id) for item_id in item_ids))

    def set_removed(self, item_ids: Iterable[str], removed: bool, change: int) -> None:
        query = "UPDATE items SET removed = ?, change = ? WHERE item_id = ?"
        self._db.run_for_each(query, ((removed, change, item_id) for item_id in item_ids))

    def put_erased(self, keys: Iterable[int]) -> None:
        self._db.run_for_each("INSERT OR IGNORE INTO erased VALUES (?)", zip(keys))

    def put_rule(self, rule: FeedbackRule) -> None:
        self._db.run("UPDATE rule SET rule = ? WHERE rule != ?", *[rule.model_dump_json()] * 2)

    def put_calibration(self, key: str, blend: dict[str, float]) -> None:
        self._db.run("REPLACE INTO calibrations VALUES (?, ?)", key, json.dumps(blend))


def _bare_item(item_id: str) -> Item:
    return {"item_id": item_id, "title": item_id, "categories": [], "description": ""}
