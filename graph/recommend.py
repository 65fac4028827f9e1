"""The recommend graph. Each node writes its arrays as words, and reads edited ones back."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

from langchain_core.runnables import RunnableLambda
from langgraph.graph import END, START, StateGraph
from pydantic import TypeAdapter, ValidationError

from r3rec.data.errors import InputError, invalid
from r3rec.data.request import Request
from r3rec.data.result import Result
from r3rec.graph.compiled import Builder
from r3rec.graph.running import RunningRequest, finish, note_written, running_block
from r3rec.graph.stages import NODES, STAGES, run_stages
from r3rec.nodes.block import Block, Context
from r3rec.nodes.judge import ajudge
from r3rec.nodes.resolve import check, resolve
from r3rec.nodes.state import State
from r3rec.nodes.state_block import StateBlock
from r3rec.nodes.wording import history_in_words

ContextFor = Callable[[str | None], Context]
"""The context at a revision of the index, or at the newest."""
Node = Callable[[State], Any]
BlockFor = Callable[[State, str], Block]

_WRITERS = {
    name: {"events": "resolve"} | {STAGES[earlier].key: earlier for earlier in list(STAGES)[:place]}
    for place, name in enumerate(STAGES)
}
"""For each node, the keys that were written before it, and by which node."""


def recommend_graph(
    context_for: ContextFor, replacements: Mapping[str, Node], waits_for_llm: bool
) -> StateGraph[Any, Any, Any, Any]:
    graph = Builder(State, input_schema=Request, output_schema=Result)

    def block_for(state: State, name: str) -> Block:
        context = context_for(state["revision"])
        if (block := running_block(state, context)) is None:
            block = StateBlock(state, context)
            block.read_words(_WRITERS[name])
        return block

    # A replaced node could change the state's objects in place.
    nodes: dict[str, Any] = {"resolve": _resolve_node(context_for, keeps_block=not replacements)}
    nodes |= {name: _node(name, block_for) for name in STAGES}
    if waits_for_llm:
        nodes["judge"] = RunnableLambda(nodes["judge"], _async_judge(block_for), name="judge")
    for name, node in {**nodes, **replacements}.items():
        graph.add_node(name, node)
    for before, after in pairwise([START, *NODES, END]):
        graph.add_edge(before, after)
    return graph


def _resolve_node(context_for: ContextFor, keeps_block: bool) -> Any:
    def node(request: Request) -> Any:
        context = context_for(None)
        checked = check(request, context.snapshot)
        block = resolve([checked], context)
        update = {
            "revision": context.snapshot.revision,
            **history_in_words(block),
            "new_items": checked.new_items,
            "warnings": list(block.warnings[0]),
        }
        kept = RunningRequest(block, update) if keeps_block else checked.request
        return {**dict.fromkeys(request), "request": kept, **update}

    return node


def _node(name: str, block_for: BlockFor) -> Node:
    stage = STAGES[name]

    def node(state: State) -> Any:
        with _naming_edits(state, name):
            block = run_stages(block_for(state, name), name, name)
            if name == "judge":
                finish(state)
                return block.results[0]
            update = {stage.key: stage.in_words(block)}
        if block.warnings[0] != state["warnings"]:
            update["warnings"] = list(block.warnings[0])
        note_written(state, update)
        return update

    return node


def _async_judge(block_for: BlockFor) -> Any:
    async def node(state: State) -> Result:
        with _naming_edits(state, "judge"):
            block = await asyncio.to_thread(block_for, state, "judge")
            finish(state)
            return (await ajudge(block))[0]

    return node


@contextmanager
def _naming_edits(state: State, name: str) -> Iterator[None]:
    """Name the fault, if a stage failed on what a replaced node or a person wrote."""
    try:
        yield
    except AttributeError, LookupError, TypeError, ValueError:
        for key, writer in _WRITERS[name].items():
            if key not in state:
                raise InputError(f"The node {writer!r} must write {key!r} to the state.") from None
        try:
            TypeAdapter(State).validate_python(state, strict=True)
        except ValidationError as error:
            raise invalid("state", error) from None
        raise
