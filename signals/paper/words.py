"""Weighted words, and the way from them to a vector."""

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter

import numpy as np

from r3rec.data.case import Weights
from r3rec.signals.numeric.arrays import Floats

Embed = Callable[[Sequence[str]], Floats]
"""The encoder's unit vector for each phrase."""
WordsOf = Callable[[str], Sequence[str]]
"""An item's categories or keyphrases, by its id."""


def heaviest(weights: Mapping[str, float], count: int) -> Weights:
    """The `count` heaviest words with a weight above zero. The earlier wins a tie."""
    ranked = sorted(weights.items(), key=itemgetter(1), reverse=True)[:count]
    return {word: round(weight, 4) for word, weight in ranked if weight >= 1e-4}


def centroid(weights: Weights, embed: Embed) -> Floats:
    """Σ ω e / Σ ω, or zero where there are no words."""
    total = sum(map(abs, weights.values())) or 1.0
    shares = np.array([weight / total for weight in weights.values()], np.float32)
    return shares @ embed(list(weights))
