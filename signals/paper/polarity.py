"""Long-short interest polarity (§2.1.2)."""

from collections.abc import Callable
from typing import NamedTuple

from r3rec.data.settings import Settings
from r3rec.signals.numeric.arrays import Floats, Ints, Mask, Ragged
from r3rec.signals.paper.timeline import Aged
from r3rec.signals.paper.words import Embed, Words, centroids, heaviest, totals_by_word

KEYWORDS = 8
Idf = Callable[[Ints], Floats]


class Sides(NamedTuple):
    liked: Words
    disliked: Words


class Horizons(NamedTuple):
    short: Sides
    long: Sides


def time_aware_tf_idf(
    events: Aged, horizon: Mask, keyphrases: Ints, idf: Idf
) -> tuple[Ragged, Floats]:
    """ω of Eq. 4, signed: a keyword on both sides keeps the difference, on the heavier side."""
    words, frequencies = totals_by_word(events.starts, keyphrases, events.signed * horizon)
    return words, frequencies * idf(words.values)


def polarity_vectors(keywords: Sides, embed: Embed) -> Floats:
    """Eq. 4: q = p₊ − p₋."""
    return centroids(keywords.liked, embed) - centroids(keywords.disliked, embed)


def mine_polarity(events: Aged, keyphrases: Ints, idf: Idf, settings: Settings) -> Horizons:
    """The heaviest liked and disliked keywords on each horizon. `keyphrases` has a row an event."""

    def keywords(horizon: Mask) -> Sides:
        if "polarity" in settings.without:
            return Sides(*[Words.none(len(events.starts) - 1)] * 2)
        words, weights = time_aware_tf_idf(events, horizon, keyphrases, idf)
        return Sides(heaviest(words, weights, KEYWORDS), heaviest(words, -weights, KEYWORDS))

    return Horizons(keywords(events.is_short_term), keywords(events.is_long_term))
