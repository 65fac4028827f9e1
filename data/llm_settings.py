"""Which model judges, where it runs, and which key that server may see."""

import os
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from r3rec.data.errors import InputError, LLMError, invalid

OPENAI_URL = "https://api.openai.com/v1"
Price = Annotated[float, Field(ge=0)]
ReasoningEffort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max", "default"]
AZURE_ADVICE = "on Azure, end the URL in /openai/v1 and give the deployment's name as the model"


class LLMSettings(BaseSettings):
    """Each field that is not given is read from `R3REC_LLM_<FIELD>` in the environment."""

    model_config = SettingsConfigDict(
        env_prefix="R3REC_LLM_",
        env_ignore_empty=True,
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        str_strip_whitespace=True,
        hide_input_in_errors=True,
    )

    model: str = Field(min_length=1)
    url: str | None = None
    """An OpenAI-compatible base URL. Without one: `OPENAI_BASE_URL`, or else OpenAI itself."""
    prompt: str = "judge/v3"
    """A released prompt, or the path of a template."""
    tags_prompt: str = "tags/v1"
    api_key: SecretStr | None = Field(default=None, exclude=True)
    timeout: float = Field(default=60, gt=0, le=86_400)
    """Seconds for one attempt."""
    retries: int = Field(default=2, ge=0, le=10)
    concurrency: int = Field(default=8, ge=1, le=256)
    reasoning_effort: ReasoningEffort | None = None
    """Without one, the least that the model accepts. "default" leaves it to the server."""
    max_tokens: int | None = Field(default=None, ge=1)
    """For one reply, thinking included. Without one, the limit grows as the model needs."""
    input_price: Price | None = None
    """For a million tokens, in any currency."""
    output_price: Price | None = None
    pure: bool = False
    """Rank by the LLM's score alone, as the paper does."""
    verdicts_only: bool = False
    """Ask for no rationales, which shortens the reply. Every item keeps the local one."""

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise invalid("LLM setting", error) from None

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        return None if url is None else _base_url(url)

    @field_validator("prompt", "tags_prompt", mode="before")
    @classmethod
    def _accept_paths(cls, prompt: object) -> object:
        return os.fspath(prompt) if isinstance(prompt, os.PathLike) else prompt

    @model_validator(mode="after")
    def _check_prices(self) -> Self:
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("give both the input price and the output price, or neither")
        return self

    @property
    def endpoint(self) -> str:
        return self.url or _base_url(_openai_url())

    @property
    def uses_openai_account(self) -> bool:
        """Whether this is the server that the `OPENAI_*` variables were set for."""
        return self.endpoint == _trimmed(_openai_url())

    def key(self) -> str | None:
        """The key for this server. `OPENAI_API_KEY` is never handed to another one."""
        key = self.api_key.get_secret_value() if self.api_key else ""
        if not key and self.uses_openai_account:
            key = os.environ.get("OPENAI_API_KEY", "")
        key = key.strip()
        if not key and self.endpoint == OPENAI_URL:
            raise LLMError(
                f"There is no server for the model {self.model!r}: give its URL with --llm-url, "
                "or set OPENAI_API_KEY to use OpenAI."
            )
        if not (key.isascii() and key.isprintable()):
            raise LLMError("The API key holds a line break or a character that no key has.")
        return key or None

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        if self.input_price is None or self.output_price is None:
            return None
        return (input_tokens * self.input_price + output_tokens * self.output_price) / 1e6


def _openai_url() -> str:
    return os.environ.get("OPENAI_BASE_URL", "").strip() or OPENAI_URL


def _base_url(url: str) -> str:
    """The messages never quote the URL, which may be refused because it holds a key."""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or " " in url or not url.isprintable():
        raise InputError("the server's URL must look like http://localhost:11434/v1")
    if "api-version=" in parts.query:
        raise InputError(f"the server's URL takes no api-version; {AZURE_ADVICE}")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(
            "the server's URL may hold no password or query; put the key in R3REC_LLM_API_KEY"
        )
    return _trimmed(url)


def _trimmed(url: str) -> str:
    return url.rstrip("/").removesuffix("/chat/completions")
