"""The slates: the callers' own, or retrieved from the whole catalogue. Filters apply to both."""

from collections.abc import Iterable, Iterator

import numpy as np

from r3rec.data.request import Request
from r3rec.nodes.block import Block
from r3rec.nodes.sources import quotas, usual_sources
from r3rec.signals.numeric.arrays import NONE, Ints, Mask, Ragged, padded
from r3rec.signals.numeric.selection import Allowed, best_of_all
from r3rec.stores.items.catalogue import Catalogue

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
    catalogue = block.catalogue
    demand = padded(block.snapshot.popularity.demand, len(catalogue))
    for request, slot in zip(*np.nonzero(block.intent_edits.weights > 0), strict=True):
        (category,) = catalogue.phrases(block.intent_edits.rows[request, slot, None])
        inside = np.where(_within([category], catalogue), demand, -np.inf).astype(np.float32)
        only = quotas(STEERED_QUOTA, sizes) * (np.arange(len(block)) == request)
        yield best_of_all(inside, allowed, only)

    yield from usual_sources(block, allowed, sizes)
