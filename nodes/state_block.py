"""From the graph's state back to a block of one, so that every edit to its words is seen."""

from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np

from r3rec.data.case import Weights
from r3rec.nodes.block import Block, Context, Evidence, Neighbours
from r3rec.nodes.intent import intent
from r3rec.nodes.local.clauses import QUOTED_KINDS
from r3rec.nodes.state import State
from r3rec.signals.numeric.arrays import NONE, Ints, Ragged, padded, starts_of
from r3rec.signals.paper.polarity import Horizons, Sides
from r3rec.signals.paper.timeline import Timelines, filled_times
from r3rec.signals.paper.words import Words
from r3rec.signals.ranking.signal_table import SIGNAL_ROWS
from r3rec.signals.visits import Moments

_in_order = itemgetter(*SIGNAL_ROWS)


class StateBlock(Block):
    """Each field is read when a stage first asks for it. Items withdrawn in a pause stay out."""

    def __init__(self, state: State, context: Context) -> None:
        snapshot, request, guests = context.snapshot, state["request"], state.get("new_items") or []
        asker = snapshot.log.row(request.get("user_id") or "")
        askers, warnings = np.array([NONE if asker is None else asker]), list(state["warnings"])
        super().__init__(context, snapshot.with_guests(guests), [request], askers, [warnings])
        self._state, self._guests = state, guests
        self._edits: dict[int, list[str]] = {}

    def read_words(self, keys: Iterable[str]) -> None:
        """Of these keys of the state. A word that the catalogue lacks is added to it first."""
        state: Any = self._state
        lists: list[Any] = []
        if "keyphrases" in keys:
            self._edits = self._edited_keyphrases()
            lists += self._edits.values()
        if "polarity" in keys:  # an edit may leave out a horizon or a side, which then has no words
            horizons = (state["polarity"].get(name, {}) for name in Horizons._fields)
            sides = [horizon.get(side, {}) for horizon in horizons for side in Sides._fields]
            lists += [state["intents"], *sides]
        words = list(chain.from_iterable(lists))
        if NONE in (rows := self.catalogue.phrase_rows(words)):
            unknown = [word for word, row in zip(words, rows, strict=True) if row == NONE]
            self.catalogue = self.snapshot.with_words(self.catalogue, unknown, self._guests)
            rows = self.catalogue.phrase_rows(words)
        if "polarity" in keys:
            starts = starts_of(list(map(len, lists)))[-6:].tolist()
            self.intents, *found = map(
                _words, lists[-5:], map(rows.__getitem__, map(slice, starts, starts[1:]))
            )
            self.polarity = Horizons(Sides(*found[:2]), Sides(*found[2:]))

    @cached_property
    def events(self) -> Timelines:  # type: ignore[override]
        return self._timelines(self._event_columns)

    @cached_property
    def past(self) -> Timelines:  # type: ignore[override]
        earlier: Any = self._state.get("earlier")
        if not (earlier and earlier["item_id"] and self._state["events"]):
            return self.events.chosen
        earlier = {**earlier, "polarity": [1] * len(earlier["item_id"])}
        joined = {name: earlier[name] + own for name, own in self._event_columns.items()}
        return self._timelines(joined).chosen

    @cached_property
    def moments(self) -> Moments:  # type: ignore[override]
        is_between = self._state.get("question") == "next_visit"
        return Moments(np.array([is_between]), np.array([self._state.get("idle_days")], float))

    @cached_property
    def _event_columns(self) -> dict[str, list[Any]]:
        given: Any = self._state["events"]
        needed = {
            name: [own[name] for own in given] for name in ("item_id", "polarity", "timestamp")
        }
        defaults = {"weight": 1, "visit": 0, "in_order": False}
        return needed | {name: [own.get(name, d) for own in given] for name, d in defaults.items()}

    def _timelines(self, columns: dict[str, list[Any]]) -> Timelines:
        """An event without a visit belongs to the one before it."""
        rows, times = self.catalogue.rows(columns["item_id"]), np.array(columns["timestamp"], float)
        return Timelines(
            np.array([0, len(rows)]),
            rows,
            np.array(columns["polarity"], np.int8),
            np.array(columns["weight"], np.float32),
            filled_times(0 * rows, times),
            times,
            np.maximum.accumulate(np.array(columns["visit"], np.int64)),
            np.array(columns["in_order"], bool),
        ).where(~self.catalogue.offers.removed[rows])

    @cached_property
    def seen(self) -> Ragged:  # type: ignore[override]
        """An event that was put into the state counts too."""
        events, may_repeat = self.events, bool(self.requests[0].get("allow_repeats"))
        rows = events.items[(events.signs < 0) | (not may_repeat)]
        return _one(np.append(rows, self.catalogue.rows(self._state.get("seen", ()))))

    @cached_property
    def keyphrases(self) -> Ints:  # type: ignore[override]
        return self.keyphrases_of(self.events.items)

    @cached_property
    def neighbours(self) -> Neighbours:  # type: ignore[override]
        given, row = self._state["neighbours"], self.catalogue.row
        liked = [[r for r in map(row, own["liked"]) if r is not None] for own in given]
        similarities = np.array([[own["similarity"] for own in given]], float)
        return Neighbours(np.full(similarities.shape, NONE), similarities, Ragged.of(liked))

    @cached_property
    def slates(self) -> Ragged:  # type: ignore[override]
        rows = self.catalogue.rows(dict.fromkeys(self._state["slate"]))
        return _one(rows[self.catalogue.available[rows]])

    @cached_property
    def evidence(self) -> Evidence:  # type: ignore[override]
        given, row = self._state["evidence"], self.catalogue.row
        rows = self.catalogue.rows(given)
        kept = self.catalogue.available[rows]
        values = chain.from_iterable(_in_order(own["signals"]) for own in given.values())
        signals = np.fromiter(values, np.float32).reshape(-1, len(SIGNAL_ROWS))[kept].T.copy()
        anchors = [
            row(own["closest"].get(kind, "")) for own in given.values() for kind in QUOTED_KINDS
        ]
        closest = np.array([NONE if r is None else r for r in anchors], np.int64)
        by_kind = closest.reshape(-1, len(QUOTED_KINDS))[kept].T
        return Evidence(_one(rows[kept]), signals, dict(zip(QUOTED_KINDS, by_kind, strict=True)))

    @cached_property
    def intent_edits(self) -> Words:
        stated, inferred = (_by_row(words) for words in (self.intents, intent(self)))
        if stated == inferred:
            return Words.none(1)
        stated, inferred = (_by_row(words.shares()) for words in (self.intents, intent(self)))
        gains = {row: stated.get(row, 0) - inferred.get(row, 0) for row in stated | inferred}
        return Words(np.array([list(gains)], np.int64), np.array([list(gains.values())], float))

    def keyphrases_of(self, rows: Ints) -> Ints:
        keyphrases = super().keyphrases_of(rows)
        for row, words in self._edits.items():
            keyphrases = padded(keyphrases, len(words), NONE)
            keyphrases[rows == row] = padded(
                self.catalogue.phrase_rows(words), keyphrases.shape[1], NONE
            )
        return keyphrases

    def keyphrase_words(self, row: int) -> list[str]:
        return self._edits[row] if row in self._edits else super().keyphrase_words(row)

    def sketches(self, request: int) -> list[str]:
        if (self.neighbours.users != NONE).any():  # found just now
            return super().sketches(request)
        return [own["sketch"] for own in self._state.get("neighbours", ())][
            : self.neighbours.users.size
        ]

    def _edited_keyphrases(self) -> dict[int, list[str]]:
        """An item of the history that the state leaves out has none."""
        given: dict[str, list[str]] = {event["item_id"]: [] for event in self._state["events"]}
        given |= self._state["keyphrases"]
        pairs = zip(self.catalogue.rows(given).tolist(), given.values(), strict=True)
        return {row: own for row, own in pairs if own != self.catalogue.words(row).keyphrases}


def _one(rows: Ints) -> Ragged:
    return Ragged(np.array([0, len(rows)]), rows)


def _words(weights: Weights, rows: Ints) -> Words:
    return Words(rows[None], np.array([list(weights.values())], float))


def _by_row(words: Words) -> dict[int, float]:
    pairs = zip(words.rows[0].tolist(), words.weights[0].tolist(), strict=True)
    return {row: weight for row, weight in pairs if row != NONE}
