"""§2.1.1: the categories that the user is after."""

from r3rec.nodes.context import Context, for_each
from r3rec.nodes.state import State, timeline
from r3rec.signals.intent import top_intents
from r3rec.signals.timeline import aged


@for_each
def intent(state: State, context: Context) -> State:
    settings = context.snapshot.settings
    events = aged(timeline(state), settings)
    return {"intents": top_intents(events, context.catalogue(state).categories, settings)}
