"""The offline half, step by step: from an index's truth to all that it derives from that."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise, starmap
from typing import TypedDict

import numpy as np
import polars as pl

from r3rec.data.dataset import event_kinds
from r3rec.data.errors import InputError
from r3rec.data.settings import Settings
from r3rec.data.text import person_id
from r3rec.graph.index.replay import HoldoutReplay
from r3rec.signals.events import EVENT, Events, arrived, learnable, net_timelines
from r3rec.signals.items.behaviour import CoOccurrence, item_statistics
from r3rec.signals.items.habits import repeat_statistics
from r3rec.signals.items.linear import LinearModels
from r3rec.signals.items.newcomers import stand_in_columns
from r3rec.signals.items.popularity import Choices, FittedPopularity
from r3rec.signals.items.projections import TextProjections, era_columns
from r3rec.signals.numeric.arrays import Floats
from r3rec.signals.numeric.ivf import IVFIndex
from r3rec.signals.paper.adapter import Adapter, interest_vectors
from r3rec.signals.paper.intent import top_intents
from r3rec.signals.paper.polarity import mine_polarity
from r3rec.signals.paper.timeline import Timelines, decay
from r3rec.signals.ranking.holdout import cut_points, held_out_questions
from r3rec.signals.ranking.ranker import Ranker
from r3rec.signals.ranking.ranker_training import TrainingRows, fit_ranker
from r3rec.signals.ranking.signal_table import PAPER_SIGNALS, SIGNALS
from r3rec.signals.sequence.model import SequenceModel
from r3rec.signals.visits import visit_keys
from r3rec.stores.disk.database import as_json
from r3rec.stores.disk.frozen import FrozenRecord
from r3rec.stores.disk.truth import Truth
from r3rec.stores.items.catalogue import Catalogue, Vocabulary
from r3rec.stores.items.encoder import Encoder, EncoderIdentity
from r3rec.stores.items.featurizer import Corpus, ItemFeaturizer, ReportProgress
from r3rec.stores.items.item_table import ItemTable, positions
from r3rec.stores.items.offers import Offers
from r3rec.stores.snapshot import Derived, Models, Snapshot
from r3rec.stores.users.event_log import EventLog, Histories
from r3rec.stores.users.memory import FittedMemory
from r3rec.stores.users.sketches import Sketches

ADAPTER_USERS = 2000
LINEAR_HALF_LIFE = 0.4
"""As a share of the log."""
Transformer = tuple[SequenceModel, Floats]
"""A trained model, and its vector for each item."""


class Build(TypedDict, total=False):
    truth: Truth
    settings: Settings
    encoder: EncoderIdentity
    earlier: Sequence[ItemTable]
    """What that encoder has made before."""

    catalogue: Catalogue
    corpus: Corpus
    text_search: IVFIndex
    histories: Histories
    learned: Events
    """What the models learn from, oldest first."""
    early_transformer: Transformer
    """Trained without the held-out events."""
    transformer: Transformer
    models: Models
    frozen: list[FrozenRecord]
    derived: Derived


Step = Callable[[Build, ReportProgress], Build]


def keyphrases(build: Build, report: ReportProgress) -> Build:
    items, settings = build["truth"].items, build["settings"]
    removed = [item["removal"] > 0 for item in items]
    if all(removed):
        raise InputError("There are no items to build an index from.")
    encoder, earlier = Encoder(build["encoder"]), build.get("earlier", ())
    table, corpus = ItemFeaturizer(settings, encoder, earlier, report).fit(items)
    attributes = [as_json(item["attributes"]) for item in items]
    offers = Offers.of(attributes, removed, [item["arrival"] for item in items])
    catalogue = Catalogue.of(table, Vocabulary.of(table), offers)
    search = IVFIndex.fit(table.columns["text"], settings.seed)
    return {"catalogue": catalogue, "corpus": corpus, "text_search": search}


def histories(build: Build, report: ReportProgress) -> Build:
    truth, catalogue = build["truth"], build["catalogue"]
    given, typed = truth.events, truth.events["user_id"].unique(maintain_order=True).to_list()
    people = positions(list(dict.fromkeys(map(person_id, typed))))
    rows = {"user": {id: people[person_id(id)] for id in typed}, "item": catalogue.fitted_rows}
    events = np.zeros(given.height, EVENT)
    for name, known in rows.items() if given.height else ():
        events[name] = given[f"{name}_id"].replace_strict(known, return_dtype=pl.Int32).to_numpy()
    events["kind"] = event_kinds(given, truth.rule).to_numpy()
    events["quantity"], events["time"] = given["quantity"].to_numpy(), given["timestamp"].to_numpy()
    events["visit"] = visit_keys(given)
    first_places = truth.places[np.unique(arrived(events)["user"], return_index=True)[1]]
    learned = learnable(events[~catalogue.offers.removed[events["item"]]])
    return {"histories": Histories.of(list(people), first_places, events), "learned": learned}


def transformer(build: Build, report: ReportProgress) -> Build:
    from r3rec.signals.sequence.training import NetworkTrainer

    of = partial(_timelines, build)
    events, columns = build["learned"], build["catalogue"].table.columns
    early, late = _split(events)
    trainer = NetworkTrainer(
        columns, build["corpus"].words.hashes, len(events), build["settings"].seed
    )
    trainer.fit(of(early), of(late), lambda done: report(0.7 * done))
    # Both models end on their newest events, so that the judge meets the same kind in use.
    trainer.catch_up(of(early), of(_split(early)[1]), lambda done: report(0.7 + done / 7))
    early_transformer = trainer.export()
    trainer.catch_up(of(events), of(late), lambda done: report(0.85 + done / 7))
    return {"early_transformer": early_transformer, "transformer": trainer.export()}


def judge(build: Build, report: ReportProgress) -> Build:
    """At each cut all is fitted on the earlier events, and the judge learns from the later ones."""
    events, settings = build["learned"], build["settings"]
    cuts, (sequence, vectors) = cut_points(events), build["early_transformer"]
    rankers, frozen = [Ranker.fixed(), Ranker.fixed(tuple(PAPER_SIGNALS))], []
    models = Models(sequence, _fit_adapter(build, events[: cuts[0]]), *rankers)
    random, outcomes = np.random.default_rng(settings.seed), _timelines(build, events)
    parts = []
    for n, span in enumerate(starmap(range, pairwise([*cuts, len(events)]))):
        held_out = held_out_questions(events, span, 1 / len(cuts), outcomes, random)
        if held_out.questions:
            snapshot = _snapshot_of(build, events[: span.start], vectors, models)
            replay = HoldoutReplay(snapshot, held_out)
            parts += replay.rows(lambda done, n=n: report(0.7 * (n + done) / len(cuts)))  # type: ignore[misc]
    if parts:
        rows, parts = TrainingRows.joined(parts), []
        rankers = [fit_ranker(rows, tuple(own), settings.seed) for own in (SIGNALS, PAPER_SIGNALS)]
        frozen = replay.freeze(replace(snapshot, models=replace(models, ranker=rankers[0])))
    models = Models(build["transformer"][0], _fit_adapter(build, events), *rankers)
    return {"models": models, "frozen": frozen}


def counts_and_sketches(build: Build, report: ReportProgress) -> Build:
    _, vectors = build["transformer"]
    parts = build["histories"], build["learned"], vectors, build["models"]
    return {"derived": _derive(build, *parts, report)}


def _split(events: Events) -> tuple[Events, Events]:
    cut = cut_points(events)[0]
    return events[:cut], events[cut:]


def _snapshot_of(build: Build, early: Events, item_vectors: Floats, models: Models) -> Snapshot:
    histories = build["histories"].of_events(early)
    derived = _derive(build, histories, early, item_vectors, models, lambda done: None)
    # What is out of stock today was on offer then.
    derived = replace(derived, offers=replace(derived.offers, offered=~derived.offers.removed))
    return Snapshot.of(derived, build["settings"], build["encoder"], build["truth"].rule)


def _timelines(build: Build, events: Events) -> Timelines:
    return net_timelines(events, len(build["histories"].user_ids), build["histories"].weights)


def _derive(
    build: Build,
    histories: Histories,
    learned: Events,
    item_vectors: Floats,
    models: Models,
    report: ReportProgress,
) -> Derived:
    settings, catalogue, corpus = build["settings"], build["catalogue"], build["corpus"]
    log, users, count = EventLog(histories), np.arange(len(histories.user_ids)), len(catalogue)
    popularity = FittedPopularity.fit(log.timelines(users, catalogue.offers.removed), count)
    timelines = _timelines(build, learned).shuffled(np.random.default_rng(settings.seed))
    choices, chosen = Choices.of(timelines), timelines.chosen
    # The order of a file without times may be that of its users, and say nothing of age.
    ages = np.where(np.isnan(chosen.times), 0, 1 - popularity.moments_of(chosen.clocks))
    freshness = chosen.weights * decay(ages, LINEAR_HALF_LIFE)
    items = catalogue.table.with_columns(
        item_statistics(timelines, count, settings.seed)
        | era_columns(choices, popularity.moments_of(choices.clocks), count)
        | repeat_statistics(chosen, count)
        | {"sequence": item_vectors}
    )
    is_added, columns = catalogue.offers.arrivals > 0, items.columns
    items = items.with_columns(stand_in_columns(columns, is_added, columns, build["text_search"]))
    projections = TextProjections.fit(
        timelines.chosen, items.columns, corpus.words.hashes, settings.seed
    )
    return Derived(
        items.with_columns(projections.columns(items.columns)),
        catalogue.vocabulary,
        catalogue.offers,
        corpus,
        histories,
        FittedMemory.of(Sketches.of_users(users, log, catalogue, settings, report)),
        popularity,
        CoOccurrence.count(timelines, count),
        LinearModels.fit(chosen, freshness, items.columns, corpus.words.hashes),
        projections,
        build["text_search"],
        IVFIndex.fit(item_vectors, settings.seed),
        models,
    )


def _fit_adapter(build: Build, events: Events) -> Adapter:
    settings, catalogue = build["settings"], build["catalogue"]
    drawn = np.random.default_rng(settings.seed).permutation(np.unique(events["user"]))
    own = events[np.isin(events["user"], drawn[:ADAPTER_USERS])]
    users, own["user"] = np.unique(own["user"], return_inverse=True)
    recent = net_timelines(own, len(users), build["histories"].weights).last(settings.history_limit)
    aged, take = recent.aged(settings), catalogue.take
    intents = top_intents(aged, take(recent.items, "category_rows"), settings)
    polarity = mine_polarity(aged, take(recent.items, "keyphrases"), catalogue.idf, settings)
    return Adapter.fit(interest_vectors(intents, polarity, catalogue.embed), settings.seed)
