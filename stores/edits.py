"""`add` and `remove`: each is one SQLite transaction, which readers lay over their generation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from r3rec.data.errors import InputError
from r3rec.data.request import Item
from r3rec.stores.disk.database import Database
from r3rec.stores.index import Index
from r3rec.stores.snapshot import Snapshot

if TYPE_CHECKING:
    from r3rec.data.reading import Reading


@dataclass(frozen=True)
class Added:
    events: int
    skipped_events: int
    """The index holds them already, or they are a forgotten user's."""
    items: int
    """New or changed."""
    notes: list[str]


def add(index: Index, reading: "Reading") -> Added:
    with index.writing() as database:
        snapshot = index.snapshot()
        catalogue, log = snapshot.catalogue, snapshot.log
        items = _new_or_changed(reading, snapshot, database)
        profiles = snapshot.describe(items)
        events = [
            (log.find(user) or user, catalogue.find(item) or item, *rest)
            for user, item, *rest in reading.dataset.events.iter_rows()
        ]
        with database.transaction():
            change = database.last_change() + 1
            database.put_items(items, profiles, change)
            database.put_rule(reading.rule)
            stored = database.put_events(events, change) if events else 0  # type: ignore[arg-type]
    notes = list(reading.notes)
    if gone := sum(
        catalogue.find(id) in catalogue.removed for id in reading.dataset.items["item_id"]
    ):
        notes.append(f"Items that were removed, and stay so until they are restored: {gone}")
    return Added(stored, len(events) - stored, len(items), notes)


def _new_or_changed(reading: "Reading", snapshot: Snapshot, database: Database) -> list[Item]:
    """What a file leaves out does not erase what the index knows."""
    items: dict[str, Item] = {}
    for row in reading.dataset.items.iter_rows(named=True):
        typed = row["item_id"]
        item_id = snapshot.catalogue.find(typed) or typed
        old = database.item(item_id)
        given = {
            field: value
            for field, value in row.items()
            if value and not (old and _keeps(old, field, typed, reading))
        }
        item = {**(old or row), **given, "item_id": item_id}
        if item != old:
            items[item_id] = item  # type: ignore[assignment]
    return list(items.values())


def _keeps(old: Item, field: str, typed: str, reading: "Reading") -> bool:
    is_blank = old.get(field) in ("", [], old["item_id"])
    return not is_blank and typed in reading.stand_ins.get(field, ())


def remove(index: Index, typed_ids: Sequence[str]) -> None:
    with index.writing() as database:
        catalogue = index.snapshot().catalogue
        item_ids = known_ids(typed_ids, catalogue.find, "item")
        if catalogue.removed.union(item_ids).issuperset(catalogue.ids):
            raise InputError("An index needs at least one item. Nothing was changed.")
        with database.transaction():
            database.set_removed(item_ids, True, database.last_change() + 1)


def restore(index: Index, typed_ids: Sequence[str]) -> None:
    with index.writing() as database:
        snapshot = index.snapshot()
        item_ids = known_ids(typed_ids, snapshot.catalogue.find, "item")
        # A generation leaves out the items that were removed before it, and their events.
        absent = sorted(set(item_ids).difference(snapshot.catalogue.table.ids))
        items = [item for item in map(database.item, absent) if item]
        profiles = snapshot.describe(items)
        with database.transaction():
            change = database.last_change() + 1
            database.put_items(items, profiles, change)
            database.renew_events((item["item_id"] for item in items), change)
            database.set_removed(item_ids, False, change)


def known_ids(typed_ids: Sequence[str], find: Callable[[str], str | None], kind: str) -> list[str]:
    found = {typed: find(typed) for typed in typed_ids}
    if unknown := [repr(typed) for typed, id in found.items() if id is None]:
        raise InputError(f"The index has no {kind} {', '.join(unknown[:10])}. Nothing was changed.")
    return list(dict.fromkeys(filter(None, found.values())))
