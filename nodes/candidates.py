"""The slates: the callers' own, or retrieved from the whole catalogue. Filters apply to both."""

from collections.abc import Iterable, Iterator

import numpy as np

from r3rec.data.request import DEFAULT_K, Request
from r3rec.nodes.block import Block
from r3rec.signals.items.affinity import recency_weights
from r3rec.signals.numeric.arrays import NONE, Floats, Ints, Mask, Ragged, padded, unit
from r3rec.signals.numeric.selection import Allowed, best_of_all, best_of_sums
from r3rec.signals.numeric.sparse import SparseRows
from r3rec.stores.items.catalogue import Catalogue

RECENT_ITEMS = 10
QUOTAS = {"sequence": 40, "text": 20, "follows": 15, "together": 15, "votes": 10, "demand": 10}
"""How many candidates each source gives for a top 10."""
STEERED_QUOTA = 40
Filter = tuple[frozenset[str], frozenset[str]]
"""The categories to include, and those to exclude."""


def candidates(block: Block) -> Ragged:
    catalogue, requests = block.catalogue, block.requests
    filters: dict[Filter, int] = {}
    mask_rows = np.array([filters.setdefault(_filter(own), len(filters)) for own in requests])
    masks = np.array([_passing(*own, catalogue) for own in filters])
    excluded = Ragged.of([_rows(own.get("exclude_ids") or (), catalogue) for own in requests])
    given = Ragged.of([_rows(own.get("candidates") or (), catalogue) for own in requests])  # type: ignore[arg-type]
    found = (given.owners << 32 | given.values)[masks[mask_rows[given.owners], given.values]]
    found = found[~np.isin(found, excluded.owners << 32 | excluded.values)]
    sizes = np.array([own["k"] * (own.get("candidates") is None) for own in requests])  # type: ignore[operator]
    if sizes.any():
        allowed = Allowed(masks, mask_rows, catalogue.offers.products, _barred(block, excluded))
        rows = np.hstack(list(_sources(block, allowed, sizes)))
        found = np.append(found, (np.arange(len(block))[:, None] << 32 | rows)[rows != NONE])
    found.sort()
    found = found[np.diff(found, prepend=NONE) > 0]
    slates = Ragged.grouped(found >> 32, found & 0xFFFFFFFF, len(block))
    for request, warnings, size in zip(
        requests, block.warnings, np.diff(slates.starts), strict=True
    ):
        warnings += _filter_warnings(request, catalogue)
        if not size:
            warnings.append("No item is left to recommend.")
    return slates


def _rows(typed_ids: Iterable[str], catalogue: Catalogue) -> list[int]:
    return [row for row in map(catalogue.find, typed_ids) if row is not None]


def _filter(request: Request) -> Filter:
    named = request.get("include_categories"), request.get("exclude_categories")
    return frozenset(named[0] or ()), frozenset(named[1] or ())


def _passing(included: frozenset[str], barred: frozenset[str], catalogue: Catalogue) -> Mask:
    allowed = catalogue.available
    if included:
        allowed = allowed & _within(included, catalogue)
    return allowed & ~_within(barred, catalogue) if barred else allowed


def _within(categories: Iterable[str], catalogue: Catalogue) -> Mask:
    inside = np.zeros(len(catalogue), bool)
    for category in categories:
        inside[catalogue.in_category(category)] = True
    return inside


def _filter_warnings(request: Request, catalogue: Catalogue) -> list[str]:
    included = request.get("include_categories")
    named = [*(included or ()), *(request.get("exclude_categories") or ())]
    unknown = [name for name in named if not len(catalogue.in_category(name))]
    warnings = [f"No item is in the category {name[:80]!r}." for name in unknown[:10]]
    if included == []:
        warnings.append("include_categories is empty, so it filters nothing out.")
    return warnings


def _barred(block: Block, excluded: Ragged) -> Ragged:
    """Having one variant of a product is having it."""
    values = np.append(block.catalogue.offers.products[block.seen.values], ~excluded.values)
    owners = np.append(block.seen.owners, excluded.owners)
    order = np.lexsort((values, owners))
    return Ragged.grouped(owners[order], values[order], len(block))


def _sources(block: Block, allowed: Allowed, sizes: Ints) -> Iterator[Ints]:
    """Each is requests × rows, padded with NONE. A size of zero asks for none."""
    snapshot, catalogue = block.snapshot, block.catalogue

    def quotas(for_ten: int) -> Ints:
        return np.maximum(for_ten * sizes // DEFAULT_K, for_ten) * (sizes > 0)

    # Every item has a demand, so there are k items if the filters leave as many.
    demand = padded(snapshot.popularity.demand, len(catalogue))
    yield best_of_all(demand, allowed, quotas(QUOTAS["demand"]))
    for request, slot in zip(*np.nonzero(block.intent_edits.weights > 0), strict=True):
        (category,) = catalogue.phrases(block.intent_edits.rows[request, slot, None])
        inside = np.where(_within([category], catalogue), demand, -np.inf).astype(np.float32)
        only = quotas(STEERED_QUOTA) * (np.arange(len(block)) == request)
        yield best_of_all(inside, allowed, only)

    liked, width = block.neighbours.liked, block.neighbours.similarities.shape[1]
    ones = np.ones(max(len(liked.values), len(liked.starts)), np.float32)
    likes = SparseRows(liked.starts, liked.values.astype(np.int32), ones)
    voters = Ragged(width * np.arange(len(block) + 1), np.arange(width * len(block)))
    yield best_of_sums(likes, voters, ones, 1.0, allowed, quotas(QUOTAS["votes"]))

    recent = block.events.chosen.last(RECENT_ITEMS)
    weights = recency_weights(recent, snapshot.models.ranker.recent_half_life) * recent.weights
    for name in ("follows", "together"):
        table = getattr(snapshot.derived.counts, name)
        yield best_of_sums(table, recent.rows, weights, 0.0, allowed, quotas(QUOTAS[name]))

    lately = _sums(recent.starts, catalogue.take(recent.items, "text") * weights[:, None])
    queries = {
        "sequence": block.next_item,
        "text": unit(block.interests).mean(axis=1) / 2 + unit(lately),
    }
    for name, own in queries.items():
        for index in snapshot.searches(name):
            yield index.search(own, allowed, quotas(QUOTAS[name]))


def _sums(starts: Ints, vectors: Floats) -> Floats:
    sums, is_filled = np.zeros((len(starts) - 1, vectors.shape[1]), np.float32), np.diff(starts) > 0
    sums[is_filled] = np.add.reduceat(vectors, starts[:-1][is_filled])
    return sums
