"""The options that name an LLM, shared by every command that can use one."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, overload

import typer

if TYPE_CHECKING:
    from r3rec.data.llm_settings import LLMSettings


def _option(name: str, metavar: str | None, text: str, **limits: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel="LLM", **limits)


Model = Annotated[
    str | None, _option("--llm", "MODEL", "The model to ask. Without it, nothing is sent anywhere.")
]
Url = Annotated[
    str | None,
    _option(
        "--llm-url",
        "URL",
        "An OpenAI-compatible server, such as http://localhost:11434/v1. "
        "Its key is read from R3REC_LLM_API_KEY.",
    ),
]
Prompt = Annotated[
    str | None,
    _option(
        "--prompt", "PROMPT", "A name from `r3rec prompts list`, or a file. Default: judge/v3."
    ),
]
Timeout = Annotated[
    float | None, _option("--llm-timeout", "SECONDS", "For one attempt. Default: 60.")
]
Concurrency = Annotated[
    int | None, _option("--llm-concurrency", "N", "The most calls at once. Default: 8.")
]
ReasoningEffort = Annotated[
    str | None,
    _option(
        "--reasoning-effort",
        "LEVEL",
        "How much the model thinks: none, low, high... Default: the least that it accepts.",
    ),
]
InputPrice = Annotated[
    float | None, _option("--input-price", "PRICE", "Of a million input tokens, to report cost.")
]
OutputPrice = Annotated[
    float | None, _option("--output-price", "PRICE", "Of a million output tokens.")
]
Pure = Annotated[bool, _option("--pure-llm", None, "Rank by the LLM alone, as the paper does.")]
VerdictsOnly = Annotated[
    bool, _option("--verdicts-only", None, "Ask for no rationales, which is cheaper and quicker.")
]

RequiredModel = Annotated[
    str, typer.Option("--llm", metavar="MODEL", envvar="R3REC_LLM_MODEL", help="The model to ask.")
]
Slates = Annotated[int, _option("--slates", "N", "The most slates to ask about.", min=1)]
Cache = Annotated[Path | None, _option("--cache", "FILE", "Keeps replies, so a rerun is free.")]
DEFAULT_SLATES = 200
REPLIES = "replies.sqlite"
PUBLIC_CACHE = Path(".cache/r3rec", REPLIES)
"""For replies about cases that are no user's."""


@overload
def llm_settings(model: str, **options: str | float | None) -> LLMSettings: ...
@overload
def llm_settings(model: None, **options: str | float | None) -> None: ...
def llm_settings(model: str | None, **options: str | float | None) -> LLMSettings | None:
    """The options go by LLMSettings' field names. Those left unset keep their defaults."""
    from r3rec.data.errors import InputError

    given = {name: v for name, v in options.items() if v is not None and v is not False}
    if model is None:
        if given:
            raise InputError("The LLM options have no effect without a model: add --llm MODEL.")
        return None

    from r3rec.data.llm_settings import LLMSettings

    return LLMSettings(model=model, **given)
