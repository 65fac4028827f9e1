"""Reads a model's message: its text and log-probabilities, or why it is of no use."""

from contextlib import suppress
from typing import Any

from langchain_core.messages import AIMessage
from pydantic import TypeAdapter, ValidationError

from r3rec.nodes.llm.client.completion import Completion, Question, Token
from r3rec.nodes.llm.client.faults import Fault, truncation
from r3rec.prompts.replies import BadReply
from r3rec.prompts.thinking import may_be_thinking

_TOKENS = TypeAdapter(list[Token])


def read_message(message: AIMessage, question: Question[Any], limit: int) -> Completion | Fault:
    # A reply that is cut inside an emoji ends in half a character.
    text = message.text.encode(errors="replace").decode()
    completion = Completion(text=text, tokens=_tokens(message))
    finish = message.response_metadata.get("finish_reason")
    if finish == "length" and may_be_thinking(text):
        return truncation(limit)
    try:
        question.read(completion)
    except BadReply as problem:
        if finish == "length":
            return truncation(limit)
        refused = message.additional_kwargs.get("refusal") or finish == "content_filter"
        cause = "the model refused to answer" if refused else f"the reply {problem}"
        return Fault(cause, wait=0, bad_reply=True)
    return completion


def billed_tokens(message: AIMessage) -> tuple[int, int]:
    """Input and output. Thinking is billed as output, but may be counted in the total alone."""
    if not (usage := message.usage_metadata):
        return 0, 0
    rest = usage["total_tokens"] - usage["input_tokens"]
    return usage["input_tokens"], max(usage["output_tokens"], rest)


def _tokens(message: AIMessage) -> list[Token]:
    logprobs = message.response_metadata.get("logprobs")
    with suppress(ValidationError):
        return _TOKENS.validate_python(isinstance(logprobs, dict) and logprobs.get("content"))
    return []
