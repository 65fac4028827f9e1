"""Signals that compare each candidate with each item of its user's history."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from r3rec.signals.items.behaviour import CoOccurrence
from r3rec.signals.items.terms import PADDING
from r3rec.signals.numeric.arrays import (
    NONE,
    Columns,
    Floats,
    Ints,
    Ragged,
    kernel,
    padded,
    pair_count,
    paired_dots,
)
from r3rec.signals.numeric.sparse import paired_values
from r3rec.signals.paper.timeline import Timelines, decay

RECENT_HALF_LIFE = 2.0
COUNTED = ("follows", "together")
VECTORS = ("audience", "nearby", "text", "pairing", "topics")
BAGS = ("words", "spelling", "categories")
KINDS = (*COUNTED, *VECTORS, *BAGS)
VIEWS = ("last", "recent", "mean", "best")
_BUCKETS = 8192


class Affinity(NamedTuple):
    views: Floats
    """VIEWS × candidates."""
    anchors: Ints
    """For each candidate, the closest item of the history, or NONE."""


def recency_weights(history: Timelines, half_life: float) -> Floats:
    """Each user's add up to one, and an order's lines share the weight of one step."""
    weights = decay(history.steps_back, half_life) / history.step_sizes
    return (weights / np.bincount(history.users, weights)[history.users]).astype(np.float32)


def affinities(
    history: Timelines,
    slates: Ragged,
    columns: Columns,
    places: tuple[Ragged, Ragged],
    counts: CoOccurrence,
    half_life: float,
) -> Iterator[tuple[str, Affinity]]:
    """`places` say where the history's items and the slates' lie in `columns`."""
    chosen, recency = history.rows, recency_weights(history, half_life)
    latest = ((history.steps_back == 0) / history.step_sizes).astype(np.float32)
    item_count = max(len(counts.audience_roots), int(chosen.values.max(initial=0)) + 1)
    item_count = max(item_count, int(slates.values.max(initial=0)) + 1)
    roots = padded(counts.audience_roots, item_count)
    follows, together = (
        paired_values(table, chosen, slates, item_count)
        for table in (counts.follows, counts.together)
    )

    def summary(pairs: Floats, people_needed: int = 0) -> Affinity:
        behind = together, roots, people_needed
        return _summarise(pairs, chosen, slates, history.weights, latest, recency, *behind)

    # The root spreads out the small values, where most pairs are. An anchor that says what people
    # do needs two of them: one would give a basket away.
    yield "follows", summary(np.sqrt(follows), 2)
    yield "together", summary(np.sqrt(together), 2)
    for kind in VECTORS:
        vectors = columns["sequence" if kind == "nearby" else kind]
        cosines = paired_dots(vectors, places[0], vectors, places[1])
        yield kind, summary(cosines, 2 * (kind in ("audience", "nearby")))
    for kind in BAGS:
        yield kind, summary(paired_bags(columns[kind], columns[f"{kind}_weights"], *places))


@kernel
def _summarise(
    pairs: Floats,
    history: Ragged,
    slates: Ragged,
    weights: Floats,
    latest: Floats,
    recency: Floats,
    together: Floats,
    audience_roots: Floats,
    people_needed: int,
) -> Affinity:
    """Sum up a history four ways: its last step, its recent ones, all of it, and its closest.

    The first three weigh each event. The closest does not, since rationales quote it.
    """
    views = np.zeros((4, len(slates.values)), np.float32)
    anchors, at = np.full(len(slates.values), NONE, np.int64), 0
    for user in range(len(slates.starts) - 1):
        top, length = history.starts[user], history.starts[user + 1] - history.starts[user]
        first, width = slates.starts[user], slates.starts[user + 1] - slates.starts[user]
        for j in range(width if length else 0):
            candidate = slates.values[first + j]
            last = recent = total = np.float32(0)
            best = anchored = np.float32(-np.inf)
            for i in range(length):
                item, pair = history.values[top + i], at + i * width + j
                # An item is no evidence for itself: `repeats` speaks for that.
                value = pairs[pair] if item != candidate else np.float32(0)
                weighed = value * weights[top + i]
                last += latest[top + i] * weighed
                recent += recency[top + i] * weighed
                total += weighed
                best = max(best, value)
                if value >= anchored and item != candidate:
                    people = together[pair] * audience_roots[item] * audience_roots[candidate]
                    if people > people_needed - 0.5:
                        anchored, anchors[first + j] = value, item
            views[0, first + j], views[1, first + j] = last, recent
            views[2, first + j], views[3, first + j] = total / length, best
        at += length * width
    return Affinity(views, anchors)


@kernel
def paired_bags(terms: Ints, weights: Floats, lefts: Ragged, rights: Ragged) -> Floats:
    """As `paired_dots`, for sorted bags of hashed terms."""
    out, at = np.zeros(pair_count(lefts, rights), np.float32), 0
    # Most pairs share nothing, so the left side goes into one chained hash table.
    size = len(lefts.values) * terms.shape[1] + 1
    heads, chain = np.zeros(_BUCKETS, np.int32), np.empty(size, np.int32)
    held, held_weights = np.empty(size, np.uint32), np.empty(size, np.float32)
    offsets = np.empty(size, np.int64)
    for group in range(len(lefts.starts) - 1):
        first, width, count = (
            rights.starts[group],
            rights.starts[group + 1] - rights.starts[group],
            0,
        )
        for i in range(lefts.starts[group], lefts.starts[group + 1]):
            row = lefts.values[i]
            for slot in range(terms.shape[1]):
                term = terms[row, slot]
                if term == PADDING:
                    break
                count += 1
                held[count], held_weights[count], offsets[count] = term, weights[row, slot], at
                chain[count], heads[term % _BUCKETS] = heads[term % _BUCKETS], count
            at += width
        for j in range(width):
            row = rights.values[first + j]
            for slot in range(terms.shape[1]):
                term = terms[row, slot]
                if term == PADDING:
                    break
                entry = heads[term % _BUCKETS]
                while entry:
                    if held[entry] == term:
                        out[offsets[entry] + j] += held_weights[entry] * weights[row, slot]
                    entry = chain[entry]
        for entry in range(1, count + 1):
            heads[held[entry] % _BUCKETS] = 0
    return out


@kernel
def closest(pairs: Floats, lefts: Ragged, rights: Ragged) -> Affinity:
    """For each right item, its highest value with a left one, and that one. Zero with none."""
    best = np.zeros((1, len(rights.values)), np.float32)
    anchors, at = np.full(len(rights.values), NONE, np.int64), 0
    for group in range(len(lefts.starts) - 1):
        for i in range(lefts.starts[group], lefts.starts[group + 1]):
            for j in range(rights.starts[group], rights.starts[group + 1]):
                is_itself = lefts.values[i] == rights.values[j]
                value = np.float32(1.00001) if is_itself else pairs[at]
                if anchors[j] == NONE or value > best[0, j]:
                    best[0, j], anchors[j] = value, lefts.values[i]
                at += 1
    return Affinity(best, anchors)
