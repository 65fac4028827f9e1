"""The stages in order. The graph, the batch runner and the judge's training all read this table."""

from collections.abc import Callable
from typing import Any, NamedTuple

from r3rec.nodes import wording
from r3rec.nodes.block import Block
from r3rec.nodes.candidates import candidates
from r3rec.nodes.evidence import evidence
from r3rec.nodes.intent import intent
from r3rec.nodes.item_semantics import item_semantics
from r3rec.nodes.judge import judge
from r3rec.nodes.polarity import polarity
from r3rec.nodes.similar_users import similar_users


class Stage(NamedTuple):
    run: Callable[[Block], Any]
    field: str
    """Of the block, for what `run` returns."""
    key: str
    """Of the graph's state, for what `in_words` returns."""
    in_words: Callable[[Block], Any]


STAGES = {
    "item_semantics": Stage(
        item_semantics, "keyphrases", "keyphrases", wording.keyphrases_in_words
    ),
    "polarity": Stage(polarity, "polarity", "polarity", wording.polarity_in_words),
    "intent": Stage(intent, "intents", "intents", wording.intents_in_words),
    "similar_users": Stage(similar_users, "neighbours", "neighbours", wording.neighbours_in_words),
    "candidates": Stage(candidates, "slates", "slate", wording.slate_in_words),
    "evidence": Stage(evidence, "evidence", "evidence", wording.evidence_in_words),
    "judge": Stage(judge, "results", "recommendations", lambda b: b.results[0]["recommendations"]),
}
"""They follow `resolve`, which makes the block. `polarity` and `intent` do not read each other, but
a parallel branch would cost LangGraph more than both take."""

NODES = ("resolve", *STAGES)


def run_stages(block: Block, first: str = "item_semantics", last: str = "judge") -> Block:
    names = list(STAGES)
    for name in names[names.index(first) : names.index(last) + 1]:
        setattr(block, STAGES[name].field, STAGES[name].run(block))
    return block
