"""How wishes and runs of dislikes move the scores, in log-odds."""

from collections.abc import Iterator

import numpy as np

from r3rec.nodes.adjustment import Adjustment, ramp
from r3rec.nodes.block import Block
from r3rec.signals.numeric.arrays import NONE, Ragged
from r3rec.signals.paper.streaks import dislike_streaks

QUERY_SLOPE = 10.0
"""From no fit to the best."""
FAIR_FIT = 0.45
"""It leaves an item at the edge of No."""
KEPT_WITH_QUERY = 0.3
"""Enough for a user's taste to order the items that fit, and too little to bring in others."""
AVOIDED = -10.0
FREE_DISLIKES, LONGEST_STREAK = 2, 5
PER_DISLIKE = -0.3
"""Times the square of their number. Short runs happen by chance, even among favourites."""


def steering(block: Block, slates: Ragged) -> Iterator[Adjustment]:
    if block.wishes:
        yield _wanted(block, slates)
        yield _avoided(block, slates)
    if (block.events.signs < 0).any() and "polarity" not in block.settings.without:
        yield _streaks(block, slates)


def _wanted(block: Block, slates: Ragged) -> Adjustment:
    moved = Adjustment.blank("query", slates)
    for request, wishes in block.wishes.items():
        if wishes.wanted:
            rows, own = slates.row(request), slice(*slates.starts[request : request + 2])
            strongest = max(wish.strength for wish in wishes.wanted)
            fits = np.array([wish.match.fits(rows) for wish in wishes.wanted])
            weaker = np.log([[wish.strength / strongest] for wish in wishes.wanted])
            amounts = QUERY_SLOPE * (fits - FAIR_FIT) + weaker
            moved.applies[request] = True
            moved.kept[request] = 1 - (1 - KEPT_WITH_QUERY) * wishes.share
            moved.amounts[own] = wishes.share * amounts.max(axis=0)
            moved.causes[own] = amounts.argmax(axis=0)
    return moved


def _avoided(block: Block, slates: Ragged) -> Adjustment:
    moved = Adjustment.blank("avoid", slates)
    for request, wishes in block.wishes.items():
        if wishes.avoided:
            rows, own = slates.row(request), slice(*slates.starts[request : request + 2])
            closeness = np.zeros((len(wishes.avoided), len(rows)))
            for place, (match, *_) in enumerate(wishes.avoided):
                # A category has clear edges. Around a word or an item lies what is much like it.
                if match.item != NONE or not len(match.members):
                    closeness[place] = 0.7 * ramp(match.fits(rows), 0.55, 0.95)
                closeness[place, match.exact[rows]] = 1
            moved.applies[request] = True
            moved.amounts[own] = AVOIDED * closeness.max(axis=0)
            moved.causes[own] = closeness.argmax(axis=0)
    return moved


def _streaks(block: Block, slates: Ragged) -> Adjustment:
    catalogue = block.catalogue
    past, offered = (
        np.hstack([catalogue.take(rows, "category_rows"), block.keyphrases_of(rows)])
        for rows in (block.events.items, slates.values)
    )
    lengths, words = dislike_streaks(
        block.aged, past, slates, offered, catalogue.broad_categories, catalogue.naming
    )
    amounts = PER_DISLIKE * np.clip(lengths - FREE_DISLIKES, 0, LONGEST_STREAK - FREE_DISLIKES) ** 2
    applies = np.bincount(block.events.users, block.events.signs < 0, len(block)) > 1
    return Adjustment("dislike_streak", applies, np.ones(len(block)), amounts.astype(float), words)
