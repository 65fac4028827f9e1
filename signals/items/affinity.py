"""Signals that compare each candidate with each item of the history."""

from typing import NamedTuple

import numpy as np

from r3rec.signals.items.behaviour import CoOccurrence
from r3rec.signals.items.terms import bag_cosines
from r3rec.signals.numeric.arrays import Columns, Floats, Ints, dots

RECENT_HALF_LIFE = 2
COUNTED = ("follows", "together")
VECTORS = ("audience", "nearby", "text", "pairing", "topics")
BAGS = ("words", "spelling", "categories")
KINDS = (*COUNTED, *VECTORS, *BAGS)
VIEWS = ("last", "recent", "mean", "best")
AFFINITY_SIGNALS = tuple(f"{kind}_{view}" for view in VIEWS for kind in KINDS)


class Affinity(NamedTuple):
    signals: Floats
    """One row for each of AFFINITY_SIGNALS, one column for each candidate."""
    anchors: Ints
    """For each of KINDS and each candidate, the place of the closest item of the history."""


def recency_weights(length: int) -> Floats:
    weights = 0.5 ** (np.arange(length - 1, -1, -1, dtype=np.float32) / RECENT_HALF_LIFE)
    return weights / weights.sum()


def similarities(history: Columns, candidates: Columns, counts: CoOccurrence) -> Floats:
    """KINDS × history × candidates."""

    def counted(table_name: str) -> Floats:
        # The root spreads out the small values, where most pairs are.
        return np.sqrt(getattr(counts, table_name).block(history["row"], candidates["row"]))

    def cosines(kind: str) -> Floats:
        column = "sequence" if kind == "nearby" else kind
        return dots(history[column], candidates[column])

    def shared(bag: str) -> Floats:
        weights = f"{bag}_weights"
        return bag_cosines(history[bag], history[weights], candidates[bag], candidates[weights])

    return np.array([*map(counted, COUNTED), *map(cosines, VECTORS), *map(shared, BAGS)])


def affinity(pairs: Floats) -> Affinity:
    """Sum up the history four ways: its last item, its recent ones, all of it, and its closest."""
    _, length, width = pairs.shape
    if not length:
        return Affinity(
            np.zeros((len(AFFINITY_SIGNALS), width)), np.zeros((len(KINDS), width), int)
        )
    recent = np.einsum("h,khc->kc", recency_weights(length), pairs)
    views = [pairs[:, -1], recent, pairs.sum(axis=1) / length, pairs.max(axis=1)]
    return Affinity(np.concatenate(views), length - 1 - pairs[:, ::-1].argmax(axis=1))


def resemblance(disliked: Columns, candidates: Columns) -> tuple[Floats, Ints]:
    """How close in text each candidate is to a disliked item, and to which."""
    cosines = dots(disliked["text"], candidates["text"])
    return cosines.max(axis=0), cosines.argmax(axis=0)
