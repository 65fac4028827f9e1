"""LangGraph's compiled graph, with what the recommend graph needs of it."""

from functools import cache
from typing import Any, get_type_hints

from langchain_core.runnables.config import (
    RunnableConfig,
    get_callback_manager_for_config,
    merge_configs,
)
from langgraph.graph import StateGraph
from langgraph.graph.state import CompiledStateGraph
from pydantic import BaseModel, create_model

from r3rec.data.request import STRICT_KEYS, Request

Compiled = CompiledStateGraph[Any, Any, Any, Any]
_UNWATCHED = "__r3rec_unwatched"


class Builder(StateGraph[Any, Any, Any, Any]):
    def compile(self, *arguments: Any, **options: Any) -> Compiled:
        compiled = super().compile(*arguments, **options)
        compiled.__class__ = _WithOptionalKeys
        return compiled


def compiled_as_it_is(builder: StateGraph[Any, Any, Any, Any]) -> Compiled:
    """For a builder to which no node or edge was added."""
    compiled = builder.compile(name="r3rec")
    compiled.__class__ = _Unchanged
    return compiled


def is_watched(config: RunnableConfig) -> bool:
    """Whether anything but the stages themselves could read this run's state."""
    return not config.get("configurable", {}).get(_UNWATCHED)


class _WithOptionalKeys(Compiled):
    def get_input_schema(self, config: Any = None) -> type[BaseModel]:
        """From a TypedDict, LangChain's `as_tool` would make every key a required one."""
        return _request_model()


class _Unchanged(_WithOptionalKeys):
    def invoke(self, input: Any, config: Any = None, **options: Any) -> Any:
        return super().invoke(input, self._marked(config, options), **options)

    async def ainvoke(self, input: Any, config: Any = None, **options: Any) -> Any:
        return await super().ainvoke(input, self._marked(config, options), **options)

    def _marked(self, config: Any, options: dict[str, Any]) -> Any:
        """A stream, a checkpoint, a parent graph, a callback and a tracer each see the state."""
        whole = merge_configs(self.config, config)
        pauses = self.checkpointer or self.interrupt_before_nodes or self.interrupt_after_nodes
        if options or pauses or self.debug or whole.get("configurable"):
            return config
        if get_callback_manager_for_config(whole).handlers:
            return config
        return {**(config or {}), "configurable": {_UNWATCHED: True}}


@cache
def _request_model() -> type[BaseModel]:
    hints = get_type_hints(Request, include_extras=True)
    fields: Any = {name: (hint, None) for name, hint in hints.items()}
    return create_model("Request", __config__=STRICT_KEYS, **fields)
