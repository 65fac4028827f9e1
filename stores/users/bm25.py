"""The sparse view of the user memory: rank-bm25's statistics, laid out to be searched quickly."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from r3rec.signals.numeric.arrays import NONE, Floats, Ints, Ragged, locate
from r3rec.signals.numeric.sparse import SparseRows


class Postings(NamedTuple):
    terms: Ints
    """In ascending order."""
    scores: SparseRows
    """Terms × users: what a term of the query adds to each one's score."""


@dataclass(frozen=True)
class BM25Statistics:
    """Those of a generation's users, so that users who change later score on the same scale."""

    terms: Ints
    idf: Floats
    """The last is for any other term."""
    average_length: float
    k1: float
    b: float

    @classmethod
    def of(cls, documents: Ragged) -> Self:
        from rank_bm25 import BM25Plus

        bounds = pairwise(documents.starts.tolist())
        corpus = (documents.values[first:past].tolist() for first, past in bounds)
        # BM25Plus with no delta is plain BM25, without BM25Okapi's negative IDF.
        model = BM25Plus(corpus if len(documents.values) else [[NONE]], delta=0)
        terms = sorted(model.idf)
        idf = np.array([*map(model.idf.get, terms), math.log(model.corpus_size + 1)])
        return cls(np.array(terms, np.int64), idf, model.avgdl, model.k1, model.b)

    def postings(self, users: Ints, documents: Ragged) -> Postings:
        """`users` ascend."""
        pairs, counts = np.unique(documents.values << 32 | documents.owners, return_counts=True)
        terms, owners = pairs >> 32, pairs & 0xFFFFFFFF
        lengths = np.diff(documents.starts)[owners] / self.average_length
        damping = self.k1 * (1 - self.b + self.b * lengths)
        scores = self.idf[locate(self.terms, terms)] * counts * (self.k1 + 1) / (counts + damping)
        firsts = np.flatnonzero(np.diff(terms, prepend=NONE))
        columns, values = users[owners].astype(np.int32), scores.astype(np.float32)
        return Postings(terms[firsts], SparseRows(np.append(firsts, len(terms)), columns, values))
