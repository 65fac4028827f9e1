"""The recommend graph. Each node reads the state's words into arrays, and writes words back."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise, product, takewhile
from typing import Any

from langchain_core.runnables import RunnableLambda
from langgraph.graph import END, START, StateGraph
from pydantic import TypeAdapter, ValidationError

from r3rec.data.errors import InputError, invalid
from r3rec.data.request import Request
from r3rec.data.result import Result
from r3rec.graph.stages import STAGES, STEPS, run_stages
from r3rec.nodes.block import Context
from r3rec.nodes.judge import ajudge
from r3rec.nodes.resolve import check, resolve
from r3rec.nodes.state import State
from r3rec.nodes.state_block import StateBlock
from r3rec.nodes.wording import history_in_words

ContextFor = Callable[[str | None], Context]
"""The context at a revision of the index, or at the newest."""
Node = Callable[[State], Any]

_WRITERS = {
    name: {"events": "resolve"}
    | {
        stage.key: earlier
        for step in takewhile(lambda step, name=name: name not in step, STEPS)  # type: ignore[misc]
        for earlier, stage in step.items()
    }
    for name in STAGES
}
"""For each node, the keys that were written before it, and by which node."""


def recommend_graph(
    context_for: ContextFor, replacements: Mapping[str, Node], waits_for_llm: bool
) -> StateGraph[Any, Any, Any, Any]:
    graph = StateGraph(State, input_schema=Request, output_schema=Result)
    nodes: dict[str, Any] = {"resolve": _resolve_node(context_for)}
    nodes |= {name: _node(name, context_for) for name in STAGES}
    if waits_for_llm:
        nodes["judge"] = RunnableLambda(nodes["judge"], _async_judge(context_for), name="judge")
    for name, node in {**nodes, **replacements}.items():
        graph.add_node(name, node)
    # Plain edges join the branches, which are one step long. With a waiting edge, the dev server
    # reports no next node after a stop there, and Studio offers no way on.
    for before, after in pairwise([[START], ["resolve"], *STEPS, [END]]):
        for source, target in product(before, after):
            graph.add_edge(source, target)
    return graph


def _resolve_node(context_for: ContextFor) -> Any:
    def node(request: Request) -> Any:
        context = context_for(None)
        checked = check(request, context.snapshot)
        block = resolve([checked], context)
        return {
            **dict.fromkeys(request),
            "request": checked.request,
            "revision": context.snapshot.revision,
            **history_in_words(block),
            "new_items": checked.new_items,
            "warnings": block.warnings[0],
        }

    return node


def _node(name: str, context_for: ContextFor) -> Node:
    stage = STAGES[name]

    def node(state: State) -> Any:
        with _naming_edits(state, name):
            block = run_stages(_block(state, name, context_for), name, name)
            if name == "judge":
                return block.results[0]
            update = {stage.key: stage.in_words(block)}
        has_news = block.warnings[0] != state["warnings"]
        return {**update, "warnings": block.warnings[0]} if has_news else update

    return node


def _async_judge(context_for: ContextFor) -> Any:
    async def node(state: State) -> Result:
        with _naming_edits(state, "judge"):
            return (await ajudge(await asyncio.to_thread(_block, state, "judge", context_for)))[0]

    return node


def _block(state: State, name: str, context_for: ContextFor) -> StateBlock:
    block = StateBlock(state, context_for(state["revision"]))
    block.read_words(_WRITERS[name])
    return block


@contextmanager
def _naming_edits(state: State, name: str) -> Iterator[None]:
    """Name the fault, if a stage failed on what a replaced node or a person wrote."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError):
        for key, writer in _WRITERS[name].items():
            if key not in state:
                raise InputError(f"The node {writer!r} must write {key!r} to the state.") from None
        try:
            TypeAdapter(State).validate_python(state, strict=True)
        except ValidationError as error:
            raise invalid("state", error) from None
        raise
