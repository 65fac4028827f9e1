"""The shelves beside `for_you`: where each finds its candidates, and how it moves their scores."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from r3rec.nodes.adjustment import Adjustment, ramp
from r3rec.nodes.block import Block
from r3rec.nodes.purchases import Purchases
from r3rec.nodes.sources import quotas
from r3rec.signals.items.families import family_weights
from r3rec.signals.numeric.arrays import NONE, Floats, Ints, Mask, Ragged, padded, unit
from r3rec.signals.numeric.selection import Allowed, best_of_all, best_of_sums
from r3rec.signals.numeric.sparse import SparseRows, paired_values
from r3rec.stores.items.likeness import kinship, likeness, pairs_of, price_gaps

MOST_SUBJECTS = 20
FAMILY_WORDS = 3
RISING = 1.0
"""The surge from which an item is said to be trending."""


class Shelf(NamedTuple):
    sources: Callable[[Block, Allowed, Ints], Iterator[Ints]]
    adjusted: Callable[[Block, Mask, Ragged], tuple[Floats | float, Floats, Ints | int]]
    """The last three fields of an Adjustment, for slates that are empty outside the mask."""
    has_usual_sources: bool


def shelf_adjustments(block: Block, slates: Ragged) -> Iterator[Adjustment]:
    for name, applies in block.shelves.items():
        moved, is_own = Adjustment.blank(name, slates), applies[slates.owners]
        kept, amounts, causes = SHELVES[name].adjusted(block, applies, slates.where(is_own))
        moved.amounts[is_own], moved.causes[is_own] = amounts, causes
        yield moved._replace(applies=applies, kept=np.where(applies, kept, 1))


def subjects(block: Block, applies: Mask) -> Ragged:
    """What a shelf is about: the request's own history, or else the user's last step."""
    chosen, lists = block.events.chosen, []
    for request, own in enumerate(block.requests):
        rows = chosen.rows.row(request)
        given = block.catalogue.known_rows(map(str, own.get("history") or ()))
        is_last = chosen.steps_back[slice(*chosen.starts[request : request + 2])] == 0
        liked = np.isin(given, block.past.rows.row(request))
        rows = np.array(given)[liked] if liked.any() else rows[is_last]
        lists.append(np.unique(rows[-MOST_SUBJECTS:]) if applies[request] else ())
    return Ragged.of(lists)


def surges(block: Block) -> Floats:
    """For each item, by how many standard deviations its recent choices exceed its usual share."""
    people, recent = padded(block.snapshot.popularity.totals[:2], len(block.catalogue))
    expected = people * recent.sum() / max(people.sum(), 1)
    # One person is no trend.
    return np.where(people >= 2, (recent - expected) / np.sqrt(expected + 1), 0)


def _similar_sources(block: Block, allowed: Allowed, sizes: Ints) -> Iterator[Ints]:
    catalogue, about = block.catalogue, subjects(block, sizes > 0)
    counts = np.diff(about.starts)
    for turn in range(counts.max()):
        rows = about.values.take(about.starts[:-1] + turn, mode="clip")
        shares = quotas(np.maximum(30 // np.maximum(counts, 1), 4), sizes) * (turn < counts)
        for name in ("text", "sequence"):
            for index in block.snapshot.searches(name):
                yield index.search(unit(catalogue.take(rows, name)), allowed, shares)
    bags = catalogue.take(about.values, "words")
    weights = family_weights(catalogue.lookups.families, bags)
    slots = np.argsort(-weights, axis=1, kind="stable")[:, :FAMILY_WORDS]
    terms = np.take_along_axis(bags, slots, 1).ravel()
    weights = np.take_along_axis(weights, slots, 1).ravel()
    kin = Ragged.of([catalogue.rows_with(terms[[n]]) if w else () for n, w in enumerate(weights)])
    table = SparseRows(
        kin.starts, kin.values.astype(np.int32), np.ones(len(kin.values), np.float32)
    )
    words = Ragged(about.starts * FAMILY_WORDS, np.arange(len(terms)))
    yield best_of_sums(table, words, weights, 0.0, allowed, quotas(30, sizes))


def _similar(block: Block, applies: Mask, slates: Ragged) -> tuple[float, Floats, Ints]:
    about = subjects(block, applies)
    closest, anchors = _highest(likeness(block.catalogue, about, slates), about, slates)
    return 0.3, 8 * (closest - 0.5), anchors


def _together_sources(block: Block, allowed: Allowed, sizes: Ints) -> Iterator[Ints]:
    about, table = subjects(block, sizes > 0), block.snapshot.derived.counts.together
    weights = np.ones(len(about.values), np.float32)
    yield best_of_sums(table, about, weights, 0.0, allowed, quotas(60, sizes))


def _together(block: Block, applies: Mask, slates: Ragged) -> tuple[Floats, Floats, Ints]:
    """What could replace an item does not go with it, though the same people buy it."""
    catalogue, about = block.catalogue, subjects(block, applies)
    costs_as_much = 1 - ramp(price_gaps(catalogue, about, slates), 0.8, 1.6)
    replaces = ramp(kinship(catalogue, about, slates), 0.3, 0.6) * costs_as_much
    table = block.snapshot.derived.counts.together
    shared, anchors = _highest(paired_values(table, about, slates, len(catalogue)), about, slates)
    # The judge has read the user's older events too, which this shelf is not about.
    has_more = np.diff(block.events.chosen.starts) > np.diff(about.starts)
    bonus = has_more[slates.owners] * (8 * np.sqrt(shared) - 2)
    return np.where(has_more, 0.4, 1), bonus - 8 * _highest(replaces, about, slates)[0], anchors


def _again_sources(block: Block, allowed: Allowed, sizes: Ints) -> Iterator[Ints]:
    had = block.past.where(block.past.weights >= 1)
    recency = (1 / np.sqrt(1 + had.steps_back)).astype(np.float32)
    table, own = SparseRows(had.starts, had.items.astype(np.int32), recency), np.arange(len(block))
    summed, ones = Ragged(np.arange(len(block) + 1), own), np.ones(len(block), np.float32)
    yield best_of_sums(table, summed, ones, 0.0, allowed, quotas(200, sizes))


def _again(block: Block, applies: Mask, slates: Ragged) -> tuple[float, Floats, int]:
    purchases = Purchases.of(block.past, slates, block.catalogue.offers.products, block.now)
    used_up = np.maximum(purchases.days_ago, 0.01) / np.maximum(purchases.every_days, 0.5)
    too_soon = np.nan_to_num(np.clip(np.log(used_up / 0.3), -2, 0))
    return 1.0, np.where(purchases.times > 0, too_soon, -8), NONE


def _trending_sources(block: Block, allowed: Allowed, sizes: Ints) -> Iterator[Ints]:
    yield best_of_all(surges(block).astype(np.float32), allowed, quotas(40, sizes))


def _trending(block: Block, applies: Mask, slates: Ragged) -> tuple[float, Floats, int]:
    return 0.15, 2 * np.arcsinh(surges(block)[slates.values]), NONE


def _highest(values: Floats, lefts: Ragged, rights: Ragged) -> tuple[Floats, Ints]:
    """For each right item, its highest value with another, left one, and that one."""
    left, right = pairs_of(lefts, rights)
    order = np.argsort(values, kind="stable")
    order = order[lefts.values[left[order]] != rights.values[right[order]]]
    highest, anchors = np.zeros(len(rights.values)), np.full(len(rights.values), NONE)
    highest[right[order]], anchors[right[order]] = values[order], lefts.values[left[order]]
    return highest, anchors


SHELVES = {
    "similar": Shelf(_similar_sources, _similar, has_usual_sources=False),
    "together": Shelf(_together_sources, _together, has_usual_sources=True),
    "again": Shelf(_again_sources, _again, has_usual_sources=False),
    "trending": Shelf(_trending_sources, _trending, has_usual_sources=False),
}
