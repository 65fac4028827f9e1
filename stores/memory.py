"""The user memory: a generation's sketches, and newer ones for users who have changed since."""

import copy
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from r3rec.data.settings import Settings
from r3rec.signals.arrays import Floats, Ints, dots, top
from r3rec.signals.neighbours import hybrid_similarity, maximal_marginal_relevance
from r3rec.stores.dense import DenseView, ExactView
from r3rec.stores.item_table import positions
from r3rec.stores.sketches import Entry, Sketches

HOLDERS_PER_SKETCH = 2


class Query(NamedTuple):
    vector: Floats
    terms: list[str]
    user_id: str | None
    """Never their own neighbour."""


class Match(NamedTuple):
    similarity: float
    user_id: str
    sketch: str
    liked: Ints


class Segment:
    def __init__(self, sketches: Sketches, dense: DenseView) -> None:
        self.sketches = sketches
        self.dense = dense
        self.rows = positions(sketches.user_ids)
        self.outdated = np.zeros(0, np.int64)

    def shortlist(self, query: Query, near: list[int], depth: int) -> tuple[Ints, Floats, Floats]:
        """The top of each view: those users' rows, their BM25 scores and their vectors."""
        bm25 = self.sketches.sparse.scores(query.terms)
        bm25[self.outdated] = -1
        if query.user_id in self.rows:
            bm25[self.rows[query.user_id]] = -1
        holders = self.sketches.holders.last_columns(np.array(near, np.int64), HOLDERS_PER_SKETCH)
        users = np.array(sorted({*top(bm25, depth, 0.0).tolist(), *holders.tolist()}), np.int64)
        users = users[bm25[users] >= 0]
        return users, bm25[users], self.sketches.vectors[self.sketches.sketch_rows[users]]

    def match(self, user: int, similarity: float) -> Match:
        sketches = self.sketches
        text = sketches.texts[sketches.sketch_rows[user]]
        return Match(similarity, sketches.user_ids[user], text, sketches.liked.row(user))


class UserMemory:
    """Never changed in place."""

    def __init__(self, sketches: Sketches, dense: DenseView) -> None:
        self.sketches = sketches
        self._segments = [Segment(sketches, dense)]
        self._newer: dict[str, Entry | None] = {}

    def changed(self, entries: Mapping[str, Entry | None]) -> "UserMemory":
        """With these users' entries replaced. None takes a user out."""
        if not entries:
            return self
        new = copy.copy(self)
        new._newer = {**self._newer, **entries}
        stored = copy.copy(self._segments[0])
        rows = [stored.rows[user] for user in new._newer if user in stored.rows]
        stored.outdated = np.array(rows, np.int64)
        width = self.sketches.vectors.shape[1]
        newer = Sketches.of(filter(None, new._newer.values()), width, self.sketches.sparse)
        new._segments = [stored, Segment(newer, ExactView(newer.vectors))]
        return new

    def search(self, queries: Sequence[Query], settings: Settings) -> list[list[Match]]:
        """Take the top of each view, score their union exactly by Eq. 6, and diversify by MMR."""
        if not queries:
            return []
        vectors = np.array([query.vector for query in queries], np.float32)
        near = [
            segment.dense.nearest(vectors, settings.neighbours + 1) for segment in self._segments
        ]
        return [
            self._rank(query, own, settings) for query, *own in zip(queries, *near, strict=True)
        ]

    def _rank(self, query: Query, near: Sequence[list[int]], settings: Settings) -> list[Match]:
        found = [
            segment.shortlist(query, rows if query.vector.any() else [], 2 * settings.neighbours)
            for segment, rows in zip(self._segments, near, strict=True)
        ]
        users, bm25, vectors = map(np.concatenate, zip(*found, strict=True))
        cosines = dots(vectors, query.vector[None])[:, 0]
        similarities = hybrid_similarity(
            bm25, cosines, settings.sparse_weight, settings.bm25_cutoff
        )
        best = top(similarities, 2 * settings.neighbours, 0.0)
        closest = vectors[best]
        picked = maximal_marginal_relevance(
            similarities[best], dots(closest, closest), settings.neighbours
        )
        stored = len(found[0][0])
        return [
            self._segments[place >= stored].match(users[place], float(similarities[place]))
            for place in best[picked].tolist()
        ]
