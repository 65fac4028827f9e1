"""Servers and models refuse different parameters. A dialect is what one of them accepts."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

from r3rec.data.llm_settings import ReasoningEffort
from r3rec.prompts.replies import Schema

TOP_LOGPROBS = 5
"""The most that every server allows."""
LEAST_EFFORTS: tuple[ReasoningEffort, ...] = ("none", "minimal", "low", "default")

# Ollama and Gemini complain about `reasoning_effort` under their own name for it.
NAMES_EFFORT = re.compile(r"reasoning|think", re.IGNORECASE)
_UNKNOWN_PARAMETER = re.compile(r"(unrecognized|unknown|unsupported) (request )?(arg|param|name)")


@dataclass(frozen=True)
class Dialect:
    logprobs: bool
    efforts: tuple[ReasoningEffort, ...]
    """The reasoning effort to ask for, then those to try if it is refused."""
    top_logprobs: bool = True
    temperature: bool = True
    seed: bool = True
    limit: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    format: Literal["json_schema", "json_object", "text"] = "json_schema"
    proven: bool = False
    """The server has answered a call in this dialect."""

    @property
    def thinks(self) -> bool:
        return self.efforts[0] not in ("none", "default")

    def parameters(self, schema: Schema, max_tokens: int) -> dict[str, Any]:
        body: dict[str, Any] = {self.limit: max_tokens}
        if self.logprobs:
            body["logprobs"] = True
        if self.logprobs and self.top_logprobs:
            body["top_logprobs"] = TOP_LOGPROBS
        if self.temperature:
            body["temperature"] = 0
        if self.seed:
            body["seed"] = 0
        if self.efforts[0] != "default":
            body["reasoning_effort"] = self.efforts[0]
        if self.format != "text":
            body["response_format"] = {"type": self.format}
        if self.format == "json_schema":
            body["response_format"][self.format] = {"name": "r", "strict": True, "schema": schema}
        return body

    def without(self, complaint: str) -> Dialect | None:
        """The next dialect to try after a server's complaint. No step is ever undone."""
        said = complaint.lower().replace("log probabilities", "logprobs")
        no_logprobs = self.logprobs and "logprob" in said
        if self.limit == "max_tokens" and "max_completion_tokens" in said:
            return replace(self, limit="max_completion_tokens")
        if no_logprobs and self.top_logprobs and "top_logprobs" in said:
            return replace(self, top_logprobs=False)
        if no_logprobs:
            return replace(self, logprobs=False)
        if self.temperature and "temperature" in said:
            return replace(self, temperature=False)
        if self.seed and "seed" in said:
            return replace(self, seed=False)
        if self.format != "text" and ("response_format" in said or "json_schema" in said):
            return replace(self, format="json_object" if self.format == "json_schema" else "text")
        return self._with_next_effort(said) if len(self.efforts) > 1 else None

    def _with_next_effort(self, said: str) -> Dialect | None:
        named = NAMES_EFFORT.search(said)
        if named and not _UNKNOWN_PARAMETER.search(said):
            return replace(self, efforts=self.efforts[1:])
        # A first complaint that names nothing may be about this parameter, the least widely known.
        return replace(self, efforts=("default",)) if named or not self.proven else None
