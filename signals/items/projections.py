"""What the log teaches about text, in closed form. It holds for items that nobody has met, too."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from r3rec.signals.items.behaviour import pairs, people_matrix, principal_axes
from r3rec.signals.items.popularity import Choices
from r3rec.signals.numeric.arrays import Columns, Floats, Ints, dots, kernel, locate, unit
from r3rec.signals.paper.terms import word_matrix
from r3rec.signals.paper.timeline import Timelines

WIDTH = 96
PAIR_STEPS = 3
RIDGE = 0.5
"""As a share of the mean variance."""


@dataclass(frozen=True)
class TextProjections:
    centre: Floats
    pairing: Floats
    """Projects text vectors so that items chosen one after another fall together."""
    known_terms: Ints
    topics: Floats
    """A vector for each word, close to those of the words that the same people choose."""
    era_weights: Floats
    usual_era: float

    @classmethod
    def fit(cls, chosen: Timelines, items: Columns, known_terms: Ints, seed: int) -> Self:
        centre = items["text"].mean(axis=0)
        text = items["text"] - centre
        by_words = people_matrix(chosen, len(text)) @ word_matrix(items, known_terms)
        topics = principal_axes(by_words.sqrt(), WIDTH, seed)
        return cls(
            centre, _pairing(chosen, text), known_terms, topics, *_era_regression(items, text)
        )

    def columns(self, items: Columns) -> Columns:
        """`era` is where an item's people lie in the log, with its lookalikes as one more."""
        text = (items["text"] - self.centre) * items["text"].any(axis=1, keepdims=True)
        likely = dots(text, self.era_weights[None])[:, 0] + np.float32(self.usual_era)
        return {
            "pairing": unit(dots(text, self.pairing.T.copy())),
            "topics": unit(bag_sums(items, self.known_terms, self.topics)),
            "era": (items["moments"] + likely) / (items["people"] + 1),
        }


def era_columns(choices: Choices, moments: Floats, item_count: int) -> Columns:
    """How many people chose each item by the fit, and the sum of where they lie in the log."""
    return {
        name: np.bincount(choices.items, weights, item_count).astype(np.float32)
        for name, weights in (("people", None), ("moments", moments))
    }


def bag_sums(items: Columns, known_terms: Ints, vectors: Floats) -> Floats:
    """For each item, the weighted sum of its known words' vectors."""
    return _weighted_sums(locate(known_terms, items["words"]), items["words_weights"], vectors)


@kernel
def _weighted_sums(places: Ints, weights: Floats, vectors: Floats) -> Floats:
    sums = np.zeros((len(places), vectors.shape[1]), np.float32)
    for item in range(len(places)):
        for slot in range(places.shape[1]):
            place = places[item, slot]
            if place >= 0:
                for n in range(vectors.shape[1]):
                    sums[item, n] += weights[item, slot] * vectors[place, n]
    return sums


def _scatter(text: Floats, shares: Floats) -> Floats:
    covariance = (text.T @ (text * shares.astype(np.float32)[:, None])).astype(float)
    return covariance + (RIDGE * covariance.diagonal().mean() + 1e-6) * np.eye(len(covariance))


def _pairing(chosen: Timelines, text: Floats) -> Floats:
    """Canonical correlation between the texts of items that a user chose close together."""
    from scipy import sparse
    from scipy.linalg import eigh

    close = np.hstack([pairs(chosen, step)[:2] for step in range(1, PAIR_STEPS + 1)])
    shares = np.full(close.shape[1], 1 / max(close.shape[1], 1), np.float32)
    joint = sparse.csr_array((shares, tuple(close)), shape=(len(text), len(text)))
    crossed = (text.T @ (joint @ text)).astype(float)
    correlations, axes = eigh((crossed + crossed.T) / 2, _scatter(text, joint.sum(axis=1)))
    return (axes * correlations.clip(0))[:, -WIDTH:].astype(np.float32)


def _era_regression(items: Columns, text: Floats) -> tuple[Floats, float]:
    """From an item's text to where its people lie in the log, from 0 to 1."""
    if not (met := items["people"] > 0).any():
        return np.zeros(text.shape[1], np.float32), 0.0
    eras = items["moments"][met] / items["people"][met]
    crossed = (eras - eras.mean()) @ text[met] / met.sum()
    weights = np.linalg.solve(_scatter(text, met / met.sum()), crossed)
    return weights.astype(np.float32), float(eras.mean())
