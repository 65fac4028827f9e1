"""From the graph's state back to a block of one, so that every edit to its words is seen."""

from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np

from r3rec.data.case import Weights
from r3rec.nodes.block import Block, Context, Evidence, Neighbours
from r3rec.nodes.intent import inferred_intents
from r3rec.nodes.polarity import inferred_polarity
from r3rec.nodes.state import State
from r3rec.nodes.steering.stated import (
    LIKED_KEYWORD,
    Stated,
    intent_edits,
    raised,
    stated_in,
    with_words,
)
from r3rec.nodes.wording import intent_names
from r3rec.signals.numeric.arrays import NONE, Ints, Ragged, padded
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
        self._state = state
        self._edits: dict[int, list[str]] = {}

    def read_words(self, keys: Iterable[str]) -> None:
        """Of these keys of the state. A word that the catalogue lacks is added to it first."""
        self._learn(stated_in(self.requests[0], self.catalogue))
        if "keyphrases" in keys:
            self._edits = self._edited_keyphrases()
            self._learn(chain.from_iterable(self._edits.values()))
        if "intents" in keys:
            intents, inferred = self._state["intents"], self._inferred_intents
            self._learn(chain(intents.keys() - inferred.keys(), *self._sides))
            rows = self.catalogue.phrase_rows(intents).tolist()
            query = (self.requests[0].get("query") or "").lower()
            rows = [
                inferred[name][0] if name in inferred and name != query else row
                for name, row in zip(intents, rows, strict=True)
            ]
            self.intents = _words(intents, np.array(rows, np.int64))
            found = [_words(side, self.catalogue.phrase_rows(side)) for side in self._sides]
            self.polarity = Horizons(Sides(*found[:2]), Sides(*found[2:]))

    @cached_property
    def stated(self) -> dict[int, Stated]:
        """The request's own phrases count for as long as the state holds them."""
        asked, intents = stated_in(self.requests[0], self.catalogue), self._state["intents"]
        inferred = {n.lower(): own[1] for n, own in self._inferred_intents.items()}
        stated = intent_edits(intents, inferred, [p for p, own in asked.items() if own > 0])
        mined = chain.from_iterable(inferred_polarity(self))
        for place, (given, words) in enumerate(zip(self._sides, mined, strict=True)):
            before = dict(
                zip(self.catalogue.phrases(words.rows[0]), words.weights[0], strict=False)
            )
            if place % 2:
                before = {p: weight for p, weight in before.items() if asked.get(p) != -1}
                stated |= dict.fromkeys(raised(given, before), -1.0)
            else:
                stated = dict.fromkeys(raised(given, before), LIKED_KEYWORD) | stated
        self._learn(stated)
        return {0: stated} if stated else {}

    @cached_property
    def _sides(self) -> list[Weights]:
        """An edit may leave out a horizon or a side, which then has no words."""
        polarity: Any = self._state["polarity"]
        horizons = [polarity.get(name, {}) for name in Horizons._fields]
        return [horizon.get(side, {}) for horizon in horizons for side in Sides._fields]

    @cached_property
    def _inferred_intents(self) -> dict[str, tuple[int, float]]:
        """The row and the weight of each, by the name that the state gives it."""
        intents = inferred_intents(self)
        pairs = zip(intents.rows[0].tolist(), intents.weights[0].tolist(), strict=True)
        return dict(zip(intent_names(self, intents, 0), pairs, strict=False))

    def _learn(self, words: Iterable[str]) -> None:
        self.catalogue = with_words(self.catalogue, self.snapshot.encoder, words)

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
        rows = self.events.items[(self.events.signs < 0) | ~self.may_repeat]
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
        given = self._state["evidence"]
        rows = self.catalogue.rows(given)
        kept = self.catalogue.available[rows]
        values = chain.from_iterable(_in_order(own["signals"]) for own in given.values())
        signals = np.fromiter(values, np.float32).reshape(-1, len(SIGNAL_ROWS))[kept].T.copy()
        return Evidence(_one(rows[kept]), signals)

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
