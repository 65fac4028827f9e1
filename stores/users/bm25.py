"""The sparse view of the user memory: rank-bm25's statistics, laid out to be searched quickly."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from rank_bm25 import BM25Plus

from r3rec.signals.numeric.arrays import Floats
from r3rec.signals.numeric.sparse import SparseRows
from r3rec.stores.items.item_table import positions


@dataclass(frozen=True)
class BM25Index:
    terms: list[str]
    idf: Floats
    postings: SparseRows
    """Terms × documents: what a query term adds to each document's score."""
    average_length: float

    @classmethod
    def of(cls, documents: Sequence[list[str]], beside: "BM25Index | None" = None) -> Self:
        """With `beside`, that index's statistics are used, so that both score on one scale."""
        if not any(documents):
            nothing = SparseRows.from_entries([], [], [], (0, len(documents)))
            return cls([], np.zeros(0), nothing, 0.0)
        # BM25Plus with no delta is plain BM25, without BM25Okapi's negative IDF.
        statistics = BM25Plus(documents, delta=0)
        terms, idf = list(statistics.idf), np.array(list(statistics.idf.values()))
        average = statistics.avgdl
        if beside and beside.terms:
            idf, average = np.array([beside.idf_of(term) for term in terms]), beside.average_length
        term_rows = positions(terms)
        bags = statistics.doc_freqs
        rows = np.array([term_rows[term] for bag in bags for term in bag])
        columns = np.repeat(np.arange(len(bags)), [len(bag) for bag in bags])
        counts = np.array([count for bag in bags for count in bag.values()])
        lengths = np.array(statistics.doc_len)[columns] / average
        damping = statistics.k1 * (1 - statistics.b + statistics.b * lengths)
        scores = idf[rows] * counts * (statistics.k1 + 1) / (counts + damping)
        postings = SparseRows.from_entries(rows, columns, scores, (len(terms), len(bags)))
        return cls(terms, idf, postings, average)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return positions(self.terms)

    def idf_of(self, term: str) -> float:
        row = self._rows.get(term)
        return math.log(self.postings.width + 1) if row is None else float(self.idf[row])

    def scores(self, query: Sequence[str]) -> Floats:
        counts = Counter(query)
        rows = np.array([self._rows.get(term, -1) for term in counts], np.int64)
        return self.postings.weighted_sum(rows, np.array(list(counts.values()), np.float32))
