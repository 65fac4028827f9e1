"""Item semantic extraction (§2.2) for one item: its pool of phrases, and its keyphrases."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from r3rec.data.request import Item
from r3rec.data.settings import Settings
from r3rec.signals.numeric.arrays import Floats
from r3rec.signals.paper.keyphrases import facility_location, pmi_chunks, relevance, short_name
from r3rec.signals.paper.terms import TermCounts, hashed, words_in

TEXT_READ = 1000
"""Characters of an item's text."""
POOL_CHUNKS = 12
POOL_CATEGORIES = 6
_YEAR = re.compile(r"(?<=\S)\s*\((?:18|19|20)\d\d(?:\s*[-–]\s*\d*)?\)")


def whole_text(item: Item) -> str:
    parts = (item["title"], ", ".join(item["categories"]), item["description"])
    return ". ".join(filter(None, parts))[:TEXT_READ]


def encoded_text(item: Item) -> str:
    """Without a title's year, by which an encoder finds any two films of 1993 alike. The bags of
    words keep it."""
    return whole_text({**item, "title": _YEAR.sub("", item["title"])})


def phrase_pool(
    item: Item, tags: Sequence[str], words: TermCounts, settings: Settings
) -> dict[str, float]:
    """U_i, with each phrase's TF-IDF."""
    if "item_semantics" in settings.without:
        return {item["title"][:TEXT_READ].lower(): 1.0} if item["title"] else {}
    text = f"{item['title']} | {item['description']}"[:TEXT_READ]
    # The title says more than the description, so it counts twice.
    frequency = Counter(words_in(f"{item['title'][:TEXT_READ]} {text}".lower()))
    chunks = list(dict.fromkeys([*short_name(item["title"]), *pmi_chunks(text, words)]))
    named = [name.lower() for name in [*item["categories"][-POOL_CATEGORIES:], *tags]]
    parts = {phrase: words_in(phrase) or [phrase] for phrase in [*chunks, *named]}
    distinct = list({part for own in parts.values() for part in own})
    idf = dict(zip(distinct, words.idf(hashed(distinct)).tolist(), strict=True))

    def tf_idf(phrase: str) -> float:
        count = max(min(frequency[part] for part in parts[phrase]), 1)
        return float(1 + np.log(count)) * max(idf[part] for part in parts[phrase])

    best = Counter({phrase: tf_idf(phrase) for phrase in chunks}).most_common(POOL_CHUNKS)
    return {**dict(best), **{phrase: tf_idf(phrase) for phrase in named}}


def choose_keyphrases(
    pool: dict[str, float], vectors: Floats, item_vector: Floats, settings: Settings
) -> list[str]:
    """K_i. `vectors` has a row for each phrase of the pool."""
    if not pool:
        return []
    psi, phrases = relevance(np.array(list(pool.values())), vectors @ item_vector), list(pool)
    least, most = settings.min_keyphrases, settings.max_keyphrases
    return [phrases[place] for place in facility_location(psi, vectors @ vectors.T, least, most)]
