"""What a failed call means: try again, give up on this call, or tell the user."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

import openai

from r3rec.data.errors import LLMError
from r3rec.data.llm_settings import LLMSettings
from r3rec.prompts.variables import one_line

_UNKNOWN_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|not a valid) model|model \S* ?(not found|does not exist)",
    re.IGNORECASE,
)
_WRONG_KEY = re.compile(r"(invalid|incorrect|valid) api.?key|api.?key.(not valid|invalid)", re.I)


@dataclass(frozen=True)
class Fault:
    cause: str
    """Safe to show: it holds no key."""
    retry: bool = True
    wait: float | None = None
    """Seconds, where something better than the usual back-off is known."""
    bad_reply: bool = False
    """The model answered, and its answer is of no use."""


def diagnose(error: Exception, settings: LLMSettings) -> Fault:
    """Raises LLMError where no call could succeed until the user changes a setting."""
    if isinstance(error, openai.APIStatusError):
        return _diagnose_status(error, settings)
    if isinstance(error, openai.APITimeoutError):
        return Fault(f"the call timed out after {settings.timeout:g} s")
    if isinstance(error, openai.APIConnectionError):
        return Fault(f"the connection to {_host(settings)} failed")
    return Fault("the server's answer is not a chat completion")


def complaint(error: openai.APIStatusError) -> str:
    """The server's own words. They may hold the key."""
    body = error.body if isinstance(error.body, dict) else {}
    words = [body.get("message") or error.body, error.param, error.code]
    return " ".join(str(word) for word in words if word)


def _diagnose_status(error: openai.APIStatusError, settings: LLMSettings) -> Fault:
    status, said, host = error.status_code, complaint(error), _host(settings)
    if status in (401, 403) or (status == 400 and _WRONG_KEY.search(said)):
        raise LLMError(f"{host} refused the API key (HTTP {status}). {_key_advice(settings)}")
    if status in (404, 405) or status < 400 or (status < 429 and _UNKNOWN_MODEL.search(said)):
        raise LLMError(
            f"{host} does not serve the model {settings.model!r} (HTTP {status}). "
            "Check the model's name, and the URL, which usually ends in /v1."
        )
    if error.code == "insufficient_quota":
        return Fault(f"the account's quota is used up (HTTP {status})", retry=False)
    if status == 429:
        return Fault("the server's rate limit was reached (HTTP 429)", wait=_retry_after(error))
    if status >= 500 or status in (408, 409):
        return Fault(f"the server failed (HTTP {status})", wait=_retry_after(error))
    quote = one_line(_without_key(said, settings.key()), 200)
    return Fault(f"the server rejected the call (HTTP {status}: {quote})", retry=False)


def _key_advice(settings: LLMSettings) -> str:
    if settings.api_key:
        return "Check R3REC_LLM_API_KEY, and that it may use this model."
    if settings.uses_openai_account:
        return "Check OPENAI_API_KEY, and that it may use this model."
    return "Set R3REC_LLM_API_KEY: OPENAI_API_KEY is not sent to other servers."


def _without_key(text: str, key: str | None) -> str:
    """Servers echo a key whole, or masked down to its ends."""
    if not key:
        return text
    words = text.replace(key, "[key]").split()
    return " ".join("[key]" if key[:6] in word or key[-4:] in word else word for word in words)


def _retry_after(error: openai.APIStatusError) -> float | None:
    seconds = error.response.headers.get("retry-after", "")
    return float(seconds) if re.fullmatch(r"\d+(\.\d+)?", seconds) else None


def _host(settings: LLMSettings) -> str:
    """Some gateways put a secret in the path."""
    return urlsplit(settings.endpoint).netloc
