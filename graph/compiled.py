"""LangGraph's compiled graph, with what the recommend graph needs of it."""

import asyncio
from functools import cache
from typing import Any, get_type_hints

from langchain_core.runnables import RunnableLambda
from langchain_core.runnables.config import (
    get_callback_manager_for_config,
    merge_configs,
)
from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from pydantic import BaseModel, create_model

from r3rec.data.request import STRICT_KEYS, Request
from r3rec.data.result import Result
from r3rec.graph.batch import Newest, arun_one, run_one
from r3rec.nodes.state import State

Compiled = CompiledStateGraph[Any, Any, Any, Any]


class Builder(StateGraph[Any, Any, Any, Any]):
    def compile(self, *arguments: Any, **options: Any) -> Compiled:
        compiled = super().compile(*arguments, **options)
        compiled.__class__ = _WithOptionalKeys
        return compiled


def compiled_as_it_is(
    builder: StateGraph[Any, Any, Any, Any], newest: Newest, waits_for_llm: bool
) -> Compiled:
    """For a builder to which no node or edge was added.

    LangGraph's steps take almost as long as the stages. So a run whose state nothing can see goes
    through all of them in one step, as `recommend` does.
    """

    def run(request: Request) -> Result:
        return run_one(request, newest())

    async def arun(request: Request) -> Result:
        return await arun_one(request, await asyncio.to_thread(newest))

    stages: Any = RunnableLambda(run, arun) if waits_for_llm else run
    short = StateGraph[Any, Any, Any, Any](State, input_schema=Request, output_schema=Result)
    short.add_node("stages", stages, input_schema=Request)
    in_one_step = short.add_edge(START, "stages").compile()

    class Unchanged(_WithOptionalKeys):
        def invoke(self, input: Any, config: Any = None, **options: Any) -> Any:
            graph: Any = super() if _is_watched(self, config, options) else in_one_step
            return graph.invoke(input, config, **options)

        async def ainvoke(self, input: Any, config: Any = None, **options: Any) -> Any:
            graph: Any = super() if _is_watched(self, config, options) else in_one_step
            return await graph.ainvoke(input, config, **options)

    compiled = builder.compile(name="r3rec")
    compiled.__class__ = Unchanged
    return compiled


def _is_watched(graph: Compiled, config: Any, options: dict[str, Any]) -> bool:
    """A stream, a checkpoint, a parent graph, a callback and a tracer each see the state."""
    whole = merge_configs(graph.config, config)
    pauses = graph.checkpointer or graph.interrupt_before_nodes or graph.interrupt_after_nodes
    if options or pauses or graph.debug or whole.get("configurable"):
        return True
    return bool(get_callback_manager_for_config(whole).handlers)


class _WithOptionalKeys(Compiled):
    def get_input_schema(self, config: Any = None) -> type[BaseModel]:
        """From a TypedDict, LangChain's `as_tool` would make every key a required one."""
        return _request_model()


@cache
def _request_model() -> type[BaseModel]:
    hints = get_type_hints(Request, include_extras=True)
    fields: Any = {name: (hint, None) for name, hint in hints.items()}
    return create_model("Request", __config__=STRICT_KEYS, **fields)
