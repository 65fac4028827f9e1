"""For each pick, the item of the history that it owes most to."""

from collections.abc import Mapping

import numpy as np

from r3rec.nodes.block import Block
from r3rec.signals.numeric.arrays import NONE, Floats, Ints, Ragged, kernel, padded, paired_dots
from r3rec.signals.numeric.sparse import paired_values

FEWEST_PEOPLE = 2
"""Behind any clause about what people do. One would give a basket away."""


def anchors(block: Block, picks: Ragged, moved: Mapping[str, Floats]) -> Ints:
    """Only an item of which something true can be said: people chose both, or the two are alike."""
    catalogue, history, counts = block.catalogue, block.events.chosen, block.snapshot.derived.counts
    rows = history.rows
    columns, places = catalogue.columns_for(
        np.append(rows.values, picks.values), ["text", "sequence"]
    )
    past, own = (
        Ragged(rows.starts, places[: len(rows.values)]),
        Ragged(picks.starts, places[len(rows.values) :]),
    )
    together, follows = (
        paired_values(t, rows, picks, len(catalogue)) for t in (counts.together, counts.follows)
    )
    text = catalogue.lookups.text.place(paired_dots(columns["text"], past, columns["text"], own))
    nearby = catalogue.lookups.nearby.place(
        paired_dots(columns["sequence"], past, columns["sequence"], own)
    )
    roots = padded(counts.audience_roots, len(catalogue))
    return _anchors(
        rows, picks, history.steps_back, history.weights, together, follows, text, nearby, roots
    )


@kernel
def _anchors(history, picks, steps_back, weights, together, follows, text, nearby, roots):
    found, at = np.full(len(picks.values), NONE, np.int64), 0
    for user in range(len(picks.starts) - 1):
        top, length = history.starts[user], history.starts[user + 1] - history.starts[user]
        first, width = picks.starts[user], picks.starts[user + 1] - picks.starts[user]
        for j in range(width):
            pick, best = picks.values[first + j], -np.inf
            for i in range(length):
                item, pair = history.values[top + i], at + i * width + j
                people = together[pair] * roots[item] * roots[pick]
                if item != pick and (people > FEWEST_PEOPLE - 0.5 or text[pair] >= 1):
                    effect = (
                        weights[top + i]
                        * (
                            np.sqrt(together[pair])
                            + np.sqrt(follows[pair])
                            + 0.2 * text[pair]
                            + 0.2 * nearby[pair]
                        )
                        * (1 + 1 / (1 + steps_back[top + i]))
                    )
                    if effect >= best:
                        best, found[first + j] = effect, item
        at += length * width
    return found
