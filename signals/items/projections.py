"""What the log teaches about text, in closed form. It holds for items that nobody has met, too."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from r3rec.signals.items.behaviour import EventArrays, people_matrix, principal_axes
from r3rec.signals.items.terms import locate
from r3rec.signals.numeric.arrays import Columns, Floats, Ints, unit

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
    def fit(cls, events: EventArrays, items: Columns, known_terms: Ints, seed: int) -> Self:
        chosen = events.chosen()
        centre = items["text"].mean(axis=0)
        text = items["text"] - centre
        by_words = people_matrix(chosen, len(text)) @ _word_matrix(items, known_terms)
        topics = principal_axes(by_words.sqrt(), WIDTH, seed)
        return cls(centre, _pairing(chosen, text), known_terms, topics, *_eras(chosen, text))

    def columns(self, items: Columns) -> Columns:
        text = items["text"] - self.centre
        return {
            "pairing": unit(text @ self.pairing),
            "topics": unit(_word_matrix(items, self.known_terms) @ self.topics),
            "likely_era": text @ self.era_weights + np.float32(self.usual_era),
        }


def _word_matrix(items: Columns, known_terms: Ints) -> Any:
    from scipy import sparse

    places = locate(known_terms, items["words"])
    rows, slots = np.nonzero(places >= 0)
    entries = items["words_weights"][rows, slots], (rows, places[rows, slots])
    return sparse.csr_array(entries, shape=(len(places), max(len(known_terms), 1)))


def _scatter(text: Floats, shares: Floats) -> Floats:
    covariance = (text.T @ (text * shares.astype(np.float32)[:, None])).astype(float)
    return covariance + (RIDGE * covariance.diagonal().mean() + 1e-6) * np.eye(len(covariance))


def _pairing(chosen: EventArrays, text: Floats) -> Floats:
    """Canonical correlation between the texts of items that a user chose close together."""
    from scipy import sparse
    from scipy.linalg import eigh

    events = chosen.by_user()
    pairs = np.hstack([events.pairs(step)[:2] for step in range(1, PAIR_STEPS + 1)])
    shares = np.full(pairs.shape[1], 1 / max(pairs.shape[1], 1), np.float32)
    joint = sparse.csr_array((shares, tuple(pairs)), shape=(len(text), len(text)))
    crossed = (text.T @ (joint @ text)).astype(float)
    correlations, axes = eigh((crossed + crossed.T) / 2, _scatter(text, joint.sum(axis=1)))
    return (axes * correlations.clip(0))[:, -WIDTH:].astype(np.float32)


def _eras(chosen: EventArrays, text: Floats) -> tuple[Floats, float]:
    """A regression from an item's text to where its events lie in the log, from 0 to 1."""
    counts = np.bincount(chosen.items, minlength=len(text))
    if not counts.any():
        return np.zeros(text.shape[1], np.float32), 0.0
    met = counts > 0
    eras = np.bincount(chosen.items, np.linspace(0, 1, len(chosen)), len(text))[met] / counts[met]
    crossed = (eras - eras.mean()) @ text[met] / met.sum()
    weights = np.linalg.solve(_scatter(text, met / met.sum()), crossed)
    return weights.astype(np.float32), float(eras.mean())
