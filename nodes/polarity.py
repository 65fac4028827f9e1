"""§2.1.2: the keywords that the user likes and dislikes, lately and in the long run."""

from r3rec.nodes.context import Context, for_each
from r3rec.nodes.state import State, timeline
from r3rec.signals.paper.polarity import mine_polarity
from r3rec.signals.paper.timeline import aged


@for_each
def polarity(state: State, context: Context) -> State:
    settings, keyphrases = context.snapshot.settings, state["keyphrases"]
    events = aged(timeline(state), settings)
    idf = context.catalogue(state).idf
    return {"polarity": mine_polarity(events, lambda id: keyphrases.get(id, ()), idf, settings)}
