"""Each user's events: those of a generation, and those added since."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, count
from typing import Self

import numpy as np

from r3rec.data.text import id_spellings, person_id
from r3rec.signals.events import EVENT, Events, arrived, kind_weights, net_timelines
from r3rec.signals.numeric.arrays import Floats, Ints, Mask, spans
from r3rec.signals.paper.timeline import Timelines
from r3rec.stores.texts import Texts, text_hash, text_hashes


@dataclass(frozen=True)
class Histories:
    user_ids: Texts
    id_hashes: Ints
    """In ascending order."""
    id_rows: Ints
    first_places: Ints
    """Of each user's first event in the database. A forgotten user is known by that alone."""
    starts: Ints
    events: Events
    """User by user, in order of arrival."""
    weights: Floats
    """For each kind of event."""
    newest: float
    """Of the clocks."""
    is_timed: bool

    @classmethod
    def of(cls, user_ids: Sequence[str], first_places: Ints, events: Events) -> Self:
        order = np.argsort(hashes := text_hashes(user_ids))
        weights, newest = kind_weights(events), float(events["clock"].max(initial=0))
        ids = Texts.of(user_ids), hashes[order], order
        is_timed = not np.isnan(events["time"]).all()
        return cls(*ids, first_places, order, events, weights, newest, is_timed).of_events(events)

    def of_events(self, events: Events) -> Self:
        """The same users, with these events."""
        grouped = events[np.argsort(events["user"], kind="stable")]
        starts = np.searchsorted(grouped["user"], np.arange(len(self.user_ids) + 1))
        return replace(self, starts=starts, events=grouped)

    def row(self, user_id: str) -> int | None:
        place = self.id_hashes.searchsorted(text_hash(user_id))
        row = int(self.id_rows[place]) if place < len(self.id_rows) else None
        return row if row is not None and self.user_ids[row] == user_id else None


@dataclass(frozen=True)
class EventLog:
    """Never changed in place. A new user's row comes after the generation's."""

    fitted: Histories
    later: Events = field(default_factory=lambda: np.zeros(0, EVENT))
    later_users: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    """The `user` of each of `later`, by which they are sorted."""
    new_rows: dict[str, int] = field(default_factory=dict)
    new_first_places: tuple[int, ...] = ()
    forgotten: frozenset[int] = frozenset()

    @property
    def user_count(self) -> int:
        return len(self.fitted.user_ids) + len(self.new_first_places)

    @cached_property
    def now(self) -> float:
        """The time of the newest event, or NaN where none has one."""
        stored = self.fitted.newest if self.fitted.is_timed else np.nan
        return float(np.fmax.reduce(self.later["time"], initial=stored))

    def user_ids(self) -> Iterator[str]:
        rows = chain(zip(self.fitted.user_ids, count()), self.new_rows.items())
        return (user_id for user_id, row in rows if row not in self.forgotten)

    def row(self, user_id: str) -> int | None:
        row = self.new_rows.get(person := person_id(user_id))
        row = self.fitted.row(person) if row is None else row
        return None if row in self.forgotten else row

    def find(self, typed: str) -> tuple[str, int] | None:
        """The stored id that a typed one stands for, and its row."""
        for spelling in id_spellings(typed):
            if (row := self.row(spelling)) is not None:
                return person_id(spelling), row
        return None

    def timelines(self, users: Ints, removed: Mask, further: Events | None = None) -> Timelines:
        """The net events of these users, without removed items. A negative row has none stored.

        The `user` of a `further` event is a place in `users`.
        """
        fitted, parts = self.fitted, []
        rows = np.where(users < 0, self.user_count, users)
        bounds = fitted.starts.take([rows, rows + 1], mode="clip")
        sources = [(fitted.events, bounds)]
        if len(self.later):
            sources.append((self.later, self.later_users.searchsorted([rows, rows + 1])))
        for events, (first, past) in sources:
            parts.append(events.take(spans(first, past)))
            parts[-1]["user"] = np.arange(len(users)).repeat(past - first)
        events = np.concatenate(parts if further is None else [*parts, further], dtype=EVENT)
        return net_timelines(events[~removed[events["item"]]], len(users), fitted.weights)

    def users_of(self, items: Ints) -> Ints:
        """Everyone with an event on one of these items."""
        if not len(items):
            return np.zeros(0, np.int64)
        both = self.fitted.events, self.later
        found = [own["user"][np.isin(own["item"], items, kind="table")] for own in both]
        return np.setdiff1d(np.concatenate(found), list(self.forgotten)).astype(np.int64)

    def with_events(self, user_ids: Sequence[str], places: Sequence[int], events: Events) -> Self:
        """Fills in the `user` and the `clock` of these events."""
        rows: dict[str, int] = {}
        new_rows, first_places = dict(self.new_rows), list(self.new_first_places)
        for user_id, place in zip(user_ids, places, strict=True):
            if user_id not in rows:
                row = new_rows.get(person := person_id(user_id))
                row = self.fitted.row(person) if row is None else row
                if row is None or row in self.forgotten:
                    row = new_rows[person] = len(self.fitted.user_ids) + len(first_places)
                    first_places.append(place)
                rows[user_id] = row
        events["user"] = np.fromiter(map(rows.__getitem__, user_ids), np.int32)
        arrived(events, max(self.fitted.newest, self.later["clock"].max(initial=0)))
        added = events[np.argsort(events["user"], kind="stable")]
        later = np.insert(self.later, self.later_users.searchsorted(added["user"], "right"), added)
        new = {"new_rows": new_rows, "new_first_places": tuple(first_places)}
        return replace(self, later=later, later_users=later["user"].astype(np.int64), **new)  # type: ignore[arg-type]

    def without(self, first_places: Sequence[int]) -> Self:
        places = np.append(self.fitted.first_places, self.new_first_places)
        rows = np.flatnonzero(np.isin(places, first_places))
        return replace(self, forgotten=self.forgotten.union(rows.tolist()))
