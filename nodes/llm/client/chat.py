"""Asks a model questions, with bounded retries and bounded concurrency."""

import asyncio
import random
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage
from langchain_core.runnables.config import ContextThreadPoolExecutor

from r3rec.data.llm_settings import LLMSettings
from r3rec.nodes.llm.client.cache import ReplyCache
from r3rec.nodes.llm.client.completion import Completion, Outcome, Question, digest
from r3rec.nodes.llm.client.connection import connect
from r3rec.nodes.llm.client.dialect import LEAST_EFFORTS, Dialect
from r3rec.nodes.llm.client.faults import Fault, diagnose, parameter_complaint
from r3rec.nodes.llm.client.message import billed_tokens, read_message
from r3rec.nodes.llm.client.throttle import Throttle
from r3rec.nodes.llm.client.token_limit import TokenLimit

BACK_OFF = 0.5


class Chat:
    """Every call runs in one pool of threads, so the bound holds across threads and event loops."""

    def __init__(
        self, settings: LLMSettings, *, logprobs: bool, cache: ReplyCache | None = None
    ) -> None:
        self._settings = settings
        self._cache = cache
        self._model = connect(settings)
        effort = settings.reasoning_effort
        self._dialect = Dialect(logprobs, efforts=(effort,) if effort else LEAST_EFFORTS)
        self._limit = TokenLimit(settings.max_tokens)
        self._throttle = Throttle(settings.concurrency, settings.timeout)
        self._pool = ContextThreadPoolExecutor(settings.concurrency, thread_name_prefix="r3rec-llm")

    def ask[T](self, questions: Sequence[Question[T]]) -> Iterator[Outcome[T]]:
        """The outcomes in order, each as soon as it is there."""
        with self._submitted(questions) as futures:
            for future in futures:
                yield future.result()

    async def aask[T](self, questions: Sequence[Question[T]]) -> list[Outcome[T]]:
        with self._submitted(questions) as futures:
            return [await asyncio.wrap_future(future) for future in futures]

    def is_cached(self, question: Question[Any]) -> bool:
        return self._cache is not None and self._cache.get(self._key(question)) is not None

    @contextmanager
    def _submitted[T](self, questions: Sequence[Question[T]]) -> Iterator[list[Future[Outcome[T]]]]:
        """An error, a cancellation or Ctrl-C stops the calls that are still to be paid for."""
        abandoned = threading.Event()
        futures = [self._pool.submit(self._answer, question, abandoned) for question in questions]
        try:
            yield futures
        finally:
            abandoned.set()
            for future in futures:
                future.cancel()

    def _answer[T](self, question: Question[T], abandoned: threading.Event) -> Outcome[T]:
        if self._cache and (kept := self._cache.get(self._key(question))):
            return _outcome_of(Completion.model_validate_json(kept), question)
        outcome: Outcome[T] = Outcome()
        started, raised_limit = time.perf_counter(), 0
        for attempt in range(self._settings.retries + 1):
            message, limit = self._send(question, raised_limit, abandoned)
            outcome.latency_ms = round(1000 * (time.perf_counter() - started), 1)
            reply = self._check(message, question, limit, outcome)
            if isinstance(reply, Completion):
                self._limit.remember(raised_limit)
                return self._accept(reply, question, outcome)
            outcome.failure = reply.cause
            outcome.bad_reply, outcome.moderated = reply.bad_reply, reply.moderated
            if reply.truncated:
                if not (higher := self._limit.above(limit)):
                    break
                raised_limit = higher
            wait = BACK_OFF * 2**attempt * random.uniform(0.5, 1)
            if reply.wait is not None:
                wait = reply.wait
            hopeless = not reply.retry or (reply.wait or 0) > self._settings.timeout
            if hopeless or attempt == self._settings.retries or abandoned.wait(wait):
                break
        return outcome

    def _send[T](
        self, question: Question[T], raised_limit: int, abandoned: threading.Event
    ) -> tuple[AIMessage | Exception, int]:
        """The server's answer to the first dialect that it accepts, and the token limit sent.

        Errors are returned, so that no traceback chains a server's words, and a key in them.
        """
        first = dialect = self._dialect
        while True:
            limit = self._limit.at_least(raised_limit, dialect.thinks)
            # In `extra_body` the parameters reach the server as they are, and a cut reply returns.
            body = dialect.parameters(question.schema, limit)
            try:
                with self._throttle.turn():
                    if abandoned.is_set():
                        return CancelledError(), limit
                    message = self._model.invoke(question.messages, extra_body=body)
            except Exception as error:  # A malformed body fails inside the client in many ways.
                complaint = parameter_complaint(error, self._settings)
                if complaint is None or not (simpler := dialect.without(complaint)):
                    return error, limit
                dialect = simpler
            else:
                if dialect != first or not first.proven:
                    self._dialect = replace(dialect, proven=True)
                return message, limit

    def _check[T](
        self, message: AIMessage | Exception, question: Question[T], limit: int, spent: Outcome[T]
    ) -> Completion | Fault:
        if isinstance(message, Exception):
            return diagnose(message, self._settings, limit)
        input_tokens, output_tokens = billed_tokens(message)
        spent.input_tokens += input_tokens
        spent.output_tokens += output_tokens
        return read_message(message, question, limit)

    def _accept[T](self, reply: Completion, question: Question[T], spent: Outcome[T]) -> Outcome[T]:
        reply.input_tokens, reply.output_tokens = spent.input_tokens, spent.output_tokens
        reply.latency_ms = spent.latency_ms
        if self._cache:
            kept = self._cache.keep(self._key(question), reply.model_dump_json())
            reply = Completion.model_validate_json(kept)
        return _outcome_of(reply, question)

    def _key(self, question: Question[Any]) -> str:
        settings = self._settings
        return digest(
            settings.model,
            settings.endpoint,
            settings.reasoning_effort,
            settings.max_tokens,
            question.messages,
            question.schema,
        )


def _outcome_of[T](reply: Completion, question: Question[T]) -> Outcome[T]:
    return Outcome(
        question.read(reply),
        input_tokens=reply.input_tokens,
        output_tokens=reply.output_tokens,
        latency_ms=reply.latency_ms,
    )
