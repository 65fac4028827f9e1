"""One consistent, unchanging view of an index: all that a request reads."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from r3rec.data.feedback import FeedbackRule
from r3rec.data.request import Item
from r3rec.data.settings import Settings
from r3rec.signals.items.behaviour import CoOccurrence
from r3rec.signals.items.projections import TextProjections
from r3rec.signals.numeric.ivf import IVFIndex
from r3rec.signals.paper.adapter import Adapter
from r3rec.signals.paper.timeline import Past
from r3rec.signals.ranking.ranker import Ranker
from r3rec.signals.sequence.model import SequenceModel
from r3rec.stores.items.catalogue import Catalogue
from r3rec.stores.items.featurizer import Corpus, ItemFeaturizer, one_by_one
from r3rec.stores.items.item_table import ItemTable
from r3rec.stores.users.event_log import EventLog
from r3rec.stores.users.memory import UserMemory
from r3rec.stores.users.sketches import sketch_user

GUEST_CATALOGUES = 32
GUEST_CHARACTERS = 500_000


@dataclass(frozen=True)
class Models:
    """What training learned, apart from the network's item vectors."""

    sequence: SequenceModel
    adapter: Adapter
    ranker: Ranker
    paper_ranker: Ranker
    """Over the paper's signals alone."""


@dataclass(frozen=True)
class Search:
    """For each column of item vectors that retrieval searches."""

    text: IVFIndex
    sequence: IVFIndex


@dataclass(frozen=True)
class Changes:
    """What `add` and `remove` have done, up to the change with this number."""

    number: int
    rule: FeedbackRule
    events: list[tuple[str, Past]] = field(default_factory=list)
    items: list[ItemTable] = field(default_factory=list)
    removed: Mapping[str, bool] = field(default_factory=dict)


@dataclass(frozen=True)
class Snapshot:
    settings: Settings
    rule: FeedbackRule
    catalogue: Catalogue
    corpus: Corpus
    log: EventLog
    memory: UserMemory
    counts: CoOccurrence
    projections: TextProjections
    search: Search
    models: Models
    generation: str = ""
    change: int = -1
    _guests: dict[str, Catalogue] = field(default_factory=dict, init=False)

    @property
    def revision(self) -> str:
        return f"{self.generation}+{self.change}"

    def paper_only(self) -> "Snapshot":
        return replace(self, models=replace(self.models, ranker=self.models.paper_ranker))

    def changed(self, changes: Changes) -> "Snapshot":
        catalogue = self.catalogue
        touched = {*changes.removed, *(item.ids[0] for item in changes.items)}
        if touched:
            flags = dict.fromkeys(catalogue.removed, True) | dict(changes.removed)
            removed = frozenset(item for item, is_removed in flags.items() if is_removed)
            catalogue = catalogue.changed(changes.items, removed)
        log = self.log.changed(changes.events, catalogue.removed)
        users = {user for user, _ in changes.events}
        users |= log.users_of(touched, catalogue.rows_of(touched))
        entries = {
            user: sketch_user(user, log.history(user), catalogue, self.settings)
            for user in sorted(users)
        }
        memory = self.memory.changed(entries)
        return replace(
            self,
            catalogue=catalogue,
            log=log,
            memory=memory,
            rule=changes.rule,
            change=changes.number,
        )

    def with_guests(self, items_json: str) -> Catalogue:
        """The catalogue with one request's own items, kept for that request's later stages."""
        if (catalogue := self._guests.get(items_json)) is None:
            tables = self.describe(json.loads(items_json))
            catalogue = self.catalogue.changed(tables, self.catalogue.removed)
            self._guests[items_json] = catalogue
            kept = list(self._guests)
            while len(kept) > GUEST_CATALOGUES or sum(map(len, kept[:-1])) > GUEST_CHARACTERS:
                self._guests.pop(kept.pop(0), None)
        return catalogue

    def describe(self, items: Sequence[Item]) -> list[ItemTable]:
        """One table for each new or changed item. A changed one keeps what was learned of it."""
        if not items:
            return []
        stored = self.catalogue.table
        table = ItemFeaturizer(self.settings, self.catalogue.encoder).describe(items, self.corpus)
        table = table.with_columns(self.projections.columns(table.columns))
        rows = np.array([self.catalogue.rows.get(id, len(stored.ids)) for id in table.ids])
        is_new = rows >= len(stored.ids)
        learned = {
            name: column.take(rows, axis=0, mode="clip")
            for name, column in stored.columns.items()
            if name not in table.columns
        }
        for column in learned.values():
            column[is_new] = 0
        learned["sequence"][is_new] = self.models.sequence.new_item_vectors(table.columns)[is_new]
        return one_by_one(table.with_columns(learned))
