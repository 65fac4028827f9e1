"""§2.1.1: the categories that each user is after, unless their `query` says what they want now."""

from r3rec.nodes.block import Block
from r3rec.nodes.steering.stated import rewritten
from r3rec.signals.paper.intent import top_intents
from r3rec.signals.paper.words import Words


def intent(block: Block) -> Words:
    queries = {
        place: {int(block.catalogue.phrase_rows([query])[0]): 1.0}
        for place, request in enumerate(block.requests)
        if (query := request.get("query"))
    }
    return rewritten(inferred_intents(block), queries) if queries else inferred_intents(block)


def inferred_intents(block: Block) -> Words:
    categories = block.catalogue.take(block.events.items, "category_rows")
    return top_intents(block.aged, categories, block.settings)
