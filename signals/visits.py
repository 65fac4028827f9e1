"""Visits: an order, a session, or a user's events with no long pause between them."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import xxhash

from r3rec.signals.numeric.arrays import Floats, Ints, Mask, kernel
from r3rec.signals.paper.timeline import DAY, Timelines

if TYPE_CHECKING:
    import polars as pl

PAUSE = 30 * 60
NO_KEY = 0


class Moments(NamedTuple):
    """Where each request stands in its user's visits."""

    is_between_visits: Mask
    """Then the question is what their next visit will hold, and otherwise what else this one."""
    idle_days: Floats
    """Since their last event, or NaN where that has no time."""

    @classmethod
    def of(cls, timelines: Timelines, now: Floats, is_live: Mask) -> Moments:
        """A stored order is over. One that the request brings along (`is_live`) is a cart."""
        ends = timelines.starts[1:]
        has_events = ends > timelines.starts[:-1]
        lasts = ends[has_events] - 1
        idle, ends_in_order = np.full(len(ends), np.nan), np.zeros(len(ends), bool)
        waited = np.maximum(now[has_events] - timelines.clocks[lasts], 0)
        idle[has_events] = np.where(np.isnan(timelines.times[lasts]), np.nan, waited)
        ends_in_order[has_events] = timelines.in_order[lasts]
        return cls((ends_in_order & ~is_live) | (idle > PAUSE), (idle / DAY).round(6))


def visit_key(order_id: str | None, session_id: str | None) -> int:
    """Odd for an order, and even for a session."""
    if not (named := order_id or session_id):
        return NO_KEY
    return (xxhash.xxh64_intdigest(named.encode()) >> 2 | 1) << 1 | bool(order_id)


def visit_keys(events: pl.DataFrame) -> Ints:
    """Of a Dataset's events."""
    named = events.select("order_id", "session_id")
    distinct = named.unique()
    keys = np.array([visit_key(*row) for row in distinct.iter_rows()], np.int64)
    known = distinct.with_columns(key=keys)
    joined = named.join(known, named.columns, "left", nulls_equal=True, maintain_order="left")
    return joined["key"].to_numpy()


def is_order(keys: Any) -> Any:
    return keys & 1 == 1


@kernel
def visit_numbers(events: Any) -> Ints:
    """Of events that are user by user and oldest first. No two users share a number."""
    numbers = np.zeros(len(events), np.int64)
    for place in range(1, len(events)):
        before, event = events[place - 1], events[place]
        earlier, key = before["visit"], event["visit"]
        if before["user"] != event["user"]:
            is_new = True
        elif earlier & 1 or (earlier != NO_KEY and key != NO_KEY and not key & 1):
            is_new = earlier != key
        else:
            is_new = not np.isnan(event["time"]) and event["clock"] - before["clock"] > PAUSE
        numbers[place] = numbers[place - 1] + is_new
    return numbers
