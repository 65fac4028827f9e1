"""Events and items that a site posts. Many posts of events share a transaction; each fails alone.

A row is stored as `add` would store it, so an export that holds it too changes nothing.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import xxhash

from r3rec.data.dataset import EVENT_SCHEMA
from r3rec.data.errors import InputError
from r3rec.data.feedback import FeedbackRule, unknown_type
from r3rec.data.reading import ReadOptions
from r3rec.data.reading.ids import GUESTS, NO_ID
from r3rec.data.reading.keys import event_keys
from r3rec.data.rows import ItemRow, checked_events, checked_items, wrong
from r3rec.data.text import MISSING, SESSION_PREFIX, person_id, plain_id
from r3rec.signals.events import EVENT, is_in_the_future
from r3rec.signals.paper.timeline import DAY
from r3rec.stores.disk.database import Database
from r3rec.stores.disk.tombstones import are_erased
from r3rec.stores.disk.truth import TEXT_FIELDS, bare_item
from r3rec.stores.edits import Added, add, future_times_note, put_rewritten
from r3rec.stores.index import Index
from r3rec.stores.snapshot import Snapshot

LARGEST_QUANTITY = 1e12
_ID_FIELDS = ("user_id", "item_id", "order_id", "session_id")


class _Event(NamedTuple):
    user_id: str
    item_id: str
    timestamp: float | None
    event: str | None
    rating: float | None
    quantity: float | None
    order_id: str | None
    session_id: str | None
    event_id: str | None
    bare_event: str | None
    """The type as `bare_key` takes it."""


def store(index: Index, posts: Sequence[list[Any]]) -> list[Added | InputError]:
    """What it returns is on the disk."""
    snapshot, read = index.snapshot(), list[list[_Event] | InputError]()

    def zero_is_guest() -> bool:
        with index.reading() as database:
            return bool(database.layouts().get("zero_is_guest"))

    for rows in posts:
        try:
            given = checked_events(rows)
            is_guest = any(row.get("user_id") == "0" for row in given) and zero_is_guest()
            events = [_event(n, row, snapshot.rule, is_guest) for n, row in enumerate(given)]
            read.append(_with_distinct_ids(events))
        except InputError as error:
            read.append(error)
    sound = [own for own in read if isinstance(own, list)]
    added = iter(_put(index, snapshot, sound) if any(sound) else [Added(0, 0, 0, [])] * len(sound))
    return [next(added) if isinstance(own, list) else own for own in read]


def store_items(index: Index, rows: list[Any]) -> Added:
    """A field is what it is called, whatever a column of that name was in the index's files."""
    with index.reading() as database:
        items = checked_items(rows, database.layouts().get("attributes", {}))
    find = index.snapshot().catalogue.find
    named = {item["item_id"] for item in items if item.keys() & TEXT_FIELDS}
    kept = [item for item in items if item["item_id"] in named or find(item["item_id"]) is not None]
    if items and not kept:
        raise wrong("items", 0, "item_id", "there is no such item, and a new one needs a title")
    if not kept:
        return Added(0, 0, 0, [])
    # A description that is named would leave out the brand, which a file's takes in.
    roles = ItemRow.__annotations__.keys() - {"item_id", "description"}
    columns: Any = {name: name for item in kept for name in item.keys() & roles}
    added = add(index, None, kept, ReadOptions(columns=columns))
    # Which column was read as what is of interest for a file alone.
    notes = [note for note in added.notes if not note.startswith("Items from")]
    if skipped := len(items) - len(kept):
        notes.append(f"Rows without text for items that are not known, skipped: {skipped}")
    return replace(added, notes=notes)


def warm(snapshot: Snapshot) -> None:
    """Load the code that the first post, and the first request after it, would wait for."""
    _keys([[_Event("user", "item", 1, "view", 1, 1, "order", None, None, "view")]])
    log = snapshot.log.with_events(["user"], [0], events := np.zeros(1, EVENT))
    snapshot.with_users(log, events["user"].astype(np.int64))


def _event(number: int, row: Any, rule: FeedbackRule, zero_is_guest: bool) -> _Event:
    def refuse(name: str, problem: str) -> InputError:
        return wrong("events", number, name, problem)

    for name in _ID_FIELDS:
        if (id := row.get(name)) and min(id) < " ":
            raise refuse(name, "it has a control character")
    user, item, order, session = (
        None if (id := row.get(name)) in (None, *NO_ID) else id for name in _ID_FIELDS
    )
    order, session = (None if (id or "-").lower() in MISSING else id for id in (order, session))
    if not item:
        raise refuse("item_id", "it names no item")
    if not user or user.lower() in (*MISSING, *GUESTS) or (user == "0" and zero_is_guest):
        if not (visit := session or order):
            raise refuse("user_id", "give a user's id, or for a guest a session_id or an order_id")
        user = SESSION_PREFIX + visit

    event, rating, quantity = row.get("event"), row.get("rating"), row.get("quantity")
    if event and rule.meaning(event) is None:
        raise refuse("event", f"{event[:60]!r} {unknown_type(event)}")
    if isinstance(rating, str):  # a word such as "like"
        if rule.meaning(rating) is None:
            raise refuse("rating", f"{rating[:60]!r} is not a number")
        event, rating = rating, None
    if rating is not None and rule.is_far_off(rating):
        raise refuse("rating", f"the index's scale is {rule.low:g} to {rule.high:g}")
    if quantity is not None and abs(quantity) > LARGEST_QUANTITY:
        raise refuse("quantity", "it is too large")
    if quantity is not None and quantity < 0:
        event = "return"
    is_empty = quantity == 0 and event is None and rating is None
    said = row.get("timestamp"), "neutral" if is_empty else event, rating, quantity
    return _Event(user, item, *said, order, session, row.get("event_id"), event)


def _with_distinct_ids(events: list[_Event]) -> list[_Event]:
    """An order's id on each of its lines would lose all but the first."""
    first: dict[str, _Event] = {}
    for number, event in enumerate(events):
        if event.event_id and first.setdefault(event.event_id, event) != event:
            raise wrong("events", number, "event_id", "another event of this post has it")
    return events


def _put(index: Index, snapshot: Snapshot, posts: list[list[_Event]]) -> list[Added]:
    posts = [[_as_stored(event, snapshot) for event in post] for post in posts]
    keys, outcomes = iter(_keys(posts)), []
    with index.writing() as database:
        has_erased = database.has_erased()
        lacking = database.lacking_items({event.item_id for post in posts for event in post})
        new_items: list[str] = []
        for post in posts:
            gone = [False] * len(post)
            if has_erased:
                gone = are_erased([event[:3] for event in post], database.which_erased).tolist()
            rows = zip(post, gone, keys, strict=False)
            stored = [e for e, is_gone, own in rows if not is_gone and _put_one(database, e, *own)]
            unknown = sorted(lacking.intersection(event.item_id for event in stored))
            lacking.difference_update(unknown)
            new_items += unknown
            notes = future_times_note(
                sum(is_in_the_future(event.timestamp or 0) for event in stored)
            )
            if unknown:
                notes.append(
                    f"Items known only by their id: {len(unknown)} (first: {unknown[0]!r})"
                )
            outcomes.append(Added(len(stored), len(post) - len(stored), len(unknown), notes))
        if new_items:
            arrival = database.head().cursor.place + 1
            put_rewritten(database, snapshot, [bare_item(id, arrival=arrival) for id in new_items])
        if any(outcome.events for outcome in outcomes):
            database.advance()
    return outcomes


def _as_stored(event: _Event, snapshot: Snapshot) -> _Event:
    """Under the ids that the index knows, or else without a spreadsheet's ".0"."""
    catalogue, user_id = snapshot.catalogue, event.user_id
    row, (person, _) = catalogue.find(event.item_id), snapshot.log.find(user_id) or (None, None)
    return event._replace(
        user_id=user_id if person == person_id(user_id) else person or plain_id(user_id),
        item_id=plain_id(event.item_id) if row is None else catalogue.ids[row],
    )


def _keys(posts: list[list[_Event]]) -> list[tuple[int, int]]:
    schema = {name: EVENT_SCHEMA.get(name, pl.String()) for name in _Event._fields}
    events = pl.DataFrame([tuple(own) for post in posts for own in post], schema, orient="row")
    files = np.arange(len(posts)).repeat(list(map(len, posts)))
    events = events.hstack([pl.Series("file", files)])
    return list(zip(*(keys.to_list() for keys in event_keys(events)), strict=True))


def _put_one(database: Database, event: _Event, key: int, bare_key: int) -> bool:
    """Its id says whether it is new. Without one, only an order or a time of day can say not."""
    if event.event_id:
        if not database.put_event_id(xxhash.xxh3_64_intdigest(event.event_id.encode()) >> 1):
            return False
        is_new = True
    else:
        is_new = not (event.order_id or (event.timestamp or 0) % DAY)
    row = (*event[:5], None, None, *event[5:8], key)
    return database.put_event(row, unless=(None, None) if is_new else (key, bare_key))
