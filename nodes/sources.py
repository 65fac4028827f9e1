"""Where retrieval finds what a user may want: each source is one search for a whole block."""

from collections.abc import Iterator

import numpy as np

from r3rec.data.request import DEFAULT_K
from r3rec.nodes.block import Block
from r3rec.signals.items.affinity import recency_weights
from r3rec.signals.numeric.arrays import Floats, Ints, Ragged, padded, unit
from r3rec.signals.numeric.selection import Allowed, best_of_all, best_of_sums
from r3rec.signals.numeric.sparse import SparseRows

RECENT_ITEMS = 10
QUOTAS = {"sequence": 40, "text": 20, "follows": 15, "together": 15, "votes": 10, "demand": 10}
"""How many candidates each source gives for a top 10."""


def quotas(for_ten: int | Ints, sizes: Ints) -> Ints:
    """For each request, by its `k`. A size of zero asks for none."""
    return np.maximum(for_ten * sizes // DEFAULT_K, for_ten) * (sizes > 0)


def usual_sources(block: Block, allowed: Allowed, sizes: Ints) -> Iterator[Ints]:
    """Each is requests × rows, padded with NONE."""
    snapshot, catalogue = block.snapshot, block.catalogue
    # Every item has a demand, so there are k items if the filters leave as many.
    demand = padded(snapshot.popularity.demand, len(catalogue))
    yield best_of_all(demand, allowed, quotas(QUOTAS["demand"], sizes))

    liked, width = block.neighbours.liked, block.neighbours.similarities.shape[1]
    ones = np.ones(max(len(liked.values), len(liked.starts)), np.float32)
    likes = SparseRows(liked.starts, liked.values.astype(np.int32), ones)
    voters = Ragged(width * np.arange(len(block) + 1), np.arange(width * len(block)))
    yield best_of_sums(likes, voters, ones, 1.0, allowed, quotas(QUOTAS["votes"], sizes))

    recent = block.events.chosen.last(RECENT_ITEMS)
    weights = recency_weights(recent, snapshot.models.ranker.recent_half_life) * recent.weights
    for name in ("follows", "together"):
        table = getattr(snapshot.derived.counts, name)
        yield best_of_sums(table, recent.rows, weights, 0.0, allowed, quotas(QUOTAS[name], sizes))

    lately = _sums(recent.starts, catalogue.take(recent.items, "text") * weights[:, None])
    queries = {
        "sequence": block.next_item,
        "text": unit(block.interests).mean(axis=1) / 2 + unit(lately),
    }
    for name, own in queries.items():
        for index in snapshot.searches(name):
            yield index.search(own, allowed, quotas(QUOTAS[name], sizes))


def _sums(starts: Ints, vectors: Floats) -> Floats:
    sums, is_filled = np.zeros((len(starts) - 1, vectors.shape[1]), np.float32), np.diff(starts) > 0
    sums[is_filled] = np.add.reduceat(vectors, starts[:-1][is_filled])
    return sums
