"""Signals that compare each candidate with each item of its user's history."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from r3rec.signals.numeric.arrays import (
    NONE,
    Columns,
    Floats,
    Ints,
    Ragged,
    kernel,
    pair_count,
    paired_dots,
)
from r3rec.signals.numeric.sparse import SparseRows, paired_values
from r3rec.signals.paper.terms import PADDING
from r3rec.signals.paper.timeline import Timelines, decay

RECENT_HALF_LIFE = 2.0
COUNTED = ("follows", "together", "baskets", "companions")
VECTORS = ("audience", "nearby", "text", "pairing", "topics")
BAGS = ("words", "spelling", "categories")
KINDS = (*COUNTED, *VECTORS, *BAGS)
VIEWS = ("last", "recent", "mean", "best")
FAINT_TIE = 0.002
_BUCKETS = 8192


class Closest(NamedTuple):
    values: Floats
    anchors: Ints
    """For each candidate, the closest item of the history, or NONE."""


def recency_weights(history: Timelines, half_life: float) -> Floats:
    """Each user's add up to one, and an order's lines share the weight of one step."""
    weights = decay(history.steps_back, half_life) / history.step_sizes
    return (weights / np.bincount(history.users, weights)[history.users]).astype(np.float32)


def as_log_odds(sums: Floats) -> Floats:
    """A pair table's sums are much like chances. This puts them on the judge's scale, from 0 up."""
    return np.log1p(sums * np.float32(1 / FAINT_TIE)) * np.float32(0.125)


def affinities(
    history: Timelines,
    slates: Ragged,
    columns: Columns,
    places: tuple[Ragged, Ragged],
    tables: Mapping[str, SparseRows],
    item_count: int,
    half_life: float,
) -> Iterator[Floats]:
    """VIEWS × candidates, for each of KINDS.

    `places` say where the history's items and the slates' lie in `columns`.
    """
    chosen, latest = (
        history.rows,
        ((history.steps_back == 0) / history.step_sizes).astype(np.float32),
    )
    weights = history.weights, latest, recency_weights(history, half_life)
    for kind in COUNTED:
        pairs = paired_values(tables[kind], chosen, slates, item_count)
        yield as_log_odds(_summarise(pairs, chosen, slates, *weights))
    for kind in VECTORS:
        vectors = columns["sequence" if kind == "nearby" else kind]
        pairs = paired_dots(vectors, places[0], vectors, places[1])
        yield _summarise(pairs, chosen, slates, *weights)
    for kind in BAGS:
        pairs = paired_bags(columns[kind], columns[f"{kind}_weights"], *places)
        yield _summarise(pairs, chosen, slates, *weights)


@kernel
def _summarise(
    pairs: Floats, history: Ragged, slates: Ragged, weights: Floats, latest: Floats, recency: Floats
) -> Floats:
    """Sum up a history four ways: its last step, its recent ones, all, and its closest item."""
    views, at = np.zeros((4, len(slates.values)), np.float32), 0
    for user in range(len(slates.starts) - 1):
        top, length = history.starts[user], history.starts[user + 1] - history.starts[user]
        first, width = slates.starts[user], slates.starts[user + 1] - slates.starts[user]
        last, recent = views[0, first : first + width], views[1, first : first + width]
        mean, best = views[2, first : first + width], views[3, first : first + width]
        candidates = slates.values[first : first + width]
        for i in range(top, top + length):
            item, weight, values = history.values[i], weights[i], pairs[at : at + width]
            as_last, as_recent, share = latest[i], recency[i], np.float32(1 / length)
            for j in range(width):
                # An item is no evidence for itself: `repeats` speaks for that.
                value = values[j] * weight if item != candidates[j] else np.float32(0)
                last[j] += as_last * value
                recent[j] += as_recent * value
                mean[j] += share * value
                best[j] = value if i == top else max(best[j], value)
            at += width
    return views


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
def closest(pairs: Floats, lefts: Ragged, rights: Ragged) -> Closest:
    """For each right item, its highest value with a left one, and that one. Zero with none."""
    best = np.zeros(len(rights.values), np.float32)
    anchors, at = np.full(len(rights.values), NONE, np.int64), 0
    for group in range(len(lefts.starts) - 1):
        for i in range(lefts.starts[group], lefts.starts[group + 1]):
            for j in range(rights.starts[group], rights.starts[group + 1]):
                is_itself = lefts.values[i] == rights.values[j]
                value = np.float32(1.00001) if is_itself else pairs[at]
                if anchors[j] == NONE or value > best[j]:
                    best[j], anchors[j] = value, lefts.values[i]
                at += 1
    return Closest(best, anchors)
