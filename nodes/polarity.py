"""§2.1.2: the keywords that each user likes and dislikes, lately and in the long run."""

from r3rec.nodes.block import Block
from r3rec.signals.paper.polarity import Horizons, mine_polarity


def polarity(block: Block) -> Horizons:
    return mine_polarity(block.aged, block.keyphrases, block.catalogue.idf, block.settings)
