"""For each pick, the item of the history that it owes most to.

Judging the history again without each item would cost a request each. This estimates the outcome
from what ties the two together, and `scripts/shelves.py faithful` measures how well.
"""

import numpy as np

from r3rec.nodes.block import Block
from r3rec.signals.items.affinity import paired_bags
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

FEWEST_PEOPLE = 2
"""Behind any clause about what people do. One would give a basket away."""
LATEST_STEPS = 30
TIES = {"together": (5.0, 2.5), "follows": (2.8, 1.0), "text": (3.0, 0.6), "nearby": (3.2, 0.0)}
"""The weight of each kind of tie, and what it gains for the latest item."""
COMMON_SHARE = 0.4
"""An item that is tied to all of the picks decides less about which of them stay."""


def anchors(block: Block, picks: Ragged) -> Ints:
    """Only an item of which something true can be said: people chose both, or they are alike."""
    catalogue, counts, chosen = block.catalogue, block.snapshot.derived.counts, block.events.chosen
    history = chosen.where(chosen.steps_back < LATEST_STEPS)
    rows, scales = history.rows, catalogue.lookups
    names = ["text", "sequence", "categories", "categories_weights"]
    columns, places = catalogue.columns_for(np.append(rows.values, picks.values), names)
    past = Ragged(rows.starts, places[: len(rows.values)])
    own = Ragged(picks.starts, places[len(rows.values) :])
    together = paired_values(counts.together, rows, picks, len(catalogue))
    ties = {
        "together": np.sqrt(together),
        "follows": np.sqrt(paired_values(counts.follows, rows, picks, len(catalogue))),
        "text": scales.text.place(paired_dots(columns["text"], past, columns["text"], own)),
        "nearby": scales.nearby.place(
            paired_dots(columns["sequence"], past, columns["sequence"], own)
        ),
    }
    shared = paired_bags(columns["categories"], columns["categories_weights"], past, own)
    always, lately = (np.sum([TIES[name][n] * ties[name] for name in TIES], 0) for n in (0, 1))
    return _strongest(
        rows,
        picks,
        history.steps_back,
        history.weights,
        always,
        lately,
        (ties["text"] >= 1) | (shared > 0.15),
        together,
        padded(counts.audience_roots, len(catalogue)),
    )


@kernel
def _strongest(
    history: Ragged,
    picks: Ragged,
    steps_back: Ints,
    weights: Floats,
    ties: Floats,
    recent_ties: Floats,
    is_alike: Mask,
    together: Floats,
    audience_roots: Floats,
) -> Ints:
    found, at = np.full(len(picks.values), NONE, np.int64), 0
    highest = np.full(len(picks.values), -np.inf)
    for user in range(len(picks.starts) - 1):
        first, width = picks.starts[user], picks.starts[user + 1] - picks.starts[user]
        for event in range(history.starts[user], history.starts[user + 1]):
            item, recency = history.values[event], 1 / (1 + steps_back[event])
            own = 1.7 * recency + 3 * 2 ** (-steps_back[event] / 4) + 3 * np.log(weights[event])
            for j in range(width):
                own -= COMMON_SHARE * (ties[at + j] + recency * recent_ties[at + j]) / width
            for j in range(width):
                pick, effect = picks.values[first + j], ties[at + j] + recency * recent_ties[at + j]
                people = together[at + j] * audience_roots[item] * audience_roots[pick]
                is_sayable = item != pick and (people > FEWEST_PEOPLE - 0.5 or is_alike[at + j])
                if is_sayable and own + effect >= highest[first + j]:
                    highest[first + j], found[first + j] = own + effect, item
            at += width
    return found
