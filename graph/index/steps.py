"""The offline half, step by step: from a dataset to all that an index derives from it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypedDict

import numpy as np
import polars as pl

from r3rec.data.errors import InputError
from r3rec.graph.index.replay import HoldoutReplay
from r3rec.signals.items.behaviour import CoOccurrence, EventArrays, item_statistics
from r3rec.signals.items.projections import TextProjections
from r3rec.signals.numeric.arrays import Floats
from r3rec.signals.numeric.ivf import IVFIndex
from r3rec.signals.paper.adapter import Adapter, interest_vectors
from r3rec.signals.paper.intent import top_intents
from r3rec.signals.paper.polarity import mine_polarity
from r3rec.signals.paper.timeline import aged
from r3rec.signals.ranking.holdout import cut_point, held_out_examples
from r3rec.signals.ranking.ranker import Ranker
from r3rec.signals.ranking.ranker_training import fit_ranker
from r3rec.signals.ranking.signal_table import PAPER_SIGNALS, SIGNALS
from r3rec.signals.sequence.model import SequenceModel
from r3rec.stores.disk.frozen import FrozenRecord
from r3rec.stores.disk.generation import Derived, Truth
from r3rec.stores.items.catalogue import Catalogue
from r3rec.stores.items.encoder import Encoder
from r3rec.stores.items.featurizer import Corpus, ItemFeaturizer, ReportProgress, Tagger
from r3rec.stores.items.item_table import ItemTable, positions
from r3rec.stores.snapshot import Models, Search
from r3rec.stores.users.event_log import EventLog, Histories
from r3rec.stores.users.sketches import Sketches

ADAPTER_USERS = 2000
Network = tuple[SequenceModel, Floats]
"""A trained network, and its vector for each item."""


class Build(TypedDict, total=False):
    truth: Truth
    earlier: ItemTable | None
    tagger: Tagger | None

    user_ids: list[str]
    events: EventArrays
    items: ItemTable
    corpus: Corpus
    early_network: Network
    """Trained without the held-out events."""
    network: Network
    models: Models
    frozen: list[FrozenRecord]
    derived: Derived


Step = Callable[[Build, ReportProgress], Build]


def keyphrases(build: Build, report: ReportProgress) -> Build:
    truth = build["truth"]
    live = truth.dataset.items.filter(~pl.col("item_id").is_in(list(truth.tombstones.removed)))
    if live.is_empty():
        raise InputError("There are no items to build an index from.")
    encoder = Encoder(truth.settings.encoder)
    featurizer = ItemFeaturizer(
        truth.settings, encoder, build.get("earlier"), build.get("tagger"), report
    )
    items, corpus = featurizer.fit(live.to_dicts())  # type: ignore[arg-type]
    return {"items": items, "corpus": corpus}


def histories(build: Build, report: ReportProgress) -> Build:
    truth = build["truth"]
    log = truth.dataset.in_time_order()
    # A user whose only events are on removed items is still known, so that they can be forgotten.
    user_ids = log["user_id"].unique(maintain_order=True).to_list()
    log = log.filter(~pl.col("item_id").is_in(list(truth.tombstones.removed)))

    def rows(column: str, names: list[str]) -> Any:
        numbers = log[column].replace_strict(positions(names), return_dtype=pl.Int32)
        return numbers.to_numpy().astype(np.int32)

    users, items = rows("user_id", user_ids), rows("item_id", build["items"].ids)
    events = EventArrays(users, items, log["polarity"].to_numpy(), log["timestamp"].to_numpy())
    return {"user_ids": user_ids, "events": events}


def network(build: Build, report: ReportProgress) -> Build:
    from r3rec.signals.sequence.training import NetworkTrainer

    events, seed = build["events"], build["truth"].settings.seed
    early, late = _split(events)
    trainer = NetworkTrainer(
        build["items"].columns, build["corpus"].words.hashes, len(events), seed
    )
    trainer.fit(early.sequences(), late.sequences(), lambda done: report(0.7 * done))
    # Both networks end on their newest events, so that the judge meets the same kind in use.
    trainer.catch_up(early.sequences(), _split(early)[1].sequences(), lambda d: report(0.7 + d / 7))
    early_network = trainer.export()
    trainer.catch_up(events.sequences(), late.sequences(), lambda done: report(0.85 + done / 7))
    return {"early_network": early_network, "network": trainer.export()}


def _split(events: EventArrays) -> tuple[EventArrays, EventArrays]:
    cut = cut_point(len(events))
    return events.select(slice(cut)), events.select(slice(cut, None))


def judge(build: Build, report: ReportProgress) -> Build:
    """Everything is fitted on the earlier events, and the judge learns from the later ones."""
    truth, events = build["truth"], build["events"]
    seed, (early, _) = truth.settings.seed, _split(events)
    sequence, vectors = build["early_network"]
    fixed = Ranker.fixed(), Ranker.fixed(tuple(PAPER_SIGNALS))
    models = Models(sequence, _fit_adapter(build, early), *fixed)
    frozen: list[FrozenRecord] = []
    if examples := held_out_examples(events, len(early), np.random.default_rng(seed)):
        derived = _derive(build, early, vectors, models, lambda done: report(0.2 * done))
        snapshot = derived.snapshot(truth.settings, truth.rule)
        replay = HoldoutReplay(snapshot, build["user_ids"])
        rows = replay.rows(examples, lambda done: report(0.2 + 0.6 * done))
        ranker, paper = (fit_ranker(rows, tuple(names), seed) for names in (SIGNALS, PAPER_SIGNALS))
        models = replace(models, ranker=ranker, paper_ranker=paper)
        frozen = replay.freeze(replace(snapshot, models=models))
    return {"models": replace(models, sequence=build["network"][0]), "frozen": frozen}


def sketches(build: Build, report: ReportProgress) -> Build:
    return {
        "derived": _derive(build, build["events"], build["network"][1], build["models"], report)
    }


def _derive(
    build: Build,
    events: EventArrays,
    network_vectors: Floats,
    models: Models,
    report: ReportProgress,
) -> Derived:
    settings, count = build["truth"].settings, len(build["items"].ids)
    learned = {**item_statistics(events, count, settings.seed), "sequence": network_vectors}
    content = build["items"].columns
    projections = TextProjections.fit(events, content, build["corpus"].words.hashes, settings.seed)
    items = build["items"].with_columns(learned | projections.columns(content))
    log, catalogue = _views(build, events)
    user_sketches = Sketches.of_users(build["user_ids"], log.history, catalogue, settings, report)
    search = Search(
        *(IVFIndex.fit(own, settings.seed) for own in (content["text"], network_vectors))
    )
    counts = CoOccurrence.count(events, count)
    return Derived(
        items, build["corpus"], log.histories, user_sketches, counts, projections, search, models
    )


def _fit_adapter(build: Build, events: EventArrays) -> Adapter:
    settings = build["truth"].settings
    log, catalogue = _views(build, events)
    users = np.random.default_rng(settings.seed).permutation(np.unique(events.users))[
        :ADAPTER_USERS
    ]
    interests = np.zeros((len(users), 3, build["items"].columns["text"].shape[1]), np.float32)
    for own, user in zip(interests, users, strict=True):
        past = aged(log.history(build["user_ids"][user])[-settings.history_limit :], settings)
        intents = top_intents(past, catalogue.categories, settings)
        polarity = mine_polarity(past, catalogue.keyphrases, catalogue.idf, settings)
        own[:] = interest_vectors(intents, polarity, catalogue.embed)
    return Adapter.fit(interests, settings.seed)


def _views(build: Build, events: EventArrays) -> tuple[EventLog, Catalogue]:
    items = build["items"]
    log = EventLog(Histories(build["user_ids"], events.by_user()), items.ids)
    return log, Catalogue(items, Encoder(build["truth"].settings.encoder))
