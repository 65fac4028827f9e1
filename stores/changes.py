"""How a snapshot follows what was written to the database after it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import xxhash

from r3rec.signals.events import EVENT, Events
from r3rec.signals.numeric.arrays import NONE, Floats
from r3rec.signals.visits import visit_key
from r3rec.stores.disk import serialization
from r3rec.stores.disk.database import Database, FeedbackRow
from r3rec.stores.disk.manifest import Head
from r3rec.stores.disk.truth import StoredItem
from r3rec.stores.items.encoder import EncoderIdentity
from r3rec.stores.items.item_table import ItemTable
from r3rec.stores.snapshot import Snapshot

DESCRIBED_AT_ONCE = 2000
EVENTS_AT_ONCE = 100
"""Python lets another thread run only between such steps, and that one may be a request."""


@dataclass(frozen=True)
class Described:
    """Added items' vectors, kept so that only the writer needs the encoder."""

    probe: Floats
    items: ItemTable


def describe(
    snapshot: Snapshot, items: Sequence[StoredItem], earlier: Sequence[ItemTable]
) -> list[tuple[int, bytes]]:
    """Rows for the database."""
    probe, blobs = np.array(snapshot.encoder.identity.probe), []
    for start in range(0, len(items), DESCRIBED_AT_ONCE):
        table = snapshot.describe(items[start : start + DESCRIBED_AT_ONCE], earlier)
        blobs.append(serialization.to_bytes(Described(probe, table)))
    return [(xxhash.xxh32_intdigest(blob), blob) for blob in blobs]


def described_after(database: Database, change: int, encoder: EncoderIdentity) -> list[ItemTable]:
    """Whatever is missing here, damaged or another encoder's, is simply encoded again."""
    rows = database.described_after(change)
    sound = (blob for checksum, blob in rows if xxhash.xxh32_intdigest(blob) == checksum)
    found = (serialization.from_bytes(Described, blob) for blob in sound)
    return [own.items for own in found if encoder.matches(own.probe)]


def with_items(snapshot: Snapshot, database: Database, head: Head) -> Snapshot:
    """Take in all that decides what may be offered, and to whom. No request goes without it."""
    since = snapshot.cursor.change
    if since == head.cursor.change:
        return snapshot
    if items := database.items_rewritten_after(since):
        earlier = described_after(database, since, snapshot.encoder.identity)
        snapshot = snapshot.with_items(snapshot.describe(items, earlier))
    if offers := database.offers_after(since):
        item_ids, attributes, removals, arrivals = zip(*offers, strict=True)
        with database.decoding():
            rows = snapshot.catalogue.rows(item_ids)
            removed = [own > 0 for own in removals]
            snapshot = snapshot.with_offers(rows, attributes, removed, arrivals)
    if forgotten := database.forgotten_after(since):
        snapshot = _without_users(snapshot, forgotten)
    cursor = snapshot.cursor._replace(change=head.cursor.change)
    return replace(snapshot, cursor=cursor, rule=head.rule)


def _without_users(snapshot: Snapshot, first_places: Sequence[int]) -> Snapshot:
    new, catalogue = snapshot.without_users(first_places), snapshot.catalogue
    if not len(users := np.array(sorted(new.log.forgotten - snapshot.log.forgotten), np.int64)):
        return new
    nothing = new.log.timelines(np.full(len(users), NONE), catalogue.offers.removed)
    return replace(new, popularity=new.popularity.changed(users, nothing, len(catalogue)))


def with_events(snapshot: Snapshot, database: Database, head: Head) -> Snapshot:
    """After `with_items`. Its cost grows with the events, and with the stale items' users."""
    log, users = snapshot.log, snapshot.log.users_of(snapshot.stale_items)
    user_ids: list[str] = []
    places: list[int] = []
    parts = []
    for rows in database.events_after(snapshot.cursor.place, EVENTS_AT_ONCE):
        with database.decoding():
            parts.append(as_events(rows, snapshot))
        places += [row[0] for row in rows]
        user_ids += [row[1] for row in rows]
    if parts:
        log = log.with_events(user_ids, places, events := np.concatenate(parts, dtype=EVENT))
        users = np.union1d(users, events["user"])
    return replace(snapshot.with_users(log, users), cursor=head.cursor, pending=None)


def as_events(rows: Sequence[FeedbackRow], snapshot: Snapshot) -> Events:
    """Their `user` and `clock` are left at zero."""
    _, _, item_ids, times, quantities, *feedback, orders, sessions = zip(*rows, strict=True)
    events = np.zeros(len(rows), EVENT)
    events["item"] = snapshot.catalogue.rows(item_ids)
    events["kind"] = list(map(cache(snapshot.rule.kind), *feedback, strict=True))
    events["time"], events["quantity"] = np.array([times, quantities], float)
    events["visit"] = list(map(visit_key, orders, sessions, strict=True))
    return events
