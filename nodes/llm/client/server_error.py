"""A server's error in one form, wherever in the response the server put it."""

import json
import re
from dataclasses import dataclass
from typing import Any

import httpx2
import openai

from r3rec.nodes.llm.client.retry_after import retry_after

_MODERATION = re.compile(
    r"moderation|flagged|guardrail|request blocked|content.?(filter|policy|management)", re.I
)


@dataclass(frozen=True)
class ServerError:
    status: int
    """The HTTP status or, for an error inside a success, its code (500 if it has none)."""
    inside_success: bool
    message: str
    """The server's own words. They may hold the key."""
    upstream: bool
    """A gateway passes it on from a provider, so it says nothing of our key or URL."""
    moderated: bool
    retry_after: float | None

    @property
    def label(self) -> str:
        return (
            f"error {self.status} inside HTTP 200" if self.inside_success else f"HTTP {self.status}"
        )


def read_error(error: openai.APIStatusError) -> ServerError:
    body = _unwrap(error.body)
    metadata = _as_dict(body.get("metadata"))
    # The metadata is never quoted whole: `flagged_input` holds part of the prompt.
    words = [*_words(body), *_words(_unwrap(metadata.get("raw"))), metadata.get("reasons")]
    message = " ".join(str(word) for word in words if word)
    status = error.status_code
    if error.response.is_success:
        code = re.fullmatch(r"[45]\d\d", str(body.get("code")))
        status = int(code[0]) if code else 500
    flagged = "flagged_input" in metadata or bool(_MODERATION.search(message))
    return ServerError(
        status,
        error.response.is_success,
        message,
        upstream=bool(metadata.get("raw") or metadata.get("provider_name")),
        moderated=flagged and status in (400, 403, 422),
        retry_after=retry_after(error.response.headers, body.get("details")),
    )


def raise_error_in_success(response: httpx2.Response) -> None:
    """A gateway that has already sent its 200 reports a failure in the body, or in the choice."""
    if response.is_success and b'"error"' in response.read():
        body = _as_dict(response.text)
        if error := body.get("error") or _as_dict(body.get("choices")).get("error"):
            raise openai.APIStatusError("The reply holds an error.", response=response, body=error)


def _words(body: dict[str, Any]) -> list[object]:
    code = body.get("code")
    if said := body.get("message"):
        return [said, body.get("param"), None if str(code).isdigit() else code]
    return [{name: value for name, value in body.items() if value and name != "metadata"}]


def _unwrap(body: object) -> dict[str, Any]:
    """The error itself, from an object, JSON text or plain text. A page of HTML says nothing."""
    if found := _as_dict(body):
        return _unwrap(found["error"]) if found.get("error") else found
    return {"message": body} if body and not str(body).startswith("<") else {}


def _as_dict(value: object) -> dict[str, Any]:
    """Gemini wraps its error in a list, and OpenRouter passes a provider's on as JSON text."""
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except ValueError, RecursionError:
            return {}
    if isinstance(value, list) and value:
        value = value[0]
    return value if isinstance(value, dict) else {}
