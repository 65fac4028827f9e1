"""Asks a model questions, with bounded retries and bounded concurrency."""

import asyncio
import random
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from typing import Any

import openai
from langchain_core.messages import AIMessage
from langchain_core.runnables.config import ContextThreadPoolExecutor
from pydantic import TypeAdapter, ValidationError

from r3rec.data.llm_settings import LLMSettings
from r3rec.nodes.llm.client.cache import ReplyCache
from r3rec.nodes.llm.client.completion import Completion, Outcome, Question, T, Token, digest
from r3rec.nodes.llm.client.connection import connect
from r3rec.nodes.llm.client.dialect import Dialect
from r3rec.nodes.llm.client.faults import Fault, complaint, diagnose
from r3rec.nodes.llm.client.throttle import Throttle
from r3rec.prompts.replies import BadReply

BACK_OFF = 0.5
_TOKENS = TypeAdapter(list[Token])


class Chat:
    """Every call runs in one pool of threads, so the bound holds across threads and event loops."""

    def __init__(
        self, settings: LLMSettings, *, logprobs: bool, cache: ReplyCache | None = None
    ) -> None:
        self._settings = settings
        self._cache = cache
        self._model = connect(settings)
        self._dialect = Dialect(logprobs)
        self._throttle = Throttle(settings.concurrency, settings.timeout)
        self._pool = ContextThreadPoolExecutor(settings.concurrency, thread_name_prefix="r3rec-llm")

    def ask(self, questions: Sequence[Question[T]]) -> Iterator[Outcome[T]]:
        """The outcomes in order, each as soon as it is there."""
        with self._submitted(questions) as futures:
            for future in futures:
                yield future.result()

    async def aask(self, questions: Sequence[Question[T]]) -> list[Outcome[T]]:
        with self._submitted(questions) as futures:
            return [await asyncio.wrap_future(future) for future in futures]

    def is_cached(self, question: Question[Any]) -> bool:
        return self._cache is not None and self._cache.get(self._key(question)) is not None

    @contextmanager
    def _submitted(self, questions: Sequence[Question[T]]) -> Iterator[list[Future[Outcome[T]]]]:
        """An error, a cancellation or Ctrl-C stops the calls that are still to be paid for."""
        abandoned = threading.Event()
        futures = [self._pool.submit(self._answer, question, abandoned) for question in questions]
        try:
            yield futures
        finally:
            abandoned.set()
            for future in futures:
                future.cancel()

    def _answer(self, question: Question[T], abandoned: threading.Event) -> Outcome[T]:
        if self._cache and (kept := self._cache.get(self._key(question))):
            return _outcome_of(kept, question)
        outcome: Outcome[T] = Outcome()
        started = time.perf_counter()
        for attempt in range(self._settings.retries + 1):
            reply = self._check(self._send(question, abandoned), question, outcome)
            outcome.latency_ms = round(1000 * (time.perf_counter() - started), 1)
            if isinstance(reply, Completion):
                return self._accept(reply, question, outcome)
            outcome.failure, outcome.bad_reply = reply.cause, reply.bad_reply
            wait = BACK_OFF * 2**attempt * random.uniform(0.5, 1)
            if reply.wait is not None:
                wait = reply.wait
            hopeless = not reply.retry or (reply.wait or 0) > self._settings.timeout
            if hopeless or attempt == self._settings.retries or abandoned.wait(wait):
                break
        return outcome

    def _check(
        self, message: AIMessage | Exception, question: Question[T], spent: Outcome[T]
    ) -> Completion | Fault:
        if isinstance(message, Exception):
            return diagnose(message, self._settings)
        if message.usage_metadata:
            spent.input_tokens += message.usage_metadata["input_tokens"]
            spent.output_tokens += message.usage_metadata["output_tokens"]
        completion = Completion(text=_encodable(message.text), tokens=_tokens(message))
        try:
            question.read(completion)
        except BadReply as problem:
            return Fault(self._explain(problem, message), wait=0, bad_reply=True)
        return completion

    def _send(self, question: Question[T], abandoned: threading.Event) -> AIMessage | Exception:
        """Errors are returned, so that no traceback chains a server's words, and a key in them."""
        first = dialect = self._dialect
        while True:
            # In `extra_body` the parameters reach the server as they are, and a cut reply returns.
            body = dialect.parameters(question.schema, self._settings.max_tokens)
            try:
                with self._throttle.turn():
                    if abandoned.is_set():
                        return CancelledError()
                    message = self._model.invoke(question.messages, extra_body=body)
            except openai.APIStatusError as error:
                refused = error.status_code in (400, 403, 422, 500, 501)
                if not (refused and (simpler := dialect.without(complaint(error)))):
                    return error
                dialect = simpler
            except Exception as error:  # A malformed body fails inside the client in many ways.
                return error
            else:
                if dialect != first:
                    self._dialect = dialect
                return message

    def _accept(self, reply: Completion, question: Question[T], spent: Outcome[T]) -> Outcome[T]:
        reply.input_tokens, reply.output_tokens = spent.input_tokens, spent.output_tokens
        reply.latency_ms = spent.latency_ms
        if self._cache:
            reply = self._cache.keep(self._key(question), reply)
        return _outcome_of(reply, question)

    def _explain(self, problem: BadReply, message: AIMessage) -> str:
        finish = message.response_metadata.get("finish_reason")
        if message.additional_kwargs.get("refusal") or finish == "content_filter":
            return "the model refused to answer"
        if finish == "length":
            return f"the reply was truncated (R3REC_LLM_MAX_TOKENS is {self._settings.max_tokens})"
        return f"the reply {problem}"

    def _key(self, question: Question[Any]) -> str:
        settings = self._settings
        return digest(
            settings.model,
            settings.endpoint,
            settings.max_tokens,
            question.messages,
            question.schema,
        )


def _outcome_of(reply: Completion, question: Question[T]) -> Outcome[T]:
    return Outcome(
        question.read(reply),
        input_tokens=reply.input_tokens,
        output_tokens=reply.output_tokens,
        latency_ms=reply.latency_ms,
    )


def _tokens(message: AIMessage) -> list[Token]:
    logprobs = message.response_metadata.get("logprobs")
    with suppress(ValidationError):
        return _TOKENS.validate_python(isinstance(logprobs, dict) and logprobs.get("content"))
    return []


def _encodable(text: str) -> str:
    """A reply that is cut inside an emoji ends in half a character."""
    return text.encode(errors="replace").decode()
