"""For each pick, the item of the history that it owes most to.

Judging the history again without each item would cost a request each. This estimates the outcome
from what ties the two together, and `scripts/shelves.py faithful` measures how well.
"""

import numpy as np

from r3rec.nodes.block import Block
from r3rec.signals.items.affinity import closest, paired_bags
from r3rec.signals.numeric.arrays import (
    NONE,
    Floats,
    Ints,
    Mask,
    Ragged,
    kernel,
    padded,
    paired_dots,
)
from r3rec.signals.numeric.sparse import paired_values
from r3rec.stores.items.likeness import kinship

FEWEST_PEOPLE = 2
"""Behind any clause about what people do. One would give a basket away."""
LATEST_STEPS = 30
BEYOND_CHANCE = 5
"""Fewer people than this may have chosen two unrelated items by chance."""
LIKE_AUDIENCE = 0.5
"""A place on the catalogue's own scale of cosines, where one pair in 200 reaches 1."""
BY_CHANCE, LOOSELY = -2.0, -4.5
"""An item with only such a tie is named if it matters that much more than the others."""
TIES = {
    "together": (5.0, 0.0, 0.0),
    "follows": (1.5, 0.3, 0.1),
    "linear": (8.8, 1.6, 0.0),
    "text": (2.3, 0.0, 0.4),
    "nearby": (4.4, 0.0, 1.5),
}
"""For each kind of tie: its weight, what that gains for the latest item, and the weight against an
item that is tied to all of the picks, and so decides less about which of them stay."""
RECENCY = (7.9, 3.5)
"""The weights of 1 / (1 + steps back), and of a decay that halves in four steps."""
_WEIGHTS = np.array(list(TIES.values()), np.float32)


def anchors(block: Block, picks: Ragged) -> tuple[Ints, Ints]:
    """Never one that is tied to the pick by one person's choices alone, or by nothing at all.

    With each, the item of the history whose text is the closest.
    """
    catalogue, counts, chosen = block.catalogue, block.snapshot.derived.counts, block.events.chosen
    history = chosen.where(chosen.steps_back < LATEST_STEPS)
    rows, scales = history.rows, catalogue.lookups
    names = ["text", "sequence", "categories", "categories_weights"]
    columns, places = catalogue.columns_for(np.append(rows.values, picks.values), names)
    past = Ragged(rows.starts, places[: len(rows.values)])
    own = Ragged(picks.starts, places[len(rows.values) :])
    tables = counts.together, counts.follows, block.snapshot.derived.linear.baskets
    together, *others = (paired_values(table, rows, picks, len(catalogue)) for table in tables)
    text, nearby = (
        scale.place(paired_dots(columns[name], past, columns[name], own))
        for name, scale in (("text", scales.text), ("sequence", scales.nearby))
    )
    shared = paired_bags(columns["categories"], columns["categories_weights"], past, own)
    strongest = _strongest(
        rows,
        picks,
        history.steps_back,
        history.weights,
        np.array([*np.sqrt([together, *others]), text, nearby], np.float32),
        *_visible_ties(text, nearby, shared, kinship(catalogue, rows, picks)),
        nearby >= LIKE_AUDIENCE,
        together,
        padded(counts.audience_roots, len(catalogue)),
    )
    return strongest, closest(text, rows, picks).anchors


def _visible_ties(
    text: Floats, nearby: Floats, shared_categories: Floats, kin: Floats
) -> tuple[Mask, Mask]:
    """Whether a reader would connect two items: plainly, and loosely."""
    is_of_a_sort = (shared_categories > 0.15) | (kin >= 0.1)
    is_near = nearby >= LIKE_AUDIENCE
    is_plain = (nearby >= 0.9) & ((text >= 0.8) | is_of_a_sort) | is_near & (text >= 1.2)
    is_loose = is_near & ((text >= 0.7) | is_of_a_sort) | (nearby >= 1.1) & (text >= 0.4)
    return is_plain, is_loose | (text >= 1.2)


@kernel
def _strongest(
    history: Ragged,
    picks: Ragged,
    steps_back: Ints,
    weights: Floats,
    ties: Floats,
    is_plain: Mask,
    is_loose: Mask,
    is_near: Mask,
    together: Floats,
    audience_roots: Floats,
) -> Ints:
    found, at = np.full(len(picks.values), NONE, np.int64), 0
    highest, effects = np.full(len(found), -np.inf), np.empty(len(found))
    for user in range(len(picks.starts) - 1):
        first, width = picks.starts[user], picks.starts[user + 1] - picks.starts[user]
        for event in range(history.starts[user], history.starts[user + 1]):
            item, recency = history.values[event], 1 / (1 + steps_back[event])
            effects[:width] = 0
            own = RECENCY[0] * recency + RECENCY[1] * 2 ** (-steps_back[event] / 4)
            own += 3 * np.log(weights[event])
            for kind in range(len(ties)):
                always, lately, common = _WEIGHTS[kind, 0], _WEIGHTS[kind, 1], _WEIGHTS[kind, 2]
                for j in range(width):
                    effects[j] += (always + recency * lately) * ties[kind, at + j]
                    own -= common * (1 + recency) * ties[kind, at + j] / width
            for j in range(width):
                pick, effect = picks.values[first + j], effects[j]
                people = together[at + j] * audience_roots[item] * audience_roots[pick]
                is_shared = people > FEWEST_PEOPLE - 0.5
                # Many have seen any two famous films, so a count alone is no plain tie.
                if not (is_plain[at + j] or (is_near[at + j] and people > BEYOND_CHANCE - 0.5)):
                    effect += BY_CHANCE if is_shared and is_near[at + j] else LOOSELY
                is_sayable = is_shared or is_loose[at + j]
                if is_sayable and item != pick and own + effect >= highest[first + j]:
                    highest[first + j], found[first + j] = own + effect, item
            at += width
    return found
