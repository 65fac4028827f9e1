"""§2.2: the keyphrases of the request's items, from the index or extracted now."""

from r3rec.nodes.context import Context, for_each
from r3rec.nodes.state import State


@for_each
def item_semantics(state: State, context: Context) -> State:
    keyphrases = context.catalogue(state).keyphrases
    item_ids = [event["item_id"] for event in state["events"]]
    item_ids += map(str, state["request"].get("candidates") or ())
    return {"keyphrases": {item_id: list(keyphrases(item_id)) for item_id in item_ids}}
