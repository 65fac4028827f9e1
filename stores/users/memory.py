"""The user memory: a generation's sketches, and newer ones for users who have changed since."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from r3rec.data.settings import Settings
from r3rec.signals.numeric.arrays import Floats, Ints, dots, top
from r3rec.signals.paper.neighbours import hybrid_similarity, maximal_marginal_relevance
from r3rec.stores.items.item_table import positions
from r3rec.stores.users.dense import DenseView
from r3rec.stores.users.sketches import Sketches, UserSketch

HOLDERS_PER_SKETCH = 2
SMALL_SEGMENT = 32
Entries = Mapping[str, UserSketch | None]
"""By user. None takes a user out."""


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
    def __init__(self, sketches: Sketches, entries: Entries) -> None:
        self.sketches = sketches
        self.entries = entries
        self._rows = positions(sketches.user_ids)
        self._outdated = np.zeros(0, np.int64)

    def without(self, user_ids: Iterable[str]) -> Self:
        new = copy.copy(self)
        rows = np.array([self._rows[user] for user in user_ids if user in self._rows], np.int64)
        new._outdated = np.union1d(self._outdated, rows)
        return new

    def shortlisted(self, query: Query, near: list[int], depth: int) -> tuple[Ints, Floats, Floats]:
        """The top of each view: those users' rows, their BM25 scores and their cosines."""
        sketches, bm25 = self.sketches, self._bm25(query)
        holders = sketches.holders.last_columns(np.array(near, np.int64), HOLDERS_PER_SKETCH)
        users = np.array(sorted({*top(bm25, depth, 0.0).tolist(), *holders.tolist()}), np.int64)
        users = users[bm25[users] >= 0]
        vectors = sketches.vectors[sketches.sketch_rows[users]]
        return users, bm25[users], dots(vectors, query.vector[None])[:, 0]

    def whole(self, query: Query) -> tuple[Ints, Floats, Floats]:
        """The same for all users, so that it cannot matter how they are split into segments."""
        sketches, bm25 = self.sketches, self._bm25(query)
        users = np.flatnonzero(bm25 >= 0)
        cosines = dots(sketches.vectors, query.vector[None])[sketches.sketch_rows[users], 0]
        return users, bm25[users], cosines

    def vector(self, user: int) -> Floats:
        return self.sketches.vectors[self.sketches.sketch_rows[user]]

    def match(self, user: int, similarity: float) -> Match:
        sketches = self.sketches
        text = sketches.texts[sketches.sketch_rows[user]]
        return Match(similarity, sketches.user_ids[user], text, sketches.liked.row(user))

    def _bm25(self, query: Query) -> Floats:
        """Negative for those who cannot be neighbours."""
        scores = self.sketches.sparse.scores(query.terms)
        scores[self._outdated] = -1
        if query.user_id in self._rows:
            scores[self._rows[query.user_id]] = -1
        return scores


class UserMemory:
    """Never changed in place."""

    def __init__(self, sketches: Sketches, dense: DenseView) -> None:
        self.sketches = sketches
        self.dense = dense
        self._stored = Segment(sketches, {})
        self._newer: list[Segment] = []

    def changed(self, entries: Entries) -> "UserMemory":
        """A segment takes in only the smaller ones before it, so a change stays cheap."""
        if not entries:
            return self
        kept, merged, statistics = list(self._newer), dict(entries), self.sketches.sparse
        # Without a generation's BM25 statistics, two segments would score on different scales.
        while kept and (
            len(kept[-1].entries) <= max(2 * len(merged), SMALL_SEGMENT) or not statistics.terms
        ):
            merged = {**kept.pop().entries, **merged}
        width = self.sketches.vectors.shape[1]
        newest = Segment(Sketches.of(filter(None, merged.values()), width, statistics), merged)
        new = copy.copy(self)
        new._stored = self._stored.without(entries)
        new._newer = [*(segment.without(entries) for segment in kept), newest]
        return new

    def search(self, queries: Sequence[Query], settings: Settings) -> list[list[Match]]:
        """Take the top of each view, score their union exactly by Eq. 6, and diversify by MMR."""
        if not queries:
            return []
        vectors = np.array([query.vector for query in queries], np.float32)
        near = self.dense.nearest(vectors, settings.neighbours + 1)
        return [self._rank(query, own, settings) for query, own in zip(queries, near, strict=True)]

    def _rank(self, query: Query, near: list[int], settings: Settings) -> list[Match]:
        depth, segments = 2 * settings.neighbours, [self._stored, *self._newer]
        found = [
            self._stored.shortlisted(query, near if query.vector.any() else [], depth),
            *(segment.whole(query) for segment in self._newer),
        ]
        users, bm25, cosines = map(np.concatenate, zip(*found, strict=True))
        similarities = hybrid_similarity(
            bm25, cosines, settings.sparse_weight, settings.bm25_cutoff
        )
        if not len(best := top(similarities, depth, 0.0)):
            return []
        homes = np.searchsorted(np.cumsum([len(own) for own, _, _ in found]), best, "right")
        held = list(zip(map(segments.__getitem__, homes), users[best].tolist(), strict=True))
        closest = np.array([segment.vector(user) for segment, user in held])
        similarities = similarities[best]
        picked = maximal_marginal_relevance(
            similarities, dots(closest, closest), settings.neighbours
        )
        return [
            held[place][0].match(held[place][1], float(similarities[place])) for place in picked
        ]
