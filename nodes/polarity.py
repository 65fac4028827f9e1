"""§2.1.2: the keywords that each user likes and dislikes, lately and in the long run."""

from r3rec.nodes.block import Block
from r3rec.nodes.steering.stated import avoided_phrases, by_row, rewritten
from r3rec.signals.paper.polarity import Horizons, Sides, mine_polarity
from r3rec.signals.paper.words import Words


def polarity(block: Block) -> Horizons:
    """What a request says to `avoid` is no longer liked, and leads the short-term dislikes."""
    short, long = inferred = inferred_polarity(block)
    avoided = {
        place: block.catalogue.phrase_rows(avoided_phrases(request, block.catalogue)).tolist()
        for place, request in enumerate(block.requests)
        if request.get("avoid")
    }
    if not avoided:
        return inferred

    def others(words: Words, place: int) -> dict[int, float]:
        return {row: own for row, own in by_row(words, place).items() if row not in avoided[place]}

    def without(words: Words) -> Words:
        return rewritten(words, {place: others(words, place) for place in avoided})

    disliked = {
        place: dict.fromkeys(rows, 2 * short.disliked.weights[place].max(initial=0.5))
        | others(short.disliked, place)
        for place, rows in avoided.items()
    }
    return Horizons(
        Sides(without(short.liked), rewritten(short.disliked, disliked)),
        Sides(without(long.liked), long.disliked),
    )


def inferred_polarity(block: Block) -> Horizons:
    return mine_polarity(block.aged, block.keyphrases, block.catalogue.idf, block.settings)
