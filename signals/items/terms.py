"""Hashed TF-IDF bags. Hashing lets an item that arrives later share words with any other."""

import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from r3rec.signals.numeric.arrays import Floats, Ints, locate, unit

WORD = re.compile(r"\w+(?:['’.&]\w+)*")
PADDING = np.iinfo(np.uint32).max


def hashed(terms: Iterable[str]) -> Ints:
    return np.array([zlib.crc32(term.encode(errors="replace")) for term in terms], np.uint32)


def words_and_pairs(text: str) -> list[str]:
    words = WORD.findall(text.lower())
    return words + [f"{first} {second}" for first, second in pairwise(words)]


def character_trigrams(text: str) -> list[str]:
    """Catches what words miss: plurals, model numbers, and words that run together."""
    padded = f" {' '.join(WORD.findall(text[:200].lower()))} "
    return [padded[start : start + 3] for start in range(len(padded) - 2)]


@dataclass(frozen=True)
class TermCounts:
    """How many documents hold each term. Only repeats are stored: any other term counts once."""

    hashes: Ints
    counts: Ints
    documents: int

    @classmethod
    def of(cls, documents: Iterable[Iterable[str]]) -> Self:
        bags = [hashed(set(terms)) for terms in documents]
        hashes, counts = np.unique(np.concatenate([hashed([]), *bags]), return_counts=True)
        return cls(hashes[counts > 1], np.append(counts[counts > 1], 1), len(bags))

    def count(self, hashes: Ints) -> Ints:
        return self.counts[locate(self.hashes, hashes)]

    def idf(self, hashes: Ints) -> Floats:
        return np.log((self.documents + 1) / self.count(hashes))

    def weights(self, bags: Ints) -> Floats:
        """Each bag's IDFs, at length one."""
        return unit(np.where(bags == PADDING, 0, self.idf(bags))).astype(np.float32)


def bags_of(documents: Sequence[Iterable[str]], width: int) -> Ints:
    """Each document's first `width` distinct terms, sorted by hash."""
    bags = np.full((len(documents), width), PADDING, np.uint32)
    for row, document in enumerate(documents):
        hashes = hashed(list(dict.fromkeys(document))[:width])
        bags[row, : len(hashes)] = hashes
    return np.sort(bags, axis=1)
