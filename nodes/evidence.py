"""§2.4: every signal for each candidate. None depends on the rest of the slate."""

from collections import Counter
from typing import Any

import numpy as np

from r3rec.nodes.context import Context, for_each
from r3rec.nodes.evidence_table import Closest, EvidenceTable
from r3rec.nodes.intent import shares
from r3rec.nodes.state import State, keywords
from r3rec.nodes.user_vectors import UserVectors, user_vectors
from r3rec.signals.items.affinity import (
    AFFINITY_SIGNALS,
    KINDS,
    affinity,
    resemblance,
    similarities,
)
from r3rec.signals.items.behaviour import eras, shared_people
from r3rec.signals.numeric.arrays import Columns, Floats, dots, unit
from r3rec.signals.paper.coverage import coverage
from r3rec.signals.ranking.signal_table import SIGNALS

Signals = dict[str, Any]
"""For each signal, a value for each candidate, or one for all."""

ANCHORED_KINDS = ("audience", "nearby", "text")
DECIMALS = 4


@for_each
def evidence(state: State, context: Context) -> State:
    # An item may have been removed while the graph was paused, or be in a slate that was edited.
    slate = [
        id for id in dict.fromkeys(state["slate"]) if id not in context.snapshot.catalogue.removed
    ]
    state = {**state, "slate": slate}
    if not slate:
        return {"evidence": {}}
    items, taste = context.catalogue(state).take(slate), user_vectors(state, context)
    signals, closest = _from_history(state, context, taste, items)
    signals |= _from_interests(state, context, taste, items) | _from_the_crowd(state, items)
    table = np.zeros((len(SIGNALS), len(slate)))
    for row, name in zip(table, SIGNALS, strict=True):
        row[:] = signals.get(name, 0)
    return {"evidence": EvidenceTable(slate, table.T.copy().round(DECIMALS), closest)}


def _from_interests(state: State, context: Context, taste: UserVectors, items: Columns) -> Signals:
    """The paper's signals: intent, polarity, h_u, and coverage (Eq. 7)."""
    catalogue = context.catalogue(state)
    queries = unit(np.vstack([taste.interests, taste.fused]))
    names = ("intent_cosine", "short_polarity", "long_polarity", "query_cosine")
    signals: Signals = dict(zip(names, dots(items["text"], queries).T, strict=True))

    categories = [list(map(str.lower, catalogue.categories(id))) for id in state["slate"]]
    by_category = {
        "intent_match": shares(state["intents"]),
        "intent_edit": taste.intent_edits,
    }
    for name, weights in by_category.items():
        if weights:
            signals[name] = [sum(weights.get(c, 0.0) for c in own) for own in categories]

    edited = state["keyphrases"]
    keyphrases = [edited.get(id) or catalogue.keyphrases(id) for id in state["slate"]]
    vectors = catalogue.embed([phrase for own in keyphrases for phrase in own])
    counts = [len(own) for own in keyphrases]
    words = keywords(state)
    for name, side in ("coverage_liked", words["liked"]), ("coverage_disliked", words["disliked"]):
        signals[name] = coverage(catalogue.embed(list(side)), vectors, counts)
    return signals


def _from_history(
    state: State, context: Context, taste: UserVectors, items: Columns
) -> tuple[Signals, Closest]:
    snapshot, catalogue = context.snapshot, context.catalogue(state)
    chosen, disliked = taste.chosen, taste.disliked
    signals: Signals = {"history_length": np.log1p(len(chosen))}
    closest: Closest = {}
    if taste.next_item is not None:
        history = catalogue.take(chosen)
        pairs = similarities(history, items, snapshot.counts)
        repeats = np.array(chosen)[:, None] == np.array(state["slate"])
        pairs[:, repeats] = 0  # an item is no evidence for itself; `repeats` speaks for that
        summary = affinity(pairs)
        signals.update(zip(AFFINITY_SIGNALS, summary.signals, strict=True))
        for kind in ANCHORED_KINDS:
            closest[kind] = [chosen[place] for place in summary.anchors[KINDS.index(kind)].tolist()]
        closest["together"] = _shared_anchors(
            pairs[KINDS.index("together")], history, items, chosen
        )
        signals["sequence"] = snapshot.models.sequence.log_lift(taste.next_item, items["sequence"])
        signals["repeats"] = np.log1p(repeats.sum(axis=0))
        signals["history_support"] = np.log1p(history["people"][-3:].sum())
    if disliked:
        signals["disliked_text"], places = resemblance(catalogue.take(disliked, ["text"]), items)
        closest["disliked"] = [disliked[place] for place in places.tolist()]
    return signals, closest


def _shared_anchors(
    roots: Floats, history: Columns, items: Columns, chosen: list[str]
) -> list[str]:
    """The closest item that two people chose with each candidate. One would give a basket away."""
    shared = roots * (shared_people(roots**2, history["people"], items["people"]) > 1.5)
    places = np.where(shared.any(axis=0), shared.argmax(axis=0), -1)
    return [chosen[place] if place >= 0 else "" for place in places.tolist()]


def _from_the_crowd(state: State, items: Columns) -> Signals:
    votes: Counter[str] = Counter()
    slate = set(state["slate"])
    for neighbour in state["neighbours"]:
        for item_id in slate.intersection(neighbour["liked"]):
            votes[item_id] += neighbour["similarity"]  # type: ignore[assignment]
    voters = len(state["neighbours"]) or 1
    return {
        "neighbour_votes": np.sqrt([max(votes[item_id], 0) / voters for item_id in state["slate"]]),
        "popularity": np.log1p(items["people"]),
        "trend": np.log1p(items["trend"]),
        "buzz": np.log1p(items["buzz"]),
        "era": eras(items),
        "approval": items["approval"],
    }
