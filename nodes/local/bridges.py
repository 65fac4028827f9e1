"""In a sparse log, an item often leads to a pick that nobody chose with it, by way of a lookalike
that people did. The models learn that from the text, and this finds the people."""

import numpy as np

from r3rec.nodes.block import Block
from r3rec.nodes.local.anchors import FEWEST_PEOPLE, Anchors
from r3rec.signals.numeric.arrays import NONE, Floats, Ints, Mask, kernel
from r3rec.signals.numeric.sparse import SparseRows

LEAST_LIFT = 3
"""Against chance. A few people have chosen a best seller with almost anything."""


def bridged(block: Block, rows: Ints, anchors: Anchors, is_wanted: Mask) -> tuple[Ints, Ints]:
    """For each pick, the first of its anchors that has such a lookalike, and the people."""
    items, people = np.full(len(rows), NONE), np.zeros(len(rows), np.int64)
    if is_wanted.any():
        catalogue, counts = block.catalogue, block.snapshot.derived.counts
        own = anchors.items[is_wanted]
        vectors = catalogue.take(np.maximum(own.ravel(), 0), "text").reshape(*own.shape, -1)
        by_chance = LEAST_LIFT / max(block.snapshot.log.user_count, 1)
        items[is_wanted], people[is_wanted] = _bridged(
            (counts.together, counts.audience_roots, by_chance),
            (catalogue.table.columns["text"], catalogue.lookups.text.high),
            rows[is_wanted],
            own,
            vectors,
        )
    return items, people


@kernel
def _bridged(
    crowd: tuple[SparseRows, Floats, float],
    likeness: tuple[Floats, float],
    picks: Ints,
    anchors: Ints,
    vectors: Floats,
) -> tuple[Ints, Ints]:
    (together, audience_roots, by_chance), (texts, least_cosine) = crowd, likeness
    items, people = np.full(len(picks), NONE, np.int64), np.zeros(len(picks), np.int64)
    for place, pick in enumerate(picks):
        for turn, anchor in enumerate(anchors[place]):
            if anchor == NONE or items[place] != NONE or pick >= len(audience_roots):
                break
            for entry in range(together.starts[pick], together.starts[pick + 1]):
                other = together.columns[entry]
                roots = audience_roots[pick] * audience_roots[other]
                count = round(together.values[entry] * roots)
                if count >= max(FEWEST_PEOPLE, people[place] + 1, by_chance * roots**2):
                    cosine = np.float32(0)
                    for n in range(texts.shape[1]):
                        cosine += texts[other, n] * vectors[place, turn, n]
                    if cosine > least_cosine:
                        items[place], people[place] = anchor, count
    return items, people
