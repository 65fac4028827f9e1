"""One consistent, unchanging view of an index: all that a request reads."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from r3rec.data.feedback import FeedbackRule
from r3rec.data.settings import Settings
from r3rec.signals.events import Events
from r3rec.signals.items.behaviour import CoOccurrence
from r3rec.signals.items.linear import LinearModels
from r3rec.signals.items.newcomers import Newcomers, stand_in_columns
from r3rec.signals.items.popularity import FittedPopularity, Popularity
from r3rec.signals.items.projections import TextProjections
from r3rec.signals.numeric.arrays import NONE, Ints
from r3rec.signals.numeric.ivf import IVFIndex
from r3rec.signals.paper.adapter import Adapter
from r3rec.signals.ranking.ranker import Ranker
from r3rec.signals.sequence.model import SequenceModel
from r3rec.stores.cursor import Cursor
from r3rec.stores.items.catalogue import Catalogue, Vocabulary
from r3rec.stores.items.encoder import Encoder, EncoderIdentity
from r3rec.stores.items.featurizer import Corpus, ItemFeaturizer, TaggedItem
from r3rec.stores.items.item_table import ItemTable
from r3rec.stores.items.offers import Offers
from r3rec.stores.users.dense import DenseView, ExactView
from r3rec.stores.users.event_log import EventLog, Histories
from r3rec.stores.users.memory import FittedMemory, UserMemory
from r3rec.stores.users.sketches import Sketches

GUEST_CATALOGUES = 32
GUEST_CHARACTERS = 500_000
LEARNED_COLUMNS = (
    "people",
    "moments",
    "approval",
    "audience",
    "sequence",
    "repeat_rate",
    "interval",
)


@dataclass(frozen=True)
class Models:
    """What training learned, apart from the transformer's item vectors."""

    sequence: SequenceModel
    adapter: Adapter
    ranker: Ranker
    paper_ranker: Ranker
    """Over the paper's signals alone."""


@dataclass(frozen=True)
class Derived:
    """All that is worked out from the events and the items. A generation stores it."""

    items: ItemTable
    vocabulary: Vocabulary
    offers: Offers
    corpus: Corpus
    histories: Histories
    memory: FittedMemory
    popularity: FittedPopularity
    counts: CoOccurrence
    linear: LinearModels
    projections: TextProjections
    text_search: IVFIndex
    sequence_search: IVFIndex
    models: Models


Pending = Callable[[str], Events]
"""A user's events that the database holds, and a snapshot has not taken in yet."""


@dataclass(frozen=True)
class Snapshot:
    derived: Derived
    settings: Settings
    encoder: Encoder
    rule: FeedbackRule
    models: Models
    catalogue: Catalogue
    log: EventLog
    memory: UserMemory
    popularity: Popularity
    generation: str
    cursor: Cursor
    stale_items: Ints
    """They have changed, and their users are still to be sketched and counted again."""
    pending: Pending | None = None
    _guests: dict[str, Catalogue] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls,
        derived: Derived,
        settings: Settings,
        encoder: EncoderIdentity,
        rule: FeedbackRule,
        dense: DenseView | None = None,
        generation: str = "",
        cursor: Cursor = Cursor(),  # noqa: B008
    ) -> Self:
        """With no `dense` view, the sketches are searched exactly."""
        return cls(
            derived,
            settings,
            Encoder(encoder),
            rule,
            derived.models,
            Catalogue.of(derived.items, derived.vocabulary, derived.offers),
            EventLog(derived.histories),
            UserMemory.of(derived.memory, dense or ExactView(derived.memory.dense_vectors)),
            Popularity.of(derived.popularity),
            generation,
            cursor,
            np.zeros(0, np.int64),
        )

    @cached_property
    def revision(self) -> str:
        return f"{self.generation}+{self.cursor.change}+{self.cursor.place}"

    def warm(self) -> None:
        """Do what the first request would otherwise wait for."""
        axes = self.derived.memory.axes
        self.memory.dense.nearest(np.ones((1, len(axes)), np.float32), 1)
        self.catalogue.warm()
        _ = self.models.sequence.session

    def paper_only(self) -> Self:
        return replace(self, models=replace(self.models, ranker=self.models.paper_ranker))

    def searches(self, column: str) -> list[IVFIndex]:
        """The generation's, and an exact one of the items that have changed since."""
        fitted = self.derived.text_search if column == "text" else self.derived.sequence_search
        return [fitted, *self._later_searches.get(column, ())]

    @cached_property
    def _later_searches(self) -> dict[str, list[IVFIndex]]:
        rows = np.flatnonzero(self.catalogue.later.places != NONE)
        names = ("text", "sequence") if len(rows) else ()
        return {name: [IVFIndex.flat(rows, self.catalogue.take(rows, name))] for name in names}

    @cached_property
    def newcomers(self) -> Newcomers | None:
        catalogue = self.catalogue
        if not (arrivals := catalogue.offers.arrivals).any():
            return None
        rows, columns = np.flatnonzero(arrivals), np.zeros((2, len(arrivals)))
        columns[:, rows] = [catalogue.take(rows, name) for name in ("stand_in", "stand_in_cosine")]
        return Newcomers.of(columns[0].astype(np.int64), columns[1], arrivals, self.cursor.place)

    def featurizer(self, earlier: Sequence[ItemTable] = ()) -> ItemFeaturizer:
        return ItemFeaturizer(self.settings, self.encoder, earlier)

    def describe(self, items: Sequence[TaggedItem], earlier: Sequence[ItemTable] = ()) -> ItemTable:
        return self.featurizer(earlier).describe(items, self.derived.corpus.words)

    def with_items(self, described: ItemTable) -> Self:
        catalogue = self._catalogue_with(described)
        stale = np.union1d(self.stale_items, catalogue.rows(described.ids))
        return replace(self, catalogue=catalogue, stale_items=stale)

    def with_offers(
        self,
        rows: Ints,
        attributes: Sequence[str],
        removed: Sequence[bool],
        arrivals: Sequence[int],
    ) -> Self:
        before = self.catalogue.offers
        offers = before.changed(rows, attributes, removed, arrivals)
        stale = np.union1d(self.stale_items, np.flatnonzero(offers.removed != before.removed))
        return replace(self, catalogue=replace(self.catalogue, offers=offers), stale_items=stale)

    def without_users(self, first_places: Sequence[int]) -> Self:
        log = self.log.without(first_places)
        return replace(self, log=log, memory=self.memory.without(np.array([*log.forgotten], int)))

    def with_users(self, log: EventLog, users: Ints) -> Self:
        """Sketch and count again those whose events or items have changed."""
        catalogue, settled = self.catalogue, replace(self, log=log, stale_items=users[:0])
        if not len(users):
            return settled
        memory = self.memory.changed(users, Sketches.of_users(users, log, catalogue, self.settings))
        timelines = log.timelines(users, catalogue.offers.removed)
        popularity = self.popularity.changed(users, timelines, len(catalogue))
        return replace(settled, memory=memory, popularity=popularity)

    def with_guests(self, items: Sequence[Any]) -> Catalogue:
        """The catalogue with one request's own items."""
        if not items:
            return self.catalogue
        return self._kept(json.dumps(items), lambda: self._catalogue_with(self.describe(items)))

    def _kept(self, key: str, make: Callable[[], Catalogue]) -> Catalogue:
        """For the later stages of the same request."""
        if (catalogue := self._guests.get(key)) is None:
            catalogue = self._guests[key] = make()
            kept = list(self._guests)
            while len(kept) > GUEST_CATALOGUES or sum(map(len, kept[:-1])) > GUEST_CHARACTERS:
                self._guests.pop(kept.pop(0), None)
        return catalogue

    def _catalogue_with(self, described: ItemTable) -> Catalogue:
        """A changed item keeps what was learned of it."""
        derived, table = self.derived, self.derived.corpus.completed(described)
        rows = np.array([self.catalogue.fitted_rows.get(id, NONE) for id in table.ids])
        learned = {name: derived.items.columns[name][rows] for name in LEARNED_COLUMNS}
        for column in learned.values():
            column[rows == NONE] = 0
        by_text = self.models.sequence.new_item_vectors(table.columns)
        learned["sequence"][rows == NONE] = by_text[rows == NONE]
        learned |= stand_in_columns(
            table.columns | learned,
            np.ones(len(rows), bool),
            derived.items.columns,
            derived.text_search,
        )
        table = table.with_columns(learned)
        table = table.with_columns(derived.projections.columns(table.columns))
        return self.catalogue.with_items(table)
