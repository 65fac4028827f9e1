"""From a block's arrays to words: for the graph's state, and for an LLM."""

import math
from collections import Counter
from typing import Any

from r3rec.data.case import Keywords, Polarity, Weights
from r3rec.nodes.block import Block
from r3rec.nodes.evidence import DECIMALS
from r3rec.nodes.state import CandidateEvidence, Neighbour, State
from r3rec.signals.paper.polarity import Sides
from r3rec.signals.paper.timeline import Timelines
from r3rec.signals.paper.words import Words
from r3rec.signals.ranking.signal_table import SIGNAL_ROWS


def intents_in_words(block: Block, request: int = 0) -> Weights:
    names = intent_names(block, block.intents, request)
    return dict(zip(names, block.intents.weights[request].tolist(), strict=False))


def intent_names(block: Block, intents: Words, request: int) -> list[str]:
    """An inferred category's own label may say nothing of this user's items in it, so it goes by
    their commonest keyphrase."""
    catalogue, names = block.catalogue, list[str]()
    query = (block.requests[request].get("query") or "").lower()
    for row, phrase in zip(
        intents.rows[request], catalogue.phrases(intents.rows[request]), strict=False
    ):
        own = Counter[str]()
        if catalogue.is_inferred(phrase) and phrase != query:
            chosen = block.events.chosen.rows.row(request)
            for item in chosen[catalogue.take(chosen, "category_rows")[:, 0] == row][::-1].tolist():
                # Among equals, the longer phrase says more.
                own.update({p: 1 + len(p) / 1000 for p in block.keyphrase_words(item)})
        fitting = (name for name, _ in own.most_common() if name not in names)
        names.append(next(fitting, catalogue.spelled(phrase)))
    return names


def polarity_in_words(block: Block, request: int = 0) -> Polarity:
    def keywords(sides: Sides) -> Keywords:
        liked, disliked = (_weights(block, words, request) for words in sides)
        return {"liked": liked, "disliked": disliked}

    return {"short": keywords(block.polarity.short), "long": keywords(block.polarity.long)}


def _weights(block: Block, words: Words, request: int) -> Weights:
    phrases = block.catalogue.phrases(words.rows[request])
    return dict(zip(phrases, words.weights[request].tolist(), strict=False))


# The graph runs one request at a time, so the rest are of a block of one.


def history_in_words(block: Block) -> State:
    """All that `resolve` tells of the user."""
    events, past, ((is_between,), (idle,)) = block.events, block.past, block.moments
    first_visit = min([*past.visits[:1], *events.visits[:1]], default=0)

    def columns(own: Timelines) -> Any:
        return {
            "item_id": list(map(block.catalogue.ids.__getitem__, own.items.tolist())),
            "weight": own.weights.astype(float).round(DECIMALS + 3).tolist(),
            "timestamp": [None if math.isnan(time) else time for time in own.times.tolist()],
            "visit": (own.visits - first_visit).tolist(),
            "in_order": own.in_order.tolist(),
        }

    titles = [block.catalogue.words(row).title for row in events.items.tolist()]
    recent = columns(events) | {"title": titles, "polarity": events.signs.tolist()}
    rows: Any = [dict(zip(recent, own, strict=True)) for own in zip(*recent.values(), strict=True)]
    return {
        "events": rows,
        "earlier": columns(past.where(past.places_back >= len(events.chosen.items))),
        "question": "next_visit" if is_between else "this_visit",
        "idle_days": None if math.isnan(idle) else float(idle),
        "seen": seen_in_words(block),
    }


def seen_in_words(block: Block) -> list[str]:
    return list(map(block.catalogue.ids.__getitem__, dict.fromkeys(block.seen.values.tolist())))


def keyphrases_in_words(block: Block) -> dict[str, list[str]]:
    """Of the history, and of the candidates that were given."""
    given = block.catalogue.rows(map(str, block.requests[0].get("candidates") or ()))
    items = map(block.catalogue.words, [*block.events.items.tolist(), *given.tolist()])
    return {item.item_id: list(item.keyphrases) for item in items}


def neighbours_in_words(block: Block) -> list[Neighbour]:
    (similarities,), (starts, rows) = block.neighbours.similarities.tolist(), block.neighbours.liked
    liked, bounds = list(map(block.catalogue.ids.__getitem__, rows.tolist())), starts.tolist()
    return [
        {"similarity": similarities[n], "sketch": sketch, "liked": liked[bounds[n] : bounds[n + 1]]}
        for n, sketch in enumerate(block.sketches(0))
    ]


def slate_in_words(block: Block) -> list[str]:
    return sorted(map(block.catalogue.ids.__getitem__, block.slates.values.tolist()))


def evidence_in_words(block: Block) -> dict[str, CandidateEvidence]:
    ids, (slates, signals) = block.catalogue.ids, block.evidence
    values, names = signals.T.astype(float).round(DECIMALS).tolist(), tuple(SIGNAL_ROWS)
    return {
        ids[row]: {"signals": dict(zip(names, own, strict=True))}
        for row, own in zip(slates.values.tolist(), values, strict=True)
    }
