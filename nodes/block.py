"""What the stages work on: a block of requests, as row numbers and arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from r3rec.data.request import Request
from r3rec.data.result import Result
from r3rec.nodes.steering.matching import Match, Wish, Wishes
from r3rec.nodes.steering.stated import Stated, avoided_phrases, stated_in
from r3rec.signals.items.habits import own_items
from r3rec.signals.numeric.arrays import NONE, Floats, Ints, Mask, Ragged, padded
from r3rec.signals.paper.adapter import interest_vectors
from r3rec.signals.paper.neighbours import sketch_text
from r3rec.signals.paper.polarity import Horizons
from r3rec.signals.paper.timeline import DAY, Aged, Timelines
from r3rec.signals.paper.words import Words
from r3rec.signals.visits import Moments
from r3rec.stores.items.catalogue import Catalogue
from r3rec.stores.snapshot import Snapshot

if TYPE_CHECKING:
    from r3rec.nodes.llm.judge import LLMJudge


@dataclass(frozen=True)
class Context:
    """What the graph's state never holds: the index and the LLM."""

    snapshot: Snapshot
    llm: LLMJudge | None = None


class Neighbours(NamedTuple):
    users: Ints
    """Requests × neighbours, padded with NONE. They must not reach the state."""
    similarities: Floats
    """NaN for nobody."""
    liked: Ragged
    """A list for each entry of those."""


class Evidence(NamedTuple):
    slates: Ragged
    signals: Floats
    """SIGNALS × the candidates of all slates."""


class Block:
    """One request is a block of one. Each stage fills the field that STAGES names for it."""

    events: Timelines
    """The last H_max of each request."""
    past: Timelines
    """What each user has chosen, in those events and long before them."""
    moments: Moments
    seen: Ragged
    """What a search must leave out, by all of a user's events."""
    keyphrases: Ints
    """A row for each event."""
    intents: Words
    polarity: Horizons
    neighbours: Neighbours
    slates: Ragged
    evidence: Evidence
    results: list[Result]

    def __init__(
        self,
        context: Context,
        catalogue: Catalogue,
        requests: Sequence[Request],
        askers: Ints,
        warnings: list[list[str]],
    ) -> None:
        """`askers` are the users' rows, or NONE. `catalogue` has the requests' own items too."""
        self.snapshot, self.llm, self.settings = (
            context.snapshot,
            context.llm,
            context.snapshot.settings,
        )
        self.catalogue, self.requests, self.askers = catalogue, requests, askers
        self.warnings = warnings

    def __len__(self) -> int:
        return len(self.requests)

    @cached_property
    def aged(self) -> Aged:
        return self.events.aged(self.settings)

    @cached_property
    def interests(self) -> Floats:
        """For each request, the rows z_u, q^S and q^L."""
        return interest_vectors(self.intents, self.polarity, self.catalogue.embed)

    @cached_property
    def fused(self) -> Floats:
        """h_u."""
        return self.snapshot.models.adapter.fuse(self.interests)

    @cached_property
    def next_item(self) -> Floats:
        """The transformer's query, for retrieval and as evidence. Zero where nothing was chosen."""
        chosen = self.events.chosen
        columns, places = self.catalogue.columns_for(chosen.items, ["sequence"])
        histories = Ragged(chosen.starts, places)
        return self.snapshot.models.sequence.queries(columns["sequence"], histories)

    @cached_property
    def own_items(self) -> tuple[Ragged, Floats]:
        return own_items(self.past, self.moments)

    @cached_property
    def may_repeat(self) -> Mask:
        return np.array([bool(request.get("allow_repeats")) for request in self.requests])

    @cached_property
    def now(self) -> Floats:
        """NaN for a user whose events have no times."""
        lasts = padded(self.events.times, 1, np.nan)[self.events.starts[1:] - 1]
        return lasts + self.moments.idle_days * DAY

    @cached_property
    def shelves(self) -> dict[str, Mask]:
        """Which requests ask for each shelf but `for_you`, which stands in where a shelf is about
        a history and there is none."""
        names = np.array([own.get("shelf") or "for_you" for own in self.requests])
        shelves = {name: names == name for name in sorted(set(names.tolist()) - {"for_you"})}
        for name in shelves.keys() & {"similar", "together"}:
            shelves[name] &= np.diff(self.events.chosen.starts) > 0
        return shelves

    @cached_property
    def stated(self) -> dict[int, Stated]:
        """Of the requests that state anything."""
        return {
            place: stated_in(request, self.catalogue)
            for place, request in enumerate(self.requests)
            if request.get("query") or request.get("avoid")
        }

    @cached_property
    def wishes(self) -> dict[int, Wishes]:
        """What is stated, matched with the catalogue."""
        catalogue, matches, found = self.catalogue, dict[tuple[str, int], Match](), {}
        for place, stated in self.stated.items():
            request, wishes = self.requests[place], Wishes([], [], [])
            items = avoided_phrases(request, catalogue)
            typed = [*(request.get("avoid") or ()), request.get("query") or ""]
            typed += [catalogue.words(row).title for row in items.values() if row != NONE]
            spelling = {text.lower(): text for text in typed}
            for phrase, strength in stated.items():
                key = phrase, items.get(phrase, NONE)
                match = matches.setdefault(
                    key, Match(*key, catalogue, self.snapshot.searches("text"))
                )
                text = spelling.get(phrase) or catalogue.spelled(phrase)
                if not match.is_found:
                    wishes.unmatched.append(text)
                else:
                    side = wishes.wanted if strength > 0 else wishes.avoided
                    side.append(Wish(match, abs(strength), text))
            found[place] = wishes
        return found

    def keyphrases_of(self, rows: Ints) -> Ints:
        return self.catalogue.take(rows, "keyphrases")

    def keyphrase_words(self, row: int) -> list[str]:
        return self.catalogue.words(row).keyphrases

    def sketches(self, request: int) -> list[str]:
        """Of its neighbours."""
        memory, catalogue = self.snapshot.memory, self.catalogue
        words = (
            memory.words(user) for user in self.neighbours.users[request].tolist() if user >= 0
        )
        return [
            sketch_text(
                [
                    catalogue.spelled(p)
                    for p in catalogue.phrases(intents)
                    if not catalogue.is_inferred(p)
                ],
                catalogue.phrases(own),
            )
            for intents, own in words
        ]
