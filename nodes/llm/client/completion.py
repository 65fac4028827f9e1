"""A question for a model, and what came of asking it."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from r3rec.prompts.loader import Messages
from r3rec.prompts.replies import Schema


class Token(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    token: str
    logprob: float
    top_logprobs: list[Token] | None = None


class Completion(BaseModel):
    text: str
    tokens: list[Token] = []
    """Empty where the server gave no log-probabilities."""
    input_tokens: int = 0
    output_tokens: int = 0
    latency_ms: float = 0.0


@dataclass(frozen=True)
class Question[T]:
    messages: Messages
    schema: Schema
    read: Callable[[Completion], T]
    """Raises BadReply."""


@dataclass
class Outcome[T]:
    """The answer, or why there is none. Tokens and latency count every attempt."""

    answer: T | None = None
    failure: str = ""
    bad_reply: bool = False
    moderated: bool = False
    input_tokens: int = 0
    output_tokens: int = 0
    latency_ms: float = 0.0


def digest(*parts: object) -> str:
    """A cache key that gives away neither the text nor the endpoint."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
