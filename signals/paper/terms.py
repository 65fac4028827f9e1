"""Hashed TF-IDF bags. Hashing lets an item that arrives later share words with any other."""

import re
import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from r3rec.signals.numeric.arrays import Columns, Floats, Ints, locate, unit

# The vowel signs of Hindi, Thai and other scripts are marks, which \w leaves out.
MARKS = "".join(c for c in map(chr, range(0x300, 0x1B00)) if unicodedata.category(c)[0] == "M")
WORD = re.compile(rf"\w[\w{MARKS}]*(?:['’.&]\w[\w{MARKS}]*)*")
# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no space between words.
UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"
_UNSPACED_RUN = re.compile(f"{UNSPACED}+")
PADDING = np.iinfo(np.uint32).max


def hashed(terms: Iterable[str]) -> Ints:
    return np.array([zlib.crc32(term.encode(errors="replace")) for term in terms], np.uint32)


def spaced(text: str) -> str:
    """The text with a space between any two words, which ICU's dictionaries find."""
    return text if text.isascii() else _UNSPACED_RUN.sub(_with_spaces, text)


def _with_spaces(run: re.Match[str]) -> str:
    from icu4py.breakers import WordBreaker

    return f" {' '.join(WordBreaker(run[0], 'und'))} "


def words_in(text: str) -> list[str]:
    return WORD.findall(spaced(text.lower()))


def words_and_pairs(text: str) -> list[str]:
    words = words_in(text)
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


def word_matrix(items: Columns, known_terms: Ints) -> Any:
    """Items × the known words, as a SciPy matrix."""
    from scipy import sparse

    places = locate(known_terms, items["words"])
    rows, slots = np.nonzero(places >= 0)
    entries = items["words_weights"][rows, slots], (rows, places[rows, slots])
    return sparse.csr_array(entries, shape=(len(places), max(len(known_terms), 1)))
