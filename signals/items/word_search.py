"""BM25 over the items' bags of words."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from r3rec.signals.numeric.arrays import Floats, Ints, Ragged, locate
from r3rec.signals.paper.keyphrases import STOP_WORDS
from r3rec.signals.paper.terms import PADDING, hashed, words_in

K1, B = 1.5, 0.75
MOST_WORDS = 32
FILLERS = frozenset(
    """anything find give i'd item items looking need please products recommend show something
    stuff things want""".split()  # noqa: SIM905
)
"""Words of asking, which say nothing of what is asked for."""


class WordIndex(NamedTuple):
    terms: Ints
    """Hashed, in ascending order."""
    holders: Ragged

    @classmethod
    def of(cls, bags: Ints, rows: Ints) -> WordIndex:
        places, slots = np.nonzero(bags != PADDING)
        pairs = bags[places, slots].astype(np.uint64) << 32 | rows[places].astype(np.uint64)
        pairs.sort()
        terms = (pairs >> 32).astype(np.int64)
        firsts = np.flatnonzero(np.diff(terms, prepend=-1))
        holders = (pairs & 0xFFFFFFFF).astype(np.int32)
        return cls(terms[firsts], Ragged(np.append(firsts, len(terms)), holders))

    def rows_with(self, terms: Ints) -> Ints:
        """Those with any of the terms. A row may come several times."""
        places = locate(self.terms, terms.astype(np.int64))
        return self.holders.select(places[places >= 0]).values


def content_words(text: str) -> list[str]:
    words = list(dict.fromkeys(words_in(text)))
    return ([w for w in words if w not in STOP_WORDS and w not in FILLERS] or words)[:MOST_WORDS]


def forms(word: str) -> list[str]:
    """With its singular or plural. A form that no item has does no harm.

    >>> {"box", "battery"} <= {*forms("boxes"), *forms("batteries")}
    True
    """
    if len(word) < 3 or not word[-1].isalpha():
        return [word]
    if not word.endswith("s") or word.endswith("ss"):
        is_sibilant = word.endswith(("s", "x", "z", "ch", "sh", "o"))
        others = [word + "s", word + "es" * is_sibilant, word[:-1] + "ies" * (word[-1] == "y")]
        return [word, *(other for other in others if len(other) > len(word))]
    others = [word[:-1], word[:-3] + "y" if word.endswith("ies") else word]
    return [word, *others, *[word[:-2]] * word.endswith(("ses", "xes", "zes", "hes", "oes"))]


def word_terms(word: str) -> Ints:
    return hashed(forms(word))


def length_weights(bags: Ints, average: float) -> Floats:
    """What a term counts for in each bag, in which it stands once."""
    lengths = (bags != PADDING).sum(axis=1) / max(average, 1e-9)
    return ((K1 + 1) / (1 + K1 * (1 - B + B * lengths))).astype(np.float32)


def bm25(holders: Sequence[Ints], weights: Floats) -> tuple[Floats, Ints]:
    """Each item's score, and how many of the words it has. `holders` has each word's rows."""
    scores, counts = np.zeros(len(weights), np.float32), np.zeros(len(weights), np.int8)
    for rows in holders:
        has_it = np.zeros(len(weights), bool)
        has_it[rows] = True
        if found := np.count_nonzero(has_it):
            scores[rows] += np.float32(math.log((len(weights) + 1) / found)) * weights[rows]
            counts += has_it
    return scores, counts
