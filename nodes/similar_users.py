"""§2.3: the users most like this one, from the memory."""

from collections.abc import Sequence

from r3rec.nodes.context import Context
from r3rec.nodes.state import Neighbour, State, horizons
from r3rec.nodes.user_vectors import user_vectors
from r3rec.signals.numeric.arrays import unit
from r3rec.signals.paper.neighbours import Sketch
from r3rec.stores.users.memory import Match, Query


def similar_users(states: Sequence[State], context: Context) -> list[State]:
    ids = context.snapshot.catalogue.ids

    def neighbour(match: Match) -> Neighbour:
        liked = [ids[row] for row in match.liked.tolist()]
        return {"similarity": round(match.similarity, 4), "sketch": match.sketch, "liked": liked}

    return [{"neighbours": list(map(neighbour, own))} for own in find_matches(states, context)]


def find_matches(states: Sequence[State], context: Context) -> list[list[Match]]:
    """The neighbours with their ids, which must not reach the state."""
    snapshot = context.snapshot
    if "similar_users" in snapshot.settings.without:
        return [[] for _ in states]
    return snapshot.memory.search([_query(state, context) for state in states], snapshot.settings)


def _query(state: State, context: Context) -> Query:
    taste, mix = user_vectors(state, context), context.snapshot.settings.query_mix
    sketch = Sketch.of(state["intents"], horizons(state))
    dense = sketch.dense_view(context.catalogue(state).embed)
    vector = unit((1 - mix) * dense + mix * unit(taste.fused))
    return Query(vector, sketch.sparse_view(taste.chosen), state["request"].get("user_id"))
