"""§2.3: the users most like each one, from the memory."""

import numpy as np

from r3rec.nodes.block import Block, Neighbours
from r3rec.signals.numeric.arrays import NONE, Ragged, unit
from r3rec.signals.paper.neighbours import Sketch
from r3rec.signals.paper.polarity import mine_polarity


def similar_users(block: Block) -> Neighbours:
    settings, memory = block.settings, block.snapshot.memory
    if "similar_users" in settings.without:
        nobody = np.full((len(block), 0), NONE)
        return Neighbours(nobody, nobody.astype(float), Ragged.of([]))
    polarity = block.polarity
    if "polarity" in settings.without:  # a sketch keeps its keyphrases, as the stored ones do
        mining = settings.model_copy(update={"without": ()})
        polarity = mine_polarity(block.aged, block.keyphrases, block.catalogue.idf, mining)
    sketch, mix = Sketch(block.intents, polarity.long.liked), settings.query_mix
    vectors = unit((1 - mix) * sketch.dense_view(block.catalogue.embed) + mix * unit(block.fused))
    terms = sketch.sparse_view(block.events.chosen.rows)
    users, similarities = memory.search(vectors, terms, block.askers, settings)
    liked = memory.liked(users.ravel())
    return Neighbours(
        users, similarities, liked.where(~block.catalogue.offers.removed[liked.values])
    )
