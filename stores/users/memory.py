"""The user memory: a generation's sketches, and newer ones for users who have changed since."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from r3rec.data.settings import Settings
from r3rec.signals.numeric.arrays import NONE, Floats, Ints, Ragged, dots, kernel, offer, padded
from r3rec.signals.numeric.quantised import Quantised, code_dot
from r3rec.signals.numeric.sparse import bisect
from r3rec.signals.paper.neighbours import hybrid_similarity, maximal_marginal_relevance
from r3rec.stores.users.bm25 import BM25Statistics, Postings
from r3rec.stores.users.dense import DenseView
from r3rec.stores.users.sketches import Sketches

HOLDERS_PER_SKETCH = 2
DENSE_WIDTH = 96
SAMPLED_SKETCHES = 20_000
RECENT_USERS = 256
"""So many changed users are indexed again with each change. The others wait in a larger segment."""


@dataclass(frozen=True)
class FittedMemory:
    sketches: Sketches
    statistics: BM25Statistics
    postings: Postings
    holders: Ints
    """For each distinct vector, the places of its last users. Copies wreck Chroma's recall."""
    axes: Floats
    """The vectors' principal axes. Chroma searches along these, and its finds are scored whole."""

    @classmethod
    def of(cls, sketches: Sketches) -> Self:
        vectors, statistics = sketches.vectors, BM25Statistics.of(sketches.terms)
        holders: dict[int, list[int]] = {}
        for place in np.flatnonzero(vectors.scales).tolist():
            holders.setdefault(hash(vectors.codes[place].tobytes()), []).append(place)
        last = [
            ([NONE] * HOLDERS_PER_SKETCH + own)[-HOLDERS_PER_SKETCH:] for own in holders.values()
        ]
        places = np.array(last, np.int64).reshape(-1, HOLDERS_PER_SKETCH)
        sample = vectors.select(places[:: len(places) // SAMPLED_SKETCHES + 1, -1]).vectors()
        axes = np.linalg.eigh((sample.T @ sample).astype(float))[1].T[-DENSE_WIDTH:]
        postings = statistics.postings(sketches.users, sketches.terms)
        return cls(sketches, statistics, postings, places, np.ascontiguousarray(axes, np.float32))

    def dense_vectors(self, rows: slice = slice(None)) -> Floats:
        return self.sketches.vectors.select(self.holders[rows, -1]).vectors() @ self.axes.T


class Segment(NamedTuple):
    users: Ints
    vectors: Quantised
    postings: Postings


class Matches(NamedTuple):
    users: Ints
    """Queries × neighbours, in MMR order and padded with NONE."""
    similarities: Floats
    """NaN for nobody."""


@dataclass(frozen=True)
class UserMemory:
    """Never changed in place."""

    fitted: FittedMemory
    dense: DenseView
    parts: tuple[Sketches, ...]
    """The generation's, those that changed earlier, and those that changed lately."""
    postings: tuple[Postings, ...]
    homes: Ints
    """For each user, the part that holds their sketch, or NONE."""
    places: Ints
    """And their place in it."""

    @classmethod
    def of(cls, fitted: FittedMemory, dense: DenseView) -> Self:
        stored, empty = fitted.sketches, fitted.sketches.select(np.zeros(0, np.int64))
        nothing = fitted.statistics.postings(empty.users, empty.terms)
        count = int(stored.users.max(initial=0)) + 1
        homes, places = np.full(count, NONE, np.int8), np.zeros(count, np.int32)
        homes[stored.users], places[stored.users] = 0, np.arange(len(stored.users))
        postings = fitted.postings, nothing, nothing
        return cls(fitted, dense, (stored, empty, empty), postings, homes, places)

    def without(self, users: Ints) -> Self:
        count = int(users.max(initial=0)) + 1
        homes, places = padded(self.homes, count, NONE).copy(), padded(self.places, count)
        homes[users] = NONE
        return replace(self, homes=homes, places=places)

    def changed(self, users: Ints, sketches: Sketches) -> Self:
        """`sketches` are of those among `users` who have one now."""
        new, parts, postings = self.without(users), list(self.parts), list(self.postings)
        is_small = len(parts[2].users) + len(users) <= RECENT_USERS
        home, places = 2 if is_small else 1, new.places.copy()
        kept = [
            parts[n].select(np.flatnonzero(new.homes[parts[n].users] == n)) for n in range(home, 3)
        ]
        merged = Sketches.joined([*kept, sketches])
        merged = merged.select(np.argsort(merged.users))
        for n in range(home, 3):
            parts[n] = merged if n == home else merged.select(np.zeros(0, np.int64))
            postings[n] = self.fitted.statistics.postings(parts[n].users, parts[n].terms)
        new.homes[merged.users], places[merged.users] = home, np.arange(len(merged.users))
        return replace(new, parts=tuple(parts), postings=tuple(postings), places=places)

    def search(self, vectors: Floats, terms: Ragged, askers: Ints, settings: Settings) -> Matches:
        """Take the top of each view, score their union exactly by Eq. 6, and diversify by MMR.

        An asker is never their own neighbour.
        """
        depth, queries = 2 * settings.neighbours, Quantised.of(vectors)
        near = self.dense.nearest(dots(self.fitted.axes, vectors).T.copy(), depth)
        found = self._holders(near)
        where = self._segments, self.homes, self.places
        users, bm25, cosines = _shortlists(*where, queries, terms, askers, found, depth)
        scores = hybrid_similarity(bm25, cosines, settings.sparse_weight, settings.bm25_cutoff)
        best = np.argsort(-scores, axis=1, kind="stable")[:, :depth]
        each = np.arange(len(users))[:, None]
        users, scores = users[each, best], scores[each, best]
        picked = maximal_marginal_relevance(scores, _cosines(*where, users), settings.neighbours)
        similarities = np.where(picked == NONE, np.nan, scores[each, picked].astype(float).round(4))
        return Matches(np.where(picked == NONE, NONE, users[each, picked]), similarities)

    def liked(self, users: Ints) -> Ragged:
        """One list for each, which is empty for NONE."""
        homes = np.where(users == NONE, NONE, self.homes[users])
        owners, items = [], []
        for home, part in enumerate(self.parts):
            if len(part.users) or not home:
                inside = np.flatnonzero(homes == home)
                liked = part.liked.select(self.places[users[inside]])
                owners.append(inside[liked.owners])
                items.append(liked.values)
        order = np.argsort(joined := np.concatenate(owners), kind="stable")
        return Ragged.grouped(joined[order], np.concatenate(items)[order], len(users))

    def words(self, user: int) -> tuple[Ints, Ints]:
        """The phrases of a user's intents and of their keyphrases."""
        part, place = self.parts[self.homes[user]], self.places[user]
        return part.intents[place], part.keyphrases[place]

    def _holders(self, near: Ints) -> Ints:
        places = np.full((*near.shape, HOLDERS_PER_SKETCH), NONE)
        places[near != NONE] = self.fitted.holders[near[near != NONE]]
        return places.reshape(len(near), -1)

    @cached_property
    def _segments(self) -> tuple[Segment, ...]:
        pairs = zip(self.parts, self.postings, strict=True)
        return tuple(Segment(part.users, part.vectors, postings) for part, postings in pairs)


@kernel
def _shortlists(
    segments: tuple[Segment, ...],
    homes: Ints,
    places: Ints,
    queries: Quantised,
    terms: Ragged,
    askers: Ints,
    near: Ints,
    depth: int,
) -> tuple[Ints, Floats, Floats]:
    """Queries × users: the best by BM25, Chroma's finds, and the closest of the changed users.

    Ties go by the user's row, so it cannot matter how they are split into segments.
    """
    shape = len(askers), 2 * depth + near.shape[1]
    users = np.full(shape, NONE, np.int64)
    bm25, cosines = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    totals, met = np.zeros(len(homes), np.float32), np.empty(len(homes) + 1, np.int32)
    kept, asked = np.empty(depth, np.float32), queries.codes
    for query, asker in enumerate(askers):
        count = 0
        for home in range(len(segments)):
            known, (starts, holders, scores) = segments[home].postings
            for place in range(terms.starts[query], terms.starts[query + 1]):
                term = bisect(known, 0, len(known), terms.values[place])
                if term >= 0:
                    for entry in range(starts[term], starts[term + 1]):
                        user = np.uint32(holders[entry])
                        if homes[user] == home:
                            met[count] = user
                            count += totals[user] == 0
                            totals[user] += scores[entry]
        listed, size = users[query], 0
        for place in range(count):
            other = np.int64(met[place])
            if (size < depth or totals[other] >= kept[depth - 1]) and other != asker:
                size = offer(listed[:depth], kept, size, other, totals[other])
        if queries.scales[query]:
            size, stored = 0, segments[0].users
            for home in range(1, len(segments)):
                changed, (codes, scales), _ = segments[home]
                for place, other in enumerate(changed):
                    cosine = code_dot(codes, place, asked, query) * scales[place]
                    is_close = size < depth or cosine >= kept[depth - 1]
                    if is_close and homes[other] == home and other != asker:
                        size = offer(listed[depth : 2 * depth], kept, size, other, cosine)
            for slot, place in enumerate(near[query]):
                if place != NONE and homes[stored[place]] == 0 and stored[place] != asker:
                    listed[2 * depth + slot] = stored[place]
        for slot, other in enumerate(listed):
            if other != NONE and totals[other] < 0:  # listed already
                listed[slot] = NONE
            elif other != NONE:
                (codes, scales), row = segments[homes[other]].vectors, np.int64(places[other])
                product = code_dot(codes, row, asked, query)
                cosines[query, slot] = product * (scales[row] * queries.scales[query])
                bm25[query, slot], totals[other] = totals[other], -1
        for place in range(count):
            totals[met[place]] = 0
        for other in listed:
            totals[max(other, 0)] = 0
    return users, bm25, cosines


@kernel
def _cosines(segments: tuple[Segment, ...], homes: Ints, places: Ints, users: Ints) -> Floats:
    """Between each query's users."""
    count, width = users.shape[1], segments[0].vectors.codes.shape[1]
    out = np.zeros((len(users), count, count), np.float32)
    codes, scales = np.zeros((count, width), np.int8), np.zeros(count, np.float32)
    for query in range(len(users)):
        for i, user in enumerate(users[query]):
            scales[i] = 0
            if user != NONE:
                (held, held_scales), place = segments[homes[user]].vectors, places[user]
                scales[i] = held_scales[place]
                for n in range(width):
                    codes[i, n] = held[place, n]
            for j in range(i + 1):
                cosine = code_dot(codes, i, codes, j) * scales[i] * scales[j]
                out[query, i, j] = out[query, j, i] = cosine
    return out
