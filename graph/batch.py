"""Many requests through the stages at once, without a graph's cost for each."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, cast

from r3rec.data.case import Case
from r3rec.data.errors import InputError
from r3rec.data.result import Failure, Result
from r3rec.graph.stages import STAGES
from r3rec.nodes.context import CHUNK, Context
from r3rec.nodes.judge import as_cases
from r3rec.nodes.state import State
from r3rec.stores.snapshot import GUEST_CATALOGUES

LLM_CHUNK = 512
"""Larger, so that the LLM's calls are seldom left waiting for the slowest one."""


def run_stages(states: Sequence[State], context: Context, first: str, last: str) -> None:
    """Update the states in place, from one stage to another."""
    names = list(STAGES)
    for name in names[names.index(first) : names.index(last) + 1]:
        for state, update in zip(states, STAGES[name](states, context), strict=True):
            state.update(update)


def stream_batch(requests: Iterable[Any], context: Context) -> Iterator[Result | Failure]:
    """One answer for each request, in order. A bad one, or an error in its place, fails alone."""
    for outcomes in _chunks(requests, context):
        states = [state for state in outcomes if not isinstance(state, InputError)]
        run_stages(states, context, "item_semantics", "judge")
        for outcome in outcomes:
            yield {"error": str(outcome)} if isinstance(outcome, InputError) else _result(outcome)


def run_batch(requests: Iterable[Any], context: Context) -> list[Result | Failure]:
    return list(stream_batch(requests, context))


def run_one(request: Any, context: Context) -> Result:
    (state,) = STAGES["resolve"]([request], context)
    run_stages([state], context, "item_semantics", "judge")
    return _result(state)


def cases(requests: Sequence[Any], context: Context) -> list[Case]:
    """What an LLM would be asked about each request."""
    states = STAGES["resolve"](requests, context)
    run_stages(states, context, "item_semantics", "evidence")
    return as_cases(states, context)


def _chunks(requests: Iterable[Any], context: Context) -> Iterator[list[State | InputError]]:
    """Resolved requests, as many at a time as keep the memory for their evidence bounded."""
    room = LLM_CHUNK if context.llm else CHUNK
    chunk, load = [], 0.0
    for request in requests:
        chunk.append(outcome := _resolve(request, context))
        load += 1 if isinstance(outcome, InputError) else _load(outcome, room)
        if load >= room:
            yield chunk
            chunk, load = [], 0.0
    if chunk:
        yield chunk


def _load(state: State, room: int) -> float:
    """One for an ordinary request. One with whole items also holds a catalogue of its own."""
    request = state["request"]
    candidates = len(request.get("candidates") or ()) or 10 * (request.get("k") or 1)
    return max(1, candidates / 100, bool(state["new_items"]) * 2 * room / GUEST_CATALOGUES)


def _resolve(request: Any, context: Context) -> State | InputError:
    try:
        return (
            request if isinstance(request, InputError) else STAGES["resolve"]([request], context)[0]
        )
    except InputError as error:
        return error


def _result(state: State) -> Result:
    return cast(Result, {key: state.get(key) for key in Result.__annotations__})
