"""The recommend graph."""

import asyncio
from collections.abc import Callable, Mapping
from itertools import pairwise, product, takewhile
from typing import Any

from langchain_core.runnables import RunnableLambda
from langgraph.graph import END, START, StateGraph
from pydantic import TypeAdapter, ValidationError

from r3rec.data.errors import InputError, invalid
from r3rec.data.request import Request
from r3rec.data.result import Result
from r3rec.graph.stages import STAGES, STEPS, WRITES
from r3rec.nodes.context import Context
from r3rec.nodes.judge import ajudge
from r3rec.nodes.state import State

ContextFor = Callable[[str | None], Context]
"""The context at a revision of the index, or at the newest."""
Node = Callable[[State], Any]


def recommend_graph(
    context_for: ContextFor, replacements: Mapping[str, Node], waits_for_llm: bool
) -> StateGraph[Any, Any, Any, Any]:
    graph = StateGraph(State, input_schema=Request, output_schema=Result)
    nodes: dict[str, Any] = {name: _node(name, context_for) for name in STAGES}
    nodes["resolve"] = _resolve_node(context_for)
    if waits_for_llm:
        nodes["judge"] = RunnableLambda(nodes["judge"], _async_judge(context_for), name="judge")
    for name, node in {**nodes, **replacements}.items():
        graph.add_node(name, node)
    graph.add_edge(START, "resolve")
    # Plain edges join the branches, which are one step long. With a waiting edge, the dev server
    # reports no next node after a stop there, and Studio offers no way on.
    for before, after in pairwise(STEPS):
        for source, target in product(before, after):
            graph.add_edge(source, target)
    return graph.add_edge("judge", END)


def _node(name: str, context_for: ContextFor) -> Node:
    def node(state: State) -> State:
        try:
            update = STAGES[name]([state], context_for(state["revision"]))[0]
        except (AttributeError, KeyError, TypeError, ValueError):
            _check_edits(state, name)
            raise
        if "evidence" in update:  # Studio and checkpointers need plain dicts
            update["evidence"] = dict(update["evidence"])
        return update

    return node


def _check_edits(state: State, stage: str) -> None:
    """Name the fault, if a stage failed on what a replaced node or a person wrote."""
    for step in takewhile(lambda step: stage not in step, STEPS):
        for earlier in step:
            if (key := WRITES[earlier]) not in state:
                raise InputError(f"The node {earlier!r} must write {key!r} to the state.")
    try:
        TypeAdapter(State).validate_python(state, strict=True)
    except ValidationError as error:
        raise invalid("state", error) from None


def _resolve_node(context_for: ContextFor) -> Any:
    def node(request: Request) -> Any:
        update = STAGES["resolve"]([request], context_for(None))[0]  # type: ignore[list-item]
        return {**dict.fromkeys(request), **update}

    return node


def _async_judge(context_for: ContextFor) -> Any:
    async def node(state: State) -> State:
        context = await asyncio.to_thread(context_for, state["revision"])
        return (await ajudge([state], context))[0]

    return node
