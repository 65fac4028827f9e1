"""A LangGraph developer's job: the recommender inside their own graph, with one node replaced.

R3REC_INDEX=DIR python examples/subgraph.py

To step through it in Studio, name it as "subgraph:graph" in a langgraph.json (docs/usage.md).
"""

import os
from typing import TypedDict

from langgraph.graph import START, StateGraph

from r3rec import Recommender

recommender = Recommender.open(os.environ["R3REC_INDEX"])


class Chat(TypedDict, total=False):
    # The subgraph reads the request's keys, and writes the result's.
    history: list[str]
    k: int
    recommendations: list[dict]
    reply: str


def campaign_intent(state):
    """In place of the inferred intents: this week, everyone is steered towards the garden."""
    return {"intents": {"Garden": 1.0}}


def reply(state: Chat) -> Chat:
    best = state["recommendations"][0]
    return {"reply": f"Try {best['title']}. {best['rationale']}"}


builder = StateGraph(Chat)
builder.add_node("recommend", recommender.graph_builder({"intent": campaign_intent}).compile())
builder.add_node(reply)
graph = builder.add_edge(START, "recommend").add_edge("recommend", "reply").compile()

if __name__ == "__main__":
    popular = recommender.recommend(k=1)["recommendations"][0]["item_id"]
    # "updates" would show only a subgraph's output keys; "tasks" shows all that each node wrote.
    request = {"history": [popular], "k": 3}
    for _, task in graph.stream(request, subgraphs=True, stream_mode="tasks"):
        if changes := task.get("result"):
            print(f"{task['name']:16}{changes.get('reply') or ', '.join(changes)}")
