"""`add`, `remove` and `restore`: one transaction each, which readers lay over their generation."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from r3rec.data.errors import InputError
from r3rec.data.text import person_id
from r3rec.signals.events import is_in_the_future
from r3rec.signals.paper.timeline import DAY
from r3rec.stores import changes, forks
from r3rec.stores.disk.database import Database
from r3rec.stores.disk.truth import REMOVED, RESTORED, StoredItem, Truth
from r3rec.stores.index import Index
from r3rec.stores.items.item_table import ItemTable
from r3rec.stores.merging import item_changes
from r3rec.stores.snapshot import Snapshot

if TYPE_CHECKING:
    import polars as pl

    from r3rec.data.reading import ReadOptions, Source


@dataclass(frozen=True)
class Added:
    events: int
    skipped_events: int
    """The index holds them already, or they are a forgotten user's."""
    items: int
    """New or changed."""
    notes: list[str]


def add(
    index: Index, events: Source | None, items: Source | None, options: ReadOptions | None
) -> Added:
    if forks.has_lost_polars():
        return forks.call_apart(_add_to, index.folder, index.chroma_url, events, items, options)

    from r3rec.data.reading import Held, read_dataset
    from r3rec.stores.disk.tombstones import without_erased

    with index.reading() as database:
        held = Held(database.head().rule, database.layouts(), index.snapshot().catalogue.ids)
    reading = read_dataset(events, items, options, held)
    given = Truth.of(reading.dataset)
    earlier = []
    if items is not None:  # encoding is slow, and no other writer should wait for it
        with index.reading() as database:
            snapshot = index.snapshot()
            rewritten = item_changes(database, snapshot, given.items, reading)[0]
        earlier = [snapshot.describe(rewritten)] if rewritten else []
    with index.writing() as database:
        snapshot, rule = index.snapshot(), database.head().rule
        if database.has_erased():
            given = without_erased(given, database.which_erased)
        rewritten, others, notes = item_changes(database, snapshot, given.items, reading)
        put_rewritten(database, snapshot, rewritten, earlier)
        database.put_items(others, database.next_change(), 0)
        changed = len(rewritten) + len(others)
        stored = _put_events(database, _as_stored(given.events, snapshot), reading.is_file)
        if reading.layouts != held.layouts:
            database.put_fact("layouts", reading.layouts)
        # Another writer may have changed the rule while the files were read.
        meanings = rule.events | dict(given.rule.events.items() - held.rule.events.items())
        new_rule = (given.rule if rule.is_assumed else rule).model_copy(update={"events": meanings})
        if stored or changed or new_rule != rule:
            database.advance(rule=new_rule)
    index.settled()
    notes = [*reading.notes, *future_note(given.events), *notes]
    return Added(stored, reading.dataset.events.height - stored, changed, notes)


def _add_to(folder: Path, chroma_url: str | None, *given: Any) -> Added:
    return add(Index(folder, chroma_url), *given)


def future_note(events: pl.DataFrame) -> list[str]:
    return future_times_note(is_in_the_future(events["timestamp"].to_numpy()).sum())


def future_times_note(count: int) -> list[str]:
    return [f"Times in the future, set aside so that their events count as untimed: {count:,}"][
        :count
    ]


def _as_stored(events: pl.DataFrame, snapshot: Snapshot) -> pl.DataFrame:
    """Under the ids that the index knows, where a spreadsheet has respelled them."""
    catalogue = snapshot.catalogue
    users = {id: snapshot.log.find(id) for id in events["user_id"].unique()}
    items = {id: catalogue.find(id) for id in events["item_id"].unique()}
    spellings = {
        "user_id": {id: own[0] for id, own in users.items() if own and own[0] != person_id(id)},
        "item_id": {
            id: catalogue.ids[row]
            for id, row in items.items()
            if row is not None and catalogue.ids[row] != id
        },
    }
    respelled = [events[name].replace(own) for name, own in spellings.items() if own]
    return events.with_columns(respelled) if respelled else events


def _put_events(database: Database, events: pl.DataFrame, is_file: bool) -> int:
    stored = database.put_events(events) if events.height else 0
    if not stored and events.height == 1 and _happens_again(database, events, is_file):
        return database.put_events(events.with_columns(key=None, bare_key=None))
    return stored


def _happens_again(database: Database, events: pl.DataFrame, is_file: bool) -> bool:
    """Whether an event on its own is new, although the index holds its like.

    Only an order or a time of day can show that it is the same one. A file is also the same where
    it repeats the last thing that its user did with the item.
    """
    event = events.row(0, named=True)
    if event["order_id"] or (event["timestamp"] or 0) % DAY:
        return False
    if not is_file:
        return True
    earlier = [row for row in database.events_of(event["user_id"]) if row[2] == event["item_id"]]
    same_day = [row[5:7] for row in earlier if row[3] == event["timestamp"]]
    return same_day[-1:] not in ([], [(event["rating"], event["event"])])


def put_rewritten(
    database: Database,
    snapshot: Snapshot,
    items: Sequence[StoredItem],
    earlier: Sequence[ItemTable] = (),
) -> None:
    change = database.next_change()
    for row in changes.describe(snapshot, items, earlier):
        database.put_described(change, *row)
    database.put_items(items, change, change)


def remove(index: Index, typed_ids: Sequence[str]) -> None:
    _set_removal(index, typed_ids, REMOVED)


def restore(index: Index, typed_ids: Sequence[str]) -> None:
    _set_removal(index, typed_ids, RESTORED)


def _set_removal(index: Index, typed_ids: Sequence[str], removal: int) -> None:
    with index.writing() as database:
        catalogue = index.snapshot().catalogue
        rows, removed = known(typed_ids, catalogue.find, "item"), catalogue.offers.removed.copy()
        removed[rows] = removal == REMOVED
        if removed.all():
            raise InputError("An index needs at least one item. Nothing was changed.")
        items = database.items(catalogue.ids[row] for row in rows)
        database.put_items(
            ({**item, "removal": removal} for item in items), database.next_change(), 0
        )
        database.advance()
    index.settled()


def known[Found](
    typed_ids: Iterable[str], find: Callable[[str], Found | None], kind: str
) -> list[Found]:
    found = {typed: find(typed) for typed in typed_ids}
    if unknown := [repr(typed) for typed, own in found.items() if own is None]:
        message = f"The index has no {kind} {', '.join(unknown[:10])}. Nothing was changed."
        raise InputError(message, "id")
    return list(dict.fromkeys(own for own in found.values() if own is not None))
