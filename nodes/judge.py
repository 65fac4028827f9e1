"""§2.4: verdicts, scores and rationales, from the local judge and, if one is named, an LLM."""

import asyncio
from collections.abc import Sequence

from r3rec.data.case import SLATE_SIZE, Case
from r3rec.data.request import DEFAULT_K
from r3rec.data.result import Result
from r3rec.nodes.context import Context
from r3rec.nodes.local.judge import rank_locally
from r3rec.nodes.state import State, horizons


def judge(states: Sequence[State], context: Context) -> list[State]:
    if context.llm:
        return _merged(states, context.llm.review(as_cases(states, context)))
    return [
        {
            "recommendations": rank_locally(state, context, _k(state)),
            "judge": "local",
            "usage": {"input_tokens": 0, "output_tokens": 0},
        }
        for state in states
    ]


async def ajudge(states: Sequence[State], context: Context) -> list[State]:
    """Waits for the LLM without holding a thread."""
    if not context.llm:
        return await asyncio.to_thread(judge, states, context)
    cases = await asyncio.to_thread(as_cases, states, context)
    return _merged(states, await context.llm.areview(cases))


def as_cases(states: Sequence[State], context: Context) -> list[Case]:
    return [
        {
            "history": [{"title": e["title"], "polarity": e["polarity"]} for e in state["events"]],
            "intents": state["intents"],
            "polarity": horizons(state),
            "sketches": [neighbour["sketch"] for neighbour in state["neighbours"]],
            "candidates": rank_locally(state, context, max(_k(state), SLATE_SIZE)),
        }
        for state in states
    ]


def _merged(states: Sequence[State], results: Sequence[Result]) -> list[State]:
    return [
        {
            "recommendations": result["recommendations"][: _k(state)],
            "judge": result["judge"],
            "warnings": state["warnings"] + result["warnings"],
            "usage": result["usage"],
        }
        for state, result in zip(states, results, strict=True)
    ]


def _k(state: State) -> int:
    return state["request"].get("k") or DEFAULT_K
