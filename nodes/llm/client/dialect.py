"""Servers and models refuse different parameters. A dialect is what one of them accepts."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from r3rec.prompts.replies import Schema

TOP_LOGPROBS = 5
"""The most that every server allows."""


@dataclass(frozen=True)
class Dialect:
    logprobs: bool
    top_logprobs: bool = True
    temperature: bool = True
    seed: bool = True
    limit: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    format: Literal["json_schema", "json_object", "text"] = "json_schema"
    reasoning: Literal["default", "off", "fixed"] = "default"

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
        if self.reasoning == "off":
            body["reasoning_effort"] = "none"
        if self.format != "text":
            body["response_format"] = {"type": self.format}
        if self.format == "json_schema":
            body["response_format"][self.format] = {"name": "r", "strict": True, "schema": schema}
        return body

    def without(self, complaint: str) -> "Dialect | None":
        """The next dialect to try, if the complaint names a parameter. No step is ever undone."""
        said = complaint.lower().replace("log probabilities", "logprobs")
        no_logprobs = self.logprobs and "logprob" in said
        no_temperature = self.temperature and "temperature" in said
        if self.limit == "max_tokens" and "max_completion_tokens" in said:
            return replace(self, limit="max_completion_tokens")
        if (no_logprobs or no_temperature) and self.reasoning == "default":
            # Reasoning models accept both only with their reasoning turned off.
            return replace(self, reasoning="off")
        if self.reasoning == "off" and (no_logprobs or no_temperature or "reasoning" in said):
            return replace(self, reasoning="fixed")
        if no_logprobs and self.top_logprobs and "top_logprobs" in said:
            return replace(self, top_logprobs=False)
        if no_logprobs:
            return replace(self, logprobs=False)
        if no_temperature:
            return replace(self, temperature=False)
        if self.seed and "seed" in said:
            return replace(self, seed=False)
        if self.format != "text" and ("response_format" in said or "json_schema" in said):
            return replace(self, format="json_object" if self.format == "json_schema" else "text")
        return None
