"""Recommendations for many clients at once. No kind of request holds up a quicker kind."""

import asyncio
import logging
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

from r3rec.data.errors import InputError, LLMError
from r3rec.data.request import DEFAULT_K
from r3rec.data.result import Result
from r3rec.graph.batch import answer_together
from r3rec.nodes.block import Context
from r3rec.nodes.resolve import check
from r3rec.recommender import Recommender
from r3rec.server import metrics
from r3rec.server.lane import Lane
from r3rec.server.settings import ServerSettings
from r3rec.server.wire import Refusal

MOST_REQUESTS = 1_000
MOST_RECOMMENDATIONS = 20_000
BATCH = 64
PATIENCE = 2.0
BULK_SIZE = 16
"""In ordinary requests. Anything larger goes to a lane of its own."""
LLM_QUEUE = 4
"""So many requests may be in hand for each call that the LLM takes at once."""
Answer = Result | Refusal
log = logging.getLogger("r3rec")


class Answers:
    def __init__(self, recommender: Recommender, settings: ServerSettings) -> None:
        self._recommender, self._deadline = recommender, settings.llm_deadline
        self._llm_room = LLM_QUEUE * settings.llm.concurrency if settings.llm else None
        lane = partial(Lane, work=self._answer, batch=BATCH, patience=PATIENCE)
        self._quick = lane("recommend", room=settings.max_queue)
        self._worded = lane("query", room=settings.max_queue)
        self._bulk = lane("bulk", room=8 * MOST_REQUESTS)

    async def to(self, requests: list[Any]) -> list[Answer]:
        """A request that is wrong fails alone."""
        if len(requests) > MOST_REQUESTS or sum(map(_k, requests)) > MOST_RECOMMENDATIONS:
            raise Refusal(
                "too_large",
                f"A list may have {MOST_REQUESTS:,} requests, for {MOST_RECOMMENDATIONS:,} "
                "recommendations in all.",
            )
        if self._llm_room is None:
            return await self._locally(requests)
        return await self._with_llm(requests)

    async def _locally(self, requests: list[Any]) -> list[Answer]:
        size = round(sum(map(_size, requests)))
        lane = self._worded if any(map(_has_words, requests)) else self._quick
        return await (self._bulk if size > BULK_SIZE else lane).do(requests, size)

    async def _with_llm(self, requests: list[Any]) -> list[Answer]:
        """The local answer comes first, so that it is there when the deadline falls."""
        deadline = asyncio.get_running_loop().time() + self._deadline
        pairs = zip(requests, await self._locally(requests), strict=True)
        return await asyncio.gather(*(self._reviewed(*pair, deadline) for pair in pairs))

    async def _reviewed(self, request: Any, local: Answer, deadline: float) -> Answer:
        if isinstance(local, Refusal):
            return local
        if not self._llm_room:
            return _in_its_place(local, "busy", "too many requests are waiting for it")
        self._llm_room -= 1
        try:
            async with asyncio.timeout_at(deadline):
                result = await self._recommender.arecommend(**request)
        except TimeoutError:
            return _in_its_place(local, "deadline", f"it took over {self._deadline:g} seconds")
        except LLMError as error:
            log.error("%s", error)
            return _in_its_place(local, "refused", "its server refuses the key or the model")
        finally:
            self._llm_room += 1
        if result["judge"] == "local":
            metrics.LLM_FALLBACKS.labels("other").inc()
        return result

    def _answer(self, jobs: list[list[Any]]) -> list[list[Answer]]:
        requests = list(chain.from_iterable(jobs))
        pairs = zip(requests, answer_together(requests, self._local_context), strict=True)
        answers: Iterator[Answer] = (
            self._refusal(request, own) if isinstance(own, InputError) else own
            for request, own in pairs
        )
        return [list(islice(answers, len(job))) for job in jobs]

    def _local_context(self) -> Context:
        return Context(self._recommender.index.snapshot())

    def _refusal(self, request: Any, error: InputError) -> Refusal:
        """Where the error names no field, it is the first one that causes it."""
        if not error.field and isinstance(request, dict):
            snapshot, part = self._recommender.index.snapshot(), {}
            for key, value in request.items():
                part[key] = value
                try:
                    check(part, snapshot)
                except InputError as own:
                    if str(own) == str(error):
                        error.field = key
                        break
        return Refusal.of(error)


def _in_its_place(local: Result, cause: str, why: str) -> Result:
    metrics.LLM_FALLBACKS.labels(cause).inc()
    local["warnings"].append(f"The local judge answered in place of the LLM: {why}.")
    return local


# These look at a request before it is checked.


def _k(request: Any) -> int:
    k = request.get("k") if isinstance(request, dict) else None
    try:
        return max(1, min(int(float(k or DEFAULT_K)), 1000))
    except TypeError, ValueError, OverflowError:
        return DEFAULT_K


def _size(request: Any) -> float:
    """Roughly its work, in ordinary requests."""
    size = max(_k(request) / (2 * DEFAULT_K), 1)
    for key, value in request.items() if isinstance(request, dict) else ():
        if isinstance(value, list):
            size += len(value) / 100
            if key == "candidates":  # each that is given whole must be encoded, by torch
                size += BULK_SIZE * sum(isinstance(entry, dict) for entry in value)
    return size


def _has_words(request: Any) -> bool:
    """Whether it may need the text encoder, which takes as long as several requests."""
    return isinstance(request, dict) and bool(request.get("query") or request.get("avoid"))
