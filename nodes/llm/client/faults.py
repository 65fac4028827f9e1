"""What a failed call means: try again, give up on this call, or tell the user."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

import openai

from r3rec.data.errors import LLMError
from r3rec.data.llm_settings import AZURE_ADVICE, LLMSettings
from r3rec.nodes.llm.client.dialect import NAMES_EFFORT
from r3rec.nodes.llm.client.server_error import ServerError, read_error
from r3rec.prompts.variables import one_line

_UNKNOWN_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|not a valid) model|model \S* ?(not found|does not exist)",
    re.IGNORECASE,
)
_WRONG_KEY = re.compile(r"(invalid|incorrect|valid) api.?key|api.?key.(not valid|invalid)", re.I)
_NAMES_PARAMETER = re.compile(
    r"logprob|log probabilities|temperature|seed|max_completion|response_format|json_schema"
    r"|reasoning_effort",
    re.IGNORECASE,
)
_ACCOUNT = re.compile(r"\b(org[-_]|proj_)\w+")
_OUT_OF_TOKENS = "output limit was reached"
"""OpenAI's 400 for a reply that was cut while the model was thinking."""


@dataclass(frozen=True)
class Fault:
    cause: str
    """Safe to show: it holds no key."""
    retry: bool = True
    wait: float | None = None
    """Seconds, where something better than the usual back-off is known."""
    bad_reply: bool = False
    """The model answered, and its answer is of no use."""
    truncated: bool = False
    moderated: bool = False


def truncation(limit: int) -> Fault:
    cause = (
        f"the reply was truncated at {limit} tokens "
        "(see R3REC_LLM_MAX_TOKENS and R3REC_LLM_REASONING_EFFORT)"
    )
    return Fault(cause, wait=0, bad_reply=True, truncated=True)


def diagnose(error: Exception, settings: LLMSettings, limit: int) -> Fault:
    """Raises LLMError where no call could succeed until the user changes a setting."""
    if isinstance(error, openai.APIStatusError):
        return _diagnose_status(read_error(error), settings, limit)
    if isinstance(error, openai.APITimeoutError):
        return Fault(f"the call timed out after {settings.timeout:g} s")
    if isinstance(error, openai.APIConnectionError):
        return Fault(f"the connection to {_host(settings)} failed")
    return Fault("the server's answer is not a chat completion")


def parameter_complaint(error: Exception, settings: LLMSettings) -> str | None:
    """The server's words, where other parameters might satisfy it."""
    if not isinstance(error, openai.APIStatusError):
        return None
    refusal = read_error(error)
    if refusal.moderated or _OUT_OF_TOKENS in refusal.message:
        return None
    said = _without_model(refusal.message, settings)
    misfiled = refusal.status in (403, 500, 501) and _NAMES_PARAMETER.search(said)
    return said if refusal.status in (400, 422) or misfiled else None


def _diagnose_status(error: ServerError, settings: LLMSettings, limit: int) -> Fault:
    detail = _detail(error, settings)
    if error.moderated:
        return Fault(f"moderation blocked the call {detail}", retry=False, moderated=True)
    if _OUT_OF_TOKENS in error.message:
        return truncation(limit)
    if mistake := _wrong_setting(error, settings, detail):
        raise LLMError(f"{_host(settings)} {mistake}")
    if error.status == 402 or "insufficient_quota" in error.message:
        return Fault(f"the account's quota is used up {detail}", retry=False)
    if error.status == 429:
        return Fault(f"the server's rate limit was reached {detail}", wait=error.retry_after)
    if error.status >= 500 or error.status in (408, 409):
        return Fault(f"the server failed {detail}", wait=error.retry_after)
    return Fault(f"the server rejected the call {detail}", retry=False)


def _detail(error: ServerError, settings: LLMSettings) -> str:
    quote = one_line(_without_secrets(error.message, settings), 200)
    if error.status == 429 or error.status >= 500:
        # These come in runs and reports count them by their text, so ids and figures stay out.
        relayed = error.upstream or error.inside_success
        quote = re.sub(r"\S*\d\S*", "…", quote) if relayed else ""
    return f"({error.label}: {quote})" if quote else f"({error.label})"


def _wrong_setting(error: ServerError, settings: LLMSettings, detail: str) -> str | None:
    status, said, effort = error.status, error.message, settings.reasoning_effort
    sets_effort = effort not in (None, "default")
    if sets_effort and status in (400, 422) and NAMES_EFFORT.search(_without_model(said, settings)):
        return f"refused the reasoning effort {effort!r} {detail}. Change it, or unset it."
    if error.upstream:
        return None
    if status in (401, 403) or (status == 400 and _WRONG_KEY.search(said)):
        return f"refused the API key {detail}. {_key_advice(settings)}"
    if status in (404, 405) or status < 400 or (status < 429 and _UNKNOWN_MODEL.search(said)):
        return (
            f"does not serve the model {settings.model!r} {detail}. "
            f"Check the model's name, and the URL, which usually ends in /v1; {AZURE_ADVICE}."
        )
    return None


def _key_advice(settings: LLMSettings) -> str:
    if settings.api_key:
        return "Check R3REC_LLM_API_KEY, and that it may use this model."
    if settings.uses_openai_account:
        return "Check OPENAI_API_KEY, and that it may use this model."
    return "Set R3REC_LLM_API_KEY: OPENAI_API_KEY is not sent to other servers."


def _without_model(text: str, settings: LLMSettings) -> str:
    """A name such as qwen3-thinking or seed-oss would pass for a parameter."""
    return re.sub(rf"(?<!\w){re.escape(settings.model)}(?!\w)", "", text)


def _without_secrets(text: str, settings: LLMSettings) -> str:
    """Servers echo the account, the URL's path, and a key whole or masked down to its ends."""
    text = _ACCOUNT.sub("[account]", text)
    if path := urlsplit(settings.endpoint).path.removesuffix("/v1"):
        text = text.replace(path, "/[path]")
    if not (key := settings.key()):
        return text
    words = text.replace(key, "[key]").split()
    return " ".join("[key]" if key[:6] in word or key[-4:] in word else word for word in words)


def _host(settings: LLMSettings) -> str:
    """Some gateways put a secret in the path."""
    return urlsplit(settings.endpoint).netloc
