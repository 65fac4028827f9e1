"""§2.2: the keyphrases of the history's items, which the index extracted when they came."""

from r3rec.nodes.block import Block
from r3rec.signals.numeric.arrays import Ints


def item_semantics(block: Block) -> Ints:
    return block.keyphrases_of(block.events.items)
