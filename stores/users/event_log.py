"""Each user's events: those of a generation, and those added since."""

import copy
import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from r3rec.data.text import id_spellings
from r3rec.signals.items.behaviour import EventArrays
from r3rec.signals.paper.timeline import Past, in_time_order
from r3rec.stores.items.item_table import positions


@dataclass(frozen=True)
class Histories:
    user_ids: list[str]
    events: EventArrays
    """User by user, each in time order."""


def as_past(events: EventArrays, item_ids: list[str]) -> list[Past]:
    items = [item_ids[row] for row in events.items.tolist()]
    times = [None if math.isnan(time) else time for time in events.times.tolist()]
    return list(zip(items, events.polarities.tolist(), times, strict=True))


class EventLog:
    """Never changed in place."""

    def __init__(self, histories: Histories, item_ids: list[str]) -> None:
        self.histories = histories
        self.rows = positions(histories.user_ids)
        self._item_ids = item_ids
        self._starts = np.searchsorted(histories.events.users, np.arange(len(self.rows) + 1))
        self._added: dict[str, list[Past]] = {}
        self._removed: frozenset[str] = frozenset()

    def changed(self, added: Iterable[tuple[str, Past]], removed: frozenset[str]) -> "EventLog":
        new = copy.copy(self)
        new._removed = removed
        newest: dict[str, list[Past]] = {}
        for user_id, event in added:
            newest.setdefault(user_id, []).append(event)
        merged = {user: self._added.get(user, []) + events for user, events in newest.items()}
        new._added = self._added | merged
        return new

    def find(self, typed: str) -> str | None:
        """The stored id that a typed one stands for."""
        return next(
            (id for id in id_spellings(typed) if id in self.rows or id in self._added), None
        )

    def history(self, user_id: str | None) -> list[Past]:
        """Oldest first, without removed items."""
        events: list[Past] = []
        if user_id in self.rows:
            row = self.rows[user_id]
            own = self.histories.events.select(slice(self._starts[row], self._starts[row + 1]))
            events = as_past(own, self._item_ids)
        if user_id in self._added:
            events = in_time_order(events + self._added[user_id])
        return [e for e in events if e[0] not in self._removed] if self._removed else events

    def users_of(self, item_ids: set[str], item_rows: Iterable[int]) -> set[str]:
        """Everyone with an event on one of these items."""
        if not item_ids:
            return set()
        events, names = self.histories.events, self.histories.user_ids
        stored = {names[row] for row in events.users[np.isin(events.items, list(item_rows))]}
        added = (user for user, past in self._added.items() if any(e[0] in item_ids for e in past))
        return stored.union(added)
