"""Requests through the stages a block at a time, on every core, without a graph's cost for each."""

import asyncio
import gc
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import batched, chain, islice
from typing import Any, NamedTuple

from r3rec.data.case import Case
from r3rec.data.errors import InputError
from r3rec.data.request import DEFAULT_K
from r3rec.data.result import Failure, Result
from r3rec.graph.stages import run_stages
from r3rec.nodes.block import Block, Context
from r3rec.nodes.judge import ajudge, as_cases
from r3rec.nodes.resolve import Checked, check, resolve
from r3rec.stores.items.catalogue import Catalogue

BLOCK = 128
LLM_BLOCK = 512
"""Larger, so that the LLM's calls are seldom left waiting for the slowest one."""
MOST_THREADS = 4
"""The words of the results are made in Python, where further threads would only queue."""
OBJECTS_PER_COLLECTION = 100_000
Newest = Callable[[], Context]


class _Answered(NamedTuple):
    request: Any
    answer: Result | InputError
    catalogue: Catalogue


def run_one(request: Any, context: Context) -> Result:
    return run_stages(resolve([check(request, context.snapshot)], context)).results[0]


async def arun_one(request: Any, context: Context) -> Result:
    def evidence() -> Block:
        return run_stages(resolve([check(request, context.snapshot)], context), last="evidence")

    if not context.llm:
        return await asyncio.to_thread(run_one, request, context)
    return (await ajudge(await asyncio.to_thread(evidence)))[0]


def stream_batch(requests: Iterable[Any], newest: Newest) -> Iterator[Result | Failure]:
    """One answer for each request, in order. A bad one, or an error in its place, fails alone."""
    answers = (_up_to_date(own, newest()).answer for own in _answers(requests, newest))
    return map(_or_failure, answers)


def run_batch(requests: Iterable[Any], newest: Newest) -> list[Result | Failure]:
    return list(map(_or_failure, answer_together(requests, newest)))


def answer_together(requests: Iterable[Any], newest: Newest) -> list[Result | InputError]:
    with collecting_seldom():
        answers, context = list(_answers(requests, newest)), newest()
    return [_up_to_date(answered, context).answer for answered in answers]


def cases(requests: Sequence[Any], context: Context) -> list[Case]:
    """What an LLM would be asked about each request."""
    checked = [check(request, context.snapshot) for request in requests]
    blocks = (resolve(own, context) for own in _blocks(checked, BLOCK))
    return [case for block in blocks for case in as_cases(run_stages(block, last="evidence"))]


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """Results hold no cycles, yet walking them again and again took a third of a batch's time."""
    usual = gc.get_threshold()
    if not 0 < usual[0] < OBJECTS_PER_COLLECTION:  # as when another batch is running
        yield
        return
    gc.set_threshold(OBJECTS_PER_COLLECTION, *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _or_failure(answer: Result | InputError) -> Result | Failure:
    return {"error": str(answer)} if isinstance(answer, InputError) else answer


def _answers(requests: Iterable[Any], newest: Newest) -> Iterator[_Answered]:
    """Each block reads the newest version of the index."""
    has_llm = newest().llm is not None
    chunks = map(list, batched(requests, LLM_BLOCK if has_llm else BLOCK, strict=False))
    first = list(islice(chunks, 2))
    threads = thread_count()
    if has_llm or len(first) < 2 or threads < 2:
        for chunk in chain(first, chunks):
            yield from _answer_chunk(chunk, newest())
        return
    running: deque[Future[list[_Answered]]] = deque()
    pool = ThreadPoolExecutor(threads, "r3rec-batch")
    try:
        for chunk in chain(first, chunks):
            running.append(pool.submit(_answer_chunk, chunk, newest()))
            if len(running) > threads:
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _answer_chunk(requests: list[Any], context: Context) -> list[_Answered]:
    outcomes = [_checked(request, context) for request in requests]
    sound = [outcome for outcome in outcomes if not isinstance(outcome, InputError)]
    blocks = _blocks(sound, LLM_BLOCK if context.llm else BLOCK)
    results = (result for own in blocks for result in run_stages(resolve(own, context)).results)
    return [
        _Answered(
            request,
            outcome if isinstance(outcome, InputError) else next(results),
            context.snapshot.catalogue,
        )
        for request, outcome in zip(requests, outcomes, strict=True)
    ]


def _checked(request: Any, context: Context) -> Checked | InputError:
    try:
        return request if isinstance(request, InputError) else check(request, context.snapshot)
    except InputError as error:
        return error


def _blocks(requests: Iterable[Checked], room: int) -> Iterator[list[Checked]]:
    """As many at a time as keep the memory for their evidence bounded."""
    block, load = list[Checked](), 0.0
    for checked in requests:
        request = checked.request
        candidates = len(request.get("candidates") or ()) or 10 * (request.get("k") or DEFAULT_K)
        size = room if checked.new_items else max(1, candidates / 100)
        if block and load + size > room:
            yield block
            block, load = [], 0.0
        block.append(checked)
        load += size
    if block:
        yield block


def _up_to_date(answered: _Answered, context: Context) -> _Answered:
    """Answered again, if one of its items has been withdrawn meanwhile."""
    catalogue = context.snapshot.catalogue
    if catalogue is answered.catalogue or isinstance(answered.answer, InputError):
        return answered
    rows = (catalogue.row(item["item_id"]) for item in answered.answer["recommendations"])
    if all(row is None or catalogue.available[row] for row in rows):
        return answered
    return _answer_chunk([answered.request], context)[0]


def thread_count() -> int:
    return min(os.process_cpu_count() or 1, MOST_THREADS)
