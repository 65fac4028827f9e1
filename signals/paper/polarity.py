"""Long-short interest polarity (§2.1.2)."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from r3rec.data.case import Keywords, Polarity, Weights
from r3rec.data.settings import Settings
from r3rec.signals.numeric.arrays import Floats
from r3rec.signals.paper.timeline import Aged
from r3rec.signals.paper.words import Embed, WordsOf, centroid, heaviest

KEYWORDS = 8
Idf = Callable[[str], float]


def time_aware_tf_idf(events: Iterable[Aged], keyphrases_of: WordsOf, idf: Idf) -> Weights:
    """ω of Eq. 4, signed: a keyword on both sides keeps the difference, on the heavier side."""
    frequency: Weights = defaultdict(float)
    for event in events:
        if signed := event.polarity * event.decay:
            for keyword in keyphrases_of(event.item_id):
                frequency[keyword] += signed
    return {keyword: count * idf(keyword) for keyword, count in frequency.items()}


def polarity_vector(keywords: Keywords, embed: Embed) -> Floats:
    """Eq. 4: q = p₊ − p₋."""
    return centroid(keywords["liked"], embed) - centroid(keywords["disliked"], embed)


def mine_polarity(
    events: Sequence[Aged], keyphrases_of: WordsOf, idf: Idf, settings: Settings
) -> Polarity:
    """The heaviest liked and disliked keywords on each horizon."""

    def keywords(horizon: list[Aged]) -> Keywords:
        weights = time_aware_tf_idf(horizon, keyphrases_of, idf)
        against = {keyword: -weight for keyword, weight in weights.items() if weight < 0}
        return {"liked": heaviest(weights, KEYWORDS), "disliked": heaviest(against, KEYWORDS)}

    newest_first = [] if "polarity" in settings.without else events[::-1]
    short = [event for event in newest_first if event.is_short_term]
    long = [event for event in newest_first if event.is_long_term]
    mined = keywords(short)
    return {"short": mined, "long": mined if len(long) == len(short) else keywords(long)}
