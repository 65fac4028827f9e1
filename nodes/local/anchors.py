"""For each pick, the item of the history that it owes most to.

Judging the history again without each item would cost a request each. This estimates the outcome
from what ties the two together, and `scripts/shelves.py faithful` measures how well.
"""

from typing import NamedTuple

import numpy as np

from r3rec.nodes.block import Block
from r3rec.nodes.discretion import are_private
from r3rec.signals.items.affinity import closest, paired_bags
from r3rec.signals.numeric.arrays import (
    NONE,
    Floats,
    Ints,
    Mask,
    Ragged,
    kernel,
    offer,
    padded,
    paired_dots,
)
from r3rec.signals.numeric.sparse import paired_values
from r3rec.stores.items.likeness import kinship

FEWEST_PEOPLE = 2
"""Behind any clause about what people do. One would give a basket away."""
CROWD = 10
"""So many people make a pair worth naming, whatever it looks like."""
ANCHORS = 3
LATEST_STEPS = 30
EVIDENT = 1.3
"""Of visibility: about four readers in five see the link."""


class Anchors(NamedTuple):
    """For each pick."""

    items: Ints
    """Picks × ANCHORS, the one that mattered most first, padded with NONE."""
    visibility: Floats
    """The log-odds that a reader sees what the pick has to do with the first."""
    lookalikes: Ints
    """The item of the history whose text is the closest."""


class _Ties(NamedTuple):
    """Between each event and each pick of its request."""

    together: Floats
    follows: Floats
    baskets: Floats
    text: Floats
    nearby: Floats
    topics: Floats
    pairing: Floats
    """These four are places on the catalogue's own scales, where one pair in 200 reaches 1."""
    kinship: Floats
    categories: Floats


class _Events(NamedTuple):
    rows: Ragged
    steps_back: Ints
    weights: Floats


class _Traits(NamedTuple):
    """Of the events' items, and then of the picks."""

    has_categories: Mask
    is_private: Mask


def anchors(block: Block, picks: Ragged) -> Anchors:
    catalogue, derived, chosen = block.catalogue, block.snapshot.derived, block.events.chosen
    history = chosen.where(chosen.steps_back < LATEST_STEPS)
    rows, scales = history.rows, catalogue.lookups
    spaces = {"text": scales.text, "sequence": scales.nearby}
    spaces |= {"topics": scales.topics, "pairing": scales.pairing}
    names = [*spaces, "words", "categories", "categories_weights"]
    columns, places = catalogue.columns_for(np.append(rows.values, picks.values), names)
    past = Ragged(rows.starts, places[: len(rows.values)])
    own = Ragged(picks.starts, places[len(rows.values) :])
    tables = derived.counts.together, derived.counts.follows, derived.linear.baskets
    ties = _Ties._make(
        [
            *(paired_values(table, rows, picks, len(catalogue)) for table in tables),
            *(s.place(paired_dots(columns[n], past, columns[n], own)) for n, s in spaces.items()),
            kinship(catalogue, rows, picks),
            paired_bags(columns["categories"], columns["categories_weights"], past, own),
        ]
    )
    events = _Events(rows, history.steps_back, history.weights)
    has_categories = columns["categories_weights"][places, 0] > 0
    traits = _Traits(has_categories, are_private(columns["words"], places))
    roots = padded(derived.counts.audience_roots, len(catalogue), 1)
    found = _strongest(events, picks, ties, traits, roots)
    return Anchors(*found, closest(ties.text, rows, picks).anchors)


@kernel
def _influence(ties: _Ties, pair: int) -> float:
    """With the event's own part, the log-odds that the pick would go if the event did."""
    counted = 3.6 * np.sqrt(ties.together[pair]) + 8.8 * np.sqrt(ties.follows[pair])
    learned = 11.6 * np.sqrt(ties.baskets[pair]) + 2.4 * ties.nearby[pair]
    return counted + learned + 0.75 * ties.text[pair] + 1.2 * ties.categories[pair]


@kernel
def _visibility(ties: _Ties, pair: int, have_categories: bool) -> float:
    """Fitted to 1,400 model-labelled pairs of films, gifts and cosmetics."""
    by_text = 1.4 * ties.text[pair] + 3.8 * ties.kinship[pair]
    by_use = 0.9 * (ties.nearby[pair] + max(ties.topics[pair], -1) + ties.pairing[pair])
    return by_text + by_use - 1.9 * (1 - ties.categories[pair]) * have_categories - 2


@kernel
def _strongest(
    events: _Events, picks: Ragged, ties: _Ties, traits: _Traits, audience_roots: Floats
) -> tuple[Ints, Floats]:
    history, count, at = events.rows, len(picks.values), 0
    items, merits = np.full((count, ANCHORS), NONE, np.int64), np.full((count, ANCHORS), -np.inf)
    seen = np.full(count, -np.inf)
    for user in range(len(picks.starts) - 1):
        first, width = picks.starts[user], picks.starts[user + 1] - picks.starts[user]
        for event in range(history.starts[user], history.starts[user + 1]):
            item, back = history.values[event], events.steps_back[event]
            own = 2.9 / (1 + back) + 4 * 2 ** (-back / 4) + 2 * np.log(events.weights[event])
            # An item that everyone has, or that is near all of the picks, decides less among them.
            own -= 0.8 * np.log(audience_roots[item])
            own -= 1.7 * ties.nearby[at : at + width].sum() / max(width, 1)
            for place in range(first, first + width):
                pick, pair = picks.values[place], at + place - first
                offered = len(history.values) + place
                are_filed = traits.has_categories[event] and traits.has_categories[offered]
                visibility = _visibility(ties, pair, are_filed)
                is_discreet = traits.is_private[offered] and visibility >= EVIDENT
                if item == pick or (traits.is_private[event] and not is_discreet):
                    continue
                people = ties.together[pair] * audience_roots[item] * audience_roots[pick]
                is_shared = people > FEWEST_PEOPLE - 0.5
                # Of two that matter about as much, the one that a reader would understand. More
                # so where neither a crowd nor a category could speak in its place.
                merit = own + _influence(ties, pair) - (not is_shared and visibility < 1)
                merit -= (0.7 if are_filed or people > CROWD else 2) * max(EVIDENT - visibility, 0)
                if merit > merits[place, 0]:
                    seen[place] = visibility
                offer(items[place], merits[place], ANCHORS, item, merit)
            at += width
    return items, seen
