"""What the later stages derive from a state's words. The state itself holds no vectors."""

import pickle
from dataclasses import dataclass

import xxhash

from r3rec.data.case import Weights
from r3rec.nodes.context import CHUNK, Context
from r3rec.nodes.intent import intent_edits
from r3rec.nodes.state import State, horizons, timeline
from r3rec.signals.numeric.arrays import Floats
from r3rec.signals.paper.adapter import interest_vectors
from r3rec.signals.paper.timeline import split_by_polarity
from r3rec.signals.sequence.model import WINDOW


@dataclass(frozen=True)
class UserVectors:
    chosen: list[str]
    disliked: list[str]
    interests: Floats
    """The rows z_u, q^S and q^L."""
    fused: Floats
    """h_u."""
    next_item: Floats | None
    """The network's query, if the user has chosen anything."""
    intent_edits: Weights


def user_vectors(state: State, context: Context) -> UserVectors:
    """Worked out once for all stages. It is kept under the words, so that an edit is seen."""
    words = state["events"], state["intents"], state["polarity"], state["new_items"]
    key = xxhash.xxh3_128_digest(pickle.dumps(words))
    if (taste := context.tastes.get(key)) is None:
        taste = context.tastes[key] = _derive(state, context)
        if len(context.tastes) > CHUNK:
            context.tastes.popitem(last=False)
    return taste


def _derive(state: State, context: Context) -> UserVectors:
    catalogue, models = context.catalogue(state), context.snapshot.models
    chosen, disliked = split_by_polarity(timeline(state))
    interests = interest_vectors(state["intents"], horizons(state), catalogue.embed)
    latest = catalogue.take(chosen[-WINDOW:], ["sequence"])["sequence"]
    return UserVectors(
        chosen,
        disliked,
        interests,
        models.adapter.fuse(interests),
        models.sequence.query(latest) if chosen else None,
        intent_edits(state, context),
    )
