"""§2.4: verdicts, scores and rationales, from the local judge and, if one is named, an LLM."""

import asyncio
import math
from collections.abc import Iterator, Sequence
from typing import Any

from r3rec.data.case import SLATE_SIZE, Case
from r3rec.data.request import DEFAULT_K, Request
from r3rec.data.result import Recommendation, Result
from r3rec.nodes.block import Block
from r3rec.nodes.discretion import are_private
from r3rec.nodes.local.judge import rank_locally
from r3rec.nodes.purchases import Purchases
from r3rec.nodes.wording import intents_in_words, polarity_in_words
from r3rec.signals.numeric.arrays import Ragged


def judge(block: Block) -> list[Result]:
    if block.llm:
        return _merged(block, block.llm.review(as_cases(block)))
    ranked = rank_locally(block, list(map(_k, block.requests)), list(map(_is_full, block.requests)))
    return [
        {
            "recommendations": recommendations,
            "judge": "local",
            "warnings": warnings,
            "usage": {"input_tokens": 0, "output_tokens": 0},
        }
        for recommendations, warnings in zip(ranked, block.warnings, strict=True)
    ]


async def ajudge(block: Block) -> list[Result]:
    """Waits for the LLM without holding a thread."""
    if not block.llm:
        return await asyncio.to_thread(judge, block)
    return _merged(block, await block.llm.areview(await asyncio.to_thread(as_cases, block)))


def as_cases(block: Block) -> list[Case]:
    events, words = block.events, block.catalogue.words

    def history(request: int) -> Iterator[tuple[int, int]]:
        own = slice(*events.starts[request : request + 2])
        return zip(events.items[own].tolist(), events.signs[own].tolist(), strict=True)

    cases: list[Case] = [
        {
            "history": [{"title": words(row).title, "polarity": y} for row, y in history(request)],
            "intents": intents_in_words(block, request),
            "polarity": polarity_in_words(block, request),
            "sketches": block.sketches(request),
            "candidates": candidates,
        }
        for request, candidates in enumerate(_slates(block))
    ]
    _add_what_is_asked(cases, block)
    _mark_what_is_private(cases, block)
    return cases


def _slates(block: Block) -> list[list[Recommendation]]:
    """What each request would get without an LLM comes first, so a fallback is just that."""
    counts, in_full = list(map(_k, block.requests)), [True] * len(block)
    slates = rank_locally(block, counts, in_full)
    if min(counts) < SLATE_SIZE:
        longer = rank_locally(block, [max(k, SLATE_SIZE) for k in counts], in_full)
        for slate, others in zip(slates, longer, strict=True):
            shown = {item["item_id"] for item in slate}
            slate += [item for item in others if item["item_id"] not in shown]
    return slates


def _add_what_is_asked(cases: list[Case], block: Block) -> None:
    catalogue = block.catalogue
    slates = Ragged.of([catalogue.rows(own["item_id"] for own in c["candidates"]) for c in cases])
    purchases = Purchases.of(block.past, slates, catalogue.offers.products, block.now)
    for place, case in enumerate(cases):
        visit = "next_visit" if block.moments.is_between_visits[place] else "this_visit"
        question: Any = next((name for name, own in block.shelves.items() if own[place]), visit)
        case["question"] = question
        if query := block.requests[place].get("query"):
            case["query"] = query
        if place in block.wishes and (avoided := block.wishes[place].avoided):
            case["avoid"] = [wish.text for wish in avoided]
        own = slice(*slates.starts[place : place + 2])
        for item, times, days in zip(
            case["candidates"],
            purchases.times[own].tolist(),
            purchases.days_ago[own].tolist(),
            strict=True,
        ):
            if times:
                days_ago = None if math.isnan(days) else round(days, 1)
                case.setdefault("repeats", {})[item["item_id"]] = {
                    "times": times,
                    "days_ago": days_ago,
                }


def _mark_what_is_private(cases: list[Case], block: Block) -> None:
    columns, places = block.catalogue.columns_for(block.events.items, ["words"])
    private = block.events.where(are_private(columns["words"], places))
    for request, row in zip(private.users.tolist(), private.items.tolist(), strict=True):
        cases[request].setdefault("private", []).append(block.catalogue.words(row).title)


def _merged(block: Block, results: Sequence[Result]) -> list[Result]:
    for request, warnings, result in zip(block.requests, block.warnings, results, strict=True):
        result["recommendations"] = result["recommendations"][: _k(request)]
        result["warnings"] = warnings + result["warnings"]
        for item in () if _is_full(request) else result["recommendations"]:
            del item["evidence"]
    return list(results)


def _k(request: Request) -> int:
    return request.get("k") or DEFAULT_K


def _is_full(request: Request) -> bool:
    return request.get("detail") != "brief"
