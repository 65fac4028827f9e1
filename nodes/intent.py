"""§2.1.1: the categories that the user is after."""

from r3rec.data.case import Weights
from r3rec.nodes.context import Context, for_each
from r3rec.nodes.state import State, timeline
from r3rec.signals.paper.intent import top_intents
from r3rec.signals.paper.timeline import aged


@for_each
def intent(state: State, context: Context) -> State:
    return {"intents": _inferred(state, context)}


def intent_edits(state: State, context: Context) -> Weights:
    """How a person, or a node in this one's place, has moved each category's share.

    What someone states outright should count for more than the judge gives to an inference.
    """
    inferred = _inferred(state, context)
    if state["intents"] == inferred:
        return {}
    stated, before = shares(state["intents"]), shares(inferred)
    return {name: stated.get(name, 0) - before.get(name, 0) for name in stated | before}


def shares(intents: Weights) -> Weights:
    total = sum(map(abs, intents.values())) or 1.0
    return {category.lower(): weight / total for category, weight in intents.items()}


def _inferred(state: State, context: Context) -> Weights:
    settings = context.snapshot.settings
    return top_intents(
        aged(timeline(state), settings), context.catalogue(state).categories, settings
    )
