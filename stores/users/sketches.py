"""Users' sketches, in both views (§2.3)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from r3rec.data.settings import Settings
from r3rec.signals.numeric.arrays import Ints, Ragged, starts_of
from r3rec.signals.numeric.quantised import Quantised
from r3rec.signals.paper.intent import top_intents
from r3rec.signals.paper.neighbours import Sketch
from r3rec.signals.paper.polarity import mine_polarity
from r3rec.signals.paper.timeline import Timelines
from r3rec.stores.items.catalogue import Catalogue
from r3rec.stores.users.event_log import EventLog

LIKED_ITEMS = 50
BLOCK = 1024


@dataclass(frozen=True)
class Sketches:
    """Of users who have chosen something. Anyone else has nothing to pass on."""

    users: Ints
    intents: Ints
    keyphrases: Ints
    vectors: Quantised
    terms: Ragged
    liked: Ragged

    @classmethod
    def of(
        cls, users: Ints, timelines: Timelines, catalogue: Catalogue, settings: Settings
    ) -> Self:
        recent = timelines.last(settings.history_limit)
        aged, take = recent.aged(settings), catalogue.take
        # A sketch has its keyphrases even where the polarity stage is switched off.
        mining = settings.model_copy(update={"without": ()})
        polarity = mine_polarity(aged, take(recent.items, "keyphrases"), catalogue.idf, mining)
        intents = top_intents(aged, take(recent.items, "category_rows"), settings)
        sketch, likes = Sketch(intents, polarity.long.liked), recent.where(recent.signs > 0)
        liked = np.unique((likes.users << 32 | likes.items)[likes.places_back < LIKED_ITEMS])
        return cls(
            users,
            sketch.intents.rows.astype(np.int32),
            sketch.keyphrases.rows.astype(np.int32),
            Quantised.of(sketch.dense_view(catalogue.embed)),
            sketch.sparse_view(recent.chosen.rows),
            Ragged.grouped(liked >> 32, liked & 0xFFFFFFFF, len(users)),
        ).select(np.flatnonzero(np.diff(recent.chosen.starts)))

    @classmethod
    def of_users(
        cls,
        users: Ints,
        log: EventLog,
        catalogue: Catalogue,
        settings: Settings,
        report: Callable[[float], None] = lambda done: None,
    ) -> Self:
        parts = []
        for start in range(0, max(len(users), 1), BLOCK):
            report(start / max(len(users), 1))
            block = users[start : start + BLOCK]
            timelines = log.timelines(block, catalogue.offers.removed)
            parts.append(cls.of(block, timelines, catalogue, settings))
        return cls.joined(parts)

    @classmethod
    def joined(cls, parts: Sequence[Sketches]) -> Self:
        def ragged(lists: list[Ragged]) -> Ragged:
            sizes = np.concatenate([np.diff(own.starts) for own in lists])
            return Ragged(starts_of(sizes), np.concatenate([own.values for own in lists]))

        return cls(
            np.concatenate([part.users for part in parts]),
            np.concatenate([part.intents for part in parts]),
            np.concatenate([part.keyphrases for part in parts]),
            Quantised.joined([part.vectors for part in parts]),
            ragged([part.terms for part in parts]),
            ragged([part.liked for part in parts]),
        )

    def select(self, rows: Ints) -> Self:
        words = self.users[rows], self.intents[rows], self.keyphrases[rows]
        lists = self.terms.select(rows), self.liked.select(rows)
        return type(self)(*words, self.vectors.select(rows), *lists)
