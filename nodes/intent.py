"""§2.1.1: the categories that each user is after."""

from r3rec.nodes.block import Block
from r3rec.signals.paper.intent import top_intents
from r3rec.signals.paper.words import Words


def intent(block: Block) -> Words:
    categories = block.catalogue.take(block.events.items, "category_rows")
    return top_intents(block.aged, categories, block.settings)
