"""Where retrieval finds what a user may want: each source is one search for a whole block."""

from collections.abc import Iterator

import numpy as np

from r3rec.data.request import DEFAULT_K
from r3rec.nodes.block import Block
from r3rec.signals.items.affinity import recency_weights
from r3rec.signals.numeric.arrays import NONE, Floats, Ints, Ragged, padded, unit
from r3rec.signals.numeric.selection import Allowed, best_of_all, best_of_sums
from r3rec.signals.numeric.sparse import SparseRows

RECENT_STEPS = 10
QUOTAS = {
    "sequence": (35, 25),
    "text": (20, 20),
    "follows": (10, 0),
    "together": (5, 10),
    "baskets": (25, 15),
    "companions": (15, 0),
    "people": (0, 50),
    "votes": (5, 10),
    "demand": (10, 40),
    "own": (20, 60),
    "new": (5, 8),
}
"""How many candidates each source gives for a top 10: in this visit, and for the next one."""


def quotas(for_ten: int | Ints, sizes: Ints) -> Ints:
    """For each request, by its `k`. A size of zero asks for none."""
    return np.maximum(for_ten * sizes // DEFAULT_K, for_ten) * (sizes > 0)


def usual_sources(block: Block, allowed: Allowed, sizes: Ints) -> Iterator[Ints]:
    """Each is requests × rows, padded with NONE."""
    table = np.array(list(QUOTAS.values()))[:, block.moments.is_between_visits.astype(int)]
    wanted = dict(zip(QUOTAS, quotas(table, sizes), strict=True))
    found = np.hstack(list(_searches(block, allowed, wanted)))
    yield found
    if newcomers := block.snapshot.newcomers:
        # The more sources found an item's stand-in, the better it fits.
        stand_ins = Ragged.grouped(np.nonzero(found != NONE)[0], found[found != NONE], len(block))
        ones = np.ones(len(stand_ins.values), np.float32)
        yield best_of_sums(newcomers.by_stand_in, stand_ins, ones, 0.0, allowed, wanted["new"])


def _searches(block: Block, allowed: Allowed, wanted: dict[str, Ints]) -> Iterator[Ints]:
    snapshot, catalogue, derived = block.snapshot, block.catalogue, block.snapshot.derived
    own, habits = block.own_items
    if block.may_repeat.any():
        each = Ragged(own.starts, np.arange(len(habits)))
        lists = _lists(Ragged(np.arange(len(habits) + 1), own.values))
        yield best_of_sums(lists, each, habits, 0.0, allowed, wanted["own"])
        allowed = _without(own, allowed)  # so that new items are found as they are without repeats

    # Every item has a demand, so there are k items if the filters leave as many.
    yield best_of_all(padded(snapshot.popularity.demand, len(catalogue)), allowed, wanted["demand"])
    yield best_of_sums(derived.linear.people, own, habits, 0.0, allowed, wanted["people"])

    width = block.neighbours.similarities.shape[1]
    voters = Ragged(width * np.arange(len(block) + 1), np.arange(width * len(block)))
    ones = np.ones(len(voters.values), np.float32)
    yield best_of_sums(_lists(block.neighbours.liked), voters, ones, 1.0, allowed, wanted["votes"])

    recent = block.events.chosen.where(block.events.chosen.steps_back < RECENT_STEPS)
    weights = recency_weights(recent, snapshot.models.ranker.recent_half_life) * recent.weights
    for name, pairs in (
        ("follows", derived.counts.follows),
        ("together", derived.counts.together),
        ("baskets", derived.linear.baskets),
        ("companions", derived.linear.companions),
    ):
        yield best_of_sums(pairs, recent.rows, weights, 0.0, allowed, wanted[name])

    lately = _sums(recent.starts, catalogue.take(recent.items, "text") * weights[:, None])
    queries = {
        "sequence": block.next_item,
        "text": unit(block.interests).mean(axis=1) / 2 + unit(lately),
    }
    for name, vectors in queries.items():
        for index in snapshot.searches(name):
            yield index.search(vectors, allowed, wanted[name])


def _lists(lists: Ragged) -> SparseRows:
    ones = np.ones(len(lists.values), np.float32)
    return SparseRows(lists.starts, lists.values.astype(np.int32), ones)


def _without(items: Ragged, allowed: Allowed) -> Allowed:
    values = np.append(allowed.barred.values, allowed.products[items.values])
    owners = np.append(allowed.barred.owners, items.owners)
    return allowed._replace(barred=Ragged.sorted(owners, values, len(allowed.mask_rows)))


def _sums(starts: Ints, vectors: Floats) -> Floats:
    sums, is_filled = np.zeros((len(starts) - 1, vectors.shape[1]), np.float32), np.diff(starts) > 0
    sums[is_filled] = np.add.reduceat(vectors, starts[:-1][is_filled])
    return sums
