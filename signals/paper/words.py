"""Weighted words, as rows of the catalogue's phrases, and the way from them to vectors."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from r3rec.signals.numeric.arrays import NONE, Floats, Ints, Ragged, kernel, offer
from r3rec.signals.numeric.quantised import Quantised

Embed = Callable[[Ints], tuple[Quantised, Ints]]
"""From phrases' rows to a table that holds their vectors, and their places in it."""
LEAST_WEIGHT = 1e-4


class Words(NamedTuple):
    """Users × words, heaviest first, and padded with NONE at a weight of zero."""

    rows: Ints
    weights: Floats

    @classmethod
    def none(cls, user_count: int) -> Words:
        return cls(np.full((user_count, 0), NONE), np.zeros((user_count, 0)))

    def shares(self) -> Words:
        totals = np.abs(self.weights).sum(axis=1, keepdims=True)
        return Words(self.rows, self.weights / np.where(totals > 0, totals, 1))


def totals_by_word(starts: Ints, words: Ints, values: Floats) -> tuple[Ragged, Floats]:
    """Add up each user's events' values under the events' words. Newer events' words come first."""
    return _totals(starts, words, values, int(words.max(initial=0)) + 1)


@kernel
def _totals(starts: Ints, words: Ints, values: Floats, word_count: int) -> tuple[Ragged, Floats]:
    found, totals = np.empty(words.size, np.int64), np.zeros(words.size)
    places = np.zeros(word_count, np.int32)
    found_starts, size = np.zeros(len(starts), np.int64), 0
    for user in range(len(starts) - 1):
        for event in range(starts[user + 1] - 1, starts[user] - 1, -1):
            for slot in range(words.shape[1]):
                word = words[event, slot]
                if word != NONE:
                    if places[word] <= found_starts[user]:
                        found[size] = word
                        size += 1
                        places[word] = size
                    totals[places[word] - 1] += values[event]
        found_starts[user + 1] = size
    return Ragged(found_starts, found[:size]), totals[:size]


@kernel
def heaviest(words: Ragged, weights: Floats, count: int) -> Words:
    """Each user's `count` heaviest words with a weight above zero. The earlier wins a tie."""
    user_count = len(words.starts) - 1
    rows, kept = np.full((user_count, count), NONE, np.int64), np.zeros((user_count, count))
    places, best = np.empty(count, np.int64), np.empty(count, np.float32)
    for user in range(user_count):
        size = 0
        for place in range(words.starts[user], words.starts[user + 1]):
            if weights[place] >= LEAST_WEIGHT:
                size = offer(places, best, size, place, np.float32(weights[place]))
        for slot in range(size):
            rows[user, slot] = words.values[places[slot]]
            kept[user, slot] = np.rint(weights[places[slot]] * 10_000) / 10_000
    return Words(rows, kept)


def centroids(words: Words, embed: Embed) -> Floats:
    """Σ ω e / Σ ω for each user, or zero where there are no words."""
    return _centroids(*embed(words.rows), words.weights)


@kernel
def _centroids(vectors: Quantised, places: Ints, weights: Floats) -> Floats:
    codes, out = vectors.codes, np.zeros((len(places), vectors.codes.shape[1]), np.float32)
    for user in range(len(places)):
        total = 0.0
        for slot in range(places.shape[1]):
            total += abs(weights[user, slot])
        for slot in range(places.shape[1]):
            if weights[user, slot]:
                place = places[user, slot]
                share = np.float32(weights[user, slot] / total) * vectors.scales[place]
                for n in range(codes.shape[1]):
                    out[user, n] += share * np.float32(codes[place, n])
    return out
