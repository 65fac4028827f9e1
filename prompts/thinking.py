"""Tells a model's answer from the thinking, drafts included, that some servers leave before it."""

import json
import re

_NAME = r"(?:\w+:)?(?:think|thinking|thought|reasoning)"
_OPENING = re.compile(rf"\s*(?:[<\[◁]{_NAME}[>\]▷]|<\|channel\|?>|<\|begin_of_thought\|>)", re.I)
_CLOSING = re.compile(
    rf"""
    "why"\s*:\s*"(?:[^"\\\n]|\\.)*  # a mark within a rationale closes nothing
    | (?P<mark> [<\[◁]/{_NAME}[>\]▷] | <channel\|> | <\|channel\|>final | <\|end_of_thought\|> )
    """,
    re.IGNORECASE | re.VERBOSE,
)


def answer_field(text: str, name: str) -> int:
    """Where that JSON field's value begins in the answer, or else the end of the text.

    The last one counts, because a server may strip the marks around the thinking.
    """
    fields = re.compile(rf'"{name}"\s*:\s*').finditer(text, _thinking_end(text))
    return max((field.end() for field in fields), default=len(text))


def may_be_thinking(text: str) -> bool:
    """Whether a truncated reply may have been cut before its answer began."""
    if end := _thinking_end(text):
        return end == len(text)
    bare = text.strip().removeprefix("```json").strip("`").strip()
    try:
        return json.JSONDecoder().raw_decode(bare)[1] < len(bare)
    except ValueError, RecursionError:
        return not bare.startswith("{")


def _thinking_end(text: str) -> int:
    """A chat template may put the opening mark in the prompt, so a closing one suffices."""
    ends = (found.end() for found in _CLOSING.finditer(text) if found["mark"])
    return max(ends, default=len(text) if _OPENING.match(text) else 0)
