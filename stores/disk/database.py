"""The truth of an index, in SQLite. It outlives the generations, and names the current one."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic_core import from_json, to_json

from r3rec.data.text import person_id
from r3rec.stores.cursor import Cursor
from r3rec.stores.disk.manifest import Head, Manifest
from r3rec.stores.disk.sqlite import Connection
from r3rec.stores.disk.truth import ABANDONED, REMOVED, StoredItem, Truth, text_of

if TYPE_CHECKING:
    import polars as pl

SCHEMA = """
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE events (
    place INTEGER PRIMARY KEY AUTOINCREMENT, user_id TEXT NOT NULL, item_id TEXT NOT NULL,
    timestamp REAL, event TEXT, rating REAL, rating_low REAL, rating_high REAL, quantity REAL,
    order_id TEXT, session_id TEXT, key INTEGER, person TEXT);
CREATE TABLE items (
    place INTEGER PRIMARY KEY, item_id TEXT NOT NULL UNIQUE, text TEXT NOT NULL,
    is_listed INTEGER NOT NULL, named_by TEXT, attributes TEXT NOT NULL, removal INTEGER NOT NULL,
    change INTEGER NOT NULL, text_change INTEGER NOT NULL, arrival INTEGER NOT NULL);
CREATE TABLE event_ids (key INTEGER PRIMARY KEY);
CREATE TABLE erased (key INTEGER PRIMARY KEY);
CREATE TABLE forgotten (first_place INTEGER PRIMARY KEY, change INTEGER NOT NULL);
CREATE TABLE calibrations (key TEXT PRIMARY KEY, blend TEXT NOT NULL);
CREATE TABLE described (change INTEGER NOT NULL, checksum INTEGER NOT NULL, items BLOB NOT NULL);
"""
PERSON = "coalesce(person, user_id)"
"""`person` is set only where it differs from the id as it was given."""
INDEXES = f"""
CREATE INDEX event_keys ON events (key);
CREATE INDEX event_people ON events ({PERSON});
CREATE INDEX changed_items ON items (change);
"""
EVENT_COLUMNS = (
    *("user_id", "item_id", "timestamp", "event", "rating", "rating_low", "rating_high"),
    *("quantity", "order_id", "session_id", "key"),
)
_INSERT_EVENT = (
    f"INSERT INTO events ({', '.join(EVENT_COLUMNS)}, person)"
    f" SELECT {', '.join(f'?{n}' for n in range(1, len(EVENT_COLUMNS) + 2))}"
)
_INSERT_NEW_EVENT = (
    f"{_INSERT_EVENT} WHERE NOT EXISTS (SELECT 1 FROM events"
    f" WHERE key IN (?{len(EVENT_COLUMNS) + 2}, ?{len(EVENT_COLUMNS) + 3}))"
)
_HELD = f"removal != {ABANDONED}"
_FEEDBACK = (
    "place, user_id, item_id, timestamp, quantity, rating, event, rating_low, rating_high,"
    " order_id, session_id"
)
_HAS_FACT = "SELECT 1 FROM facts WHERE name = ?"
_AMONG = "IN (SELECT value FROM json_each(?))"
FeedbackRow = tuple[Any, ...]
"""An event's place, user, item, time and quantity, what decides its kind, and its visit."""


def as_json(value: object) -> str:
    return to_json(value).decode()


class Database(Connection):
    @classmethod
    def create(cls, path: Path, truth: Truth, head: Head, manifest: Manifest) -> None:
        with cls(path, "rwc") as new:
            # Nothing reads the file before it is whole, and publishing it syncs it.
            new.run_script(f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; {SCHEMA}")
            with new.transaction():
                new.run_for_each(_INSERT_EVENT, _event_rows(truth.events, "person"))
                new.put_items(truth.items, 0, 0)
                new.put_erased(truth.erased)
                for key, blend in truth.calibrations.items():
                    new.put_calibration(key, blend)
                for name, fact in (
                    ("head", head),
                    ("manifest", manifest),
                    ("layouts", truth.layouts),
                ):
                    new.put_fact(name, fact)
            new.run_script(f"{INDEXES} PRAGMA journal_mode = WAL;")

    def head(self) -> Head:
        with self.decoding():
            return Head.model_validate(self._fact("head"))

    def manifest(self) -> Manifest:
        with self.decoding():
            return Manifest.model_validate(self._fact("manifest"))

    def layouts(self) -> dict[str, Any]:
        return self._fact("layouts")

    def truth(self) -> Truth:
        """Without what only its own database needs."""
        import polars as pl

        from r3rec.data.dataset import EVENT_SCHEMA

        schema = {"place": pl.Int64, **{name: EVENT_SCHEMA[name] for name in EVENT_COLUMNS}}
        chunks = self.chunks(100_000, f"SELECT {', '.join(schema)} FROM events ORDER BY place")
        with self.decoding():
            frames = [pl.DataFrame(rows, schema, orient="row") for rows in chunks]  # type: ignore[arg-type]
        events = pl.concat([pl.DataFrame(schema=schema), *frames])  # type: ignore[arg-type]
        places = np.array(events["place"].to_numpy())
        return Truth(events.drop("place"), places, self._items(_HELD), self.head().rule)

    def events_after(self, place: int, size: int) -> Iterator[list[FeedbackRow]]:
        return self.chunks(
            size, f"SELECT {_FEEDBACK} FROM events WHERE place > ? ORDER BY 1", place
        )

    def events_of(self, user_id: str, after: int = 0) -> list[FeedbackRow]:
        query = f"SELECT {_FEEDBACK} FROM events WHERE {PERSON} = ? AND place > ? ORDER BY 1"
        return self.run(query, person_id(user_id), after)

    def others_in_sessions_of(self, people: Sequence[str]) -> list[tuple[str, str]]:
        """Each session and user, for the other users who have events in these people's sessions."""
        query = f"SELECT DISTINCT session_id FROM events WHERE {PERSON} {_AMONG}"
        theirs = [id for (id,) in self.run(query, as_json(people)) if id]
        query = (
            f"SELECT DISTINCT session_id, {PERSON} FROM events"
            f" WHERE session_id {_AMONG} AND {PERSON} NOT {_AMONG}"
        )
        return self.run(query, as_json(theirs), as_json(people)) if theirs else []

    def items(self, item_ids: Iterable[str]) -> list[StoredItem]:
        return self._items(f"item_id {_AMONG} AND {_HELD}", as_json(list(item_ids)))

    def lacking_items(self, item_ids: set[str]) -> set[str]:
        query = f"SELECT item_id FROM items WHERE item_id {_AMONG} AND {_HELD}"
        return item_ids.difference(own for (own,) in self.run(query, as_json(list(item_ids))))

    def has_items(self) -> bool:
        return bool(self.run("SELECT 1 FROM items WHERE removal <= 0 LIMIT 1"))

    def items_rewritten_after(self, change: int) -> list[StoredItem]:
        return self._items("change > ?1 AND text_change > ?1", change)

    def offers_after(self, change: int) -> list[tuple[str, str, int, int]]:
        """Each changed item's id, attributes, removal and arrival."""
        query = "SELECT item_id, attributes, removal, arrival FROM items WHERE change > ?"
        return self.run(query, change)

    def items_at_stake(self, people: Sequence[str]) -> tuple[list[StoredItem], set[str]]:
        """The items that these people have events on, and the ids of those that nobody else has."""
        theirs = f"SELECT item_id FROM events WHERE {PERSON} {_AMONG}"
        items = self._items(f"item_id IN ({theirs})", as_json(people))
        unlisted = {item["item_id"] for item in items if not item["is_listed"]}
        others = (
            f"SELECT DISTINCT item_id FROM events WHERE item_id {_AMONG} AND {PERSON} NOT {_AMONG}"
        )
        shared = self.run(others, as_json(list(unlisted)), as_json(people)) if unlisted else []
        return items, unlisted.difference(item_id for (item_id,) in shared)

    def described_after(self, change: int) -> list[tuple[int, bytes]]:
        return self.run("SELECT checksum, items FROM described WHERE change > ?", change)

    def forgotten_after(self, change: int) -> list[int]:
        rows = self.run("SELECT first_place FROM forgotten WHERE change > ?", change)
        return [place for (place,) in rows]

    def withdrawn(self) -> list[int]:
        """For each deleted user who is still somewhere on the disk, the change that did it."""
        return self._fact("withdrawn") if self.run(_HAS_FACT, "withdrawn") else []

    def has_changed_since(self, cursor: Cursor) -> bool:
        """In anything that a fit learns from."""
        tables = (f"SELECT 1 FROM {name} WHERE change > ?1" for name in ("items", "forgotten"))
        query = f"SELECT EXISTS ({' UNION ALL '.join(tables)})"
        return self.head().cursor.place > cursor.place or bool(self.value(query, cursor.change))

    def erased(self) -> frozenset[int]:
        return frozenset(key for (key,) in self.run("SELECT key FROM erased"))

    def has_erased(self) -> bool:
        return bool(self.run("SELECT 1 FROM erased LIMIT 1"))

    def which_erased(self, keys: list[int]) -> set[int]:
        return {
            key for (key,) in self.run(f"SELECT key FROM erased WHERE key {_AMONG}", as_json(keys))
        }

    def decided_items(self) -> list[StoredItem]:
        """Those that were removed, restored or tagged."""
        return self._items(f"""{_HELD} AND (removal OR instr(text, '"tags":["'))""")

    def calibrations(self) -> dict[str, dict[str, float]]:
        with self.decoding():
            return {key: from_json(blend) for key, blend in self.run("SELECT * FROM calibrations")}

    def totals(self, fit: Cursor) -> dict[str, int]:
        queries = {
            "events": "count(*) FROM events",
            "users": f"count(DISTINCT {PERSON}) FROM events",
            "items": "count(*) FROM items WHERE removal <= 0",
            "removed_items": f"count(*) FROM items WHERE removal = {REMOVED}",
            "events_since_fit": f"count(*) FROM events WHERE place > {fit.place:d}",
            "items_since_fit": f"count(*) FROM items WHERE text_change > {fit.change:d}",
        }
        return {name: self.value(f"SELECT {query}") for name, query in queries.items()}

    def put_fact(self, name: str, value: object) -> None:
        self.run("REPLACE INTO facts VALUES (?, ?)", name, as_json(value))

    def advance(self, **changes: Any) -> None:
        """Ends a write that readers must follow. Its rows bear `next_change`."""
        place = self.value("SELECT coalesce(max(seq), 0) FROM sqlite_sequence")
        cursor = Cursor(self.next_change(), place)
        self.put_fact("head", self.head().model_copy(update={**changes, "cursor": cursor}))

    def next_change(self) -> int:
        return self.head().cursor.change + 1

    def put_events(self, events: pl.DataFrame) -> int:
        """Store those that it does not hold yet, and count them.

        An event is also held if it was stored without its order, session and quantity.
        """
        rows = _event_rows(events.with_columns(held="key"), "person", "held", "bare_key")
        return self.run_for_each(_INSERT_NEW_EVENT, rows)

    def put_event(self, row: tuple[Any, ...], unless: tuple[int | None, int | None]) -> bool:
        """A row of EVENT_COLUMNS, unless it holds an event with one of these keys."""
        person = person_id(row[0])
        values = (*row, None if person == row[0] else person, *unless)
        return bool(self.run_for_each(_INSERT_NEW_EVENT, [values]))

    def put_event_id(self, key: int) -> bool:
        """Whether it is new."""
        return bool(self.run_for_each("INSERT OR IGNORE INTO event_ids VALUES (?)", [(key,)]))

    def delete_events_of(self, person: str) -> None:
        first = f"SELECT min(place), ? FROM events WHERE {PERSON} = ?"
        self.run(f"REPLACE INTO forgotten {first}", self.next_change(), person)
        self.run(f"DELETE FROM events WHERE {PERSON} = ?", person)

    def put_items(self, items: Iterable[StoredItem], change: int, text_change: int) -> None:
        """`text_change` is 0 where the text is as it was."""
        self.run_for_each(
            "INSERT INTO items VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (item_id)"
            " DO UPDATE SET text_change = max(text_change, ?8),"
            " (text, is_listed, named_by, attributes, removal, change) = (?2, ?3, ?4, ?5, ?6, ?7)",
            (
                (
                    *(item["item_id"], as_json(text_of(item)), item["is_listed"], item["named_by"]),
                    *(as_json(item["attributes"]), item["removal"], change, text_change),
                    item["arrival"],
                )
                for item in items
            ),
        )

    def delete_abandoned(self, up_to: int, item_ids: Iterable[str] = ()) -> int:
        """Those up to a change, and these. Returns the last change that abandoned one, or 0."""
        condition = f"removal = {ABANDONED} AND (change <= ? OR item_id {_AMONG})"
        values = up_to, as_json(list(item_ids))
        last = self.value(f"SELECT coalesce(max(change), 0) FROM items WHERE {condition}", *values)
        self.run(f"DELETE FROM items WHERE {condition}", *values)
        return last

    def put_described(self, change: int, checksum: int, items: bytes) -> None:
        self.run("INSERT INTO described VALUES (?, ?, ?)", change, checksum, items)

    def delete_described(self, up_to: int) -> None:
        self.run("DELETE FROM described WHERE change <= ?", up_to)

    def put_erased(self, keys: Iterable[int]) -> None:
        self.run_for_each("INSERT OR IGNORE INTO erased VALUES (?)", zip(keys))

    def put_calibration(self, key: str, blend: dict[str, float]) -> None:
        self.run("REPLACE INTO calibrations VALUES (?, ?)", key, as_json(blend))

    def _fact(self, name: str) -> Any:
        with self.decoding():
            return from_json(self.value("SELECT value FROM facts WHERE name = ?", name))

    def _items(self, condition: str, *values: object) -> list[StoredItem]:
        columns = "item_id, text, is_listed, named_by, attributes, removal, arrival"
        rows = self.run(f"SELECT {columns} FROM items WHERE {condition} ORDER BY +place", *values)
        with self.decoding():
            return [
                from_json(text)
                | {"item_id": item_id, "is_listed": bool(is_listed), "named_by": named_by}
                | {"attributes": from_json(attributes), "removal": removal, "arrival": arrival}
                for item_id, text, is_listed, named_by, attributes, removal, arrival in rows
            ]


def _event_rows(events: pl.DataFrame, *further: str) -> Iterator[tuple[Any, ...]]:
    import polars as pl

    spelled = {id: person_id(id) for id in events["user_id"].unique() if person_id(id) != id}
    person = pl.lit(None, pl.String)
    if spelled:
        person = pl.col("user_id").replace_strict(spelled, default=None)
    return events.with_columns(person=person).select(*EVENT_COLUMNS, *further).iter_rows()
