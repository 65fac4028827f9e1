"""The schemas that constrain a model's replies, and the readers of those replies."""

import json
import re
from dataclasses import dataclass
from typing import Any, cast, get_args

from pydantic import BaseModel, TypeAdapter, ValidationError

from r3rec.data.result import Verdict
from r3rec.prompts.thinking import answer_field
from r3rec.prompts.variables import PHRASE_LENGTH, one_line

Schema = dict[str, Any]

VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
REASONS = 3
CITATIONS = 3
EVIDENCE_KEYS = ("H1", "H2", "H3", "H4", "H5", "Q", "I", "R", "O", "B")
"""A small model that is free to write anything cites the words in place of their key."""
REASON_LENGTH = 300
REASON_WORDS = 3
TAGS = 5

_VERDICTS_OBJECT = re.compile(r"\{[^{}]*\}")
_PAIR = re.compile(r'"([^"]*)"\s*:\s*"([^"]*)"')
_FLAT_OBJECT = re.compile(r'\{(?:[^{}"]|"(?:[^"\\]|\\.)*+")*+\}')
_TAGS_OBJECT = TypeAdapter(dict[int, list[str]])


class BadReply(Exception):
    """The message completes "the reply ...", and never quotes it."""


class Rationale(BaseModel):
    item: int
    why: str
    cites: list[str] | None = None
    """Keys of the evidence, or None where the prompt shows none."""


@dataclass(frozen=True)
class PlacedVerdict:
    verdict: Verdict
    offset: int
    """Of its first letter in the reply."""


def judge_schema(count: int, rationales: bool = True, citations: bool = False) -> Schema:
    """Verdicts come first, so that a rationale can neither sway nor displace them."""
    fields = {"verdicts": _keyed(count, "v")}
    if rationales:
        key = {"type": "integer", "minimum": 1, "maximum": count}
        cited = {"type": "string", "enum": list(EVIDENCE_KEYS)}
        cites = {"type": "array", "items": cited, "maxItems": CITATIONS}
        reason = {"item": key, **({"cites": cites} if citations else {}), "why": {"type": "string"}}
        fields["reasons"] = {"type": "array", "items": _object(reason), "maxItems": REASONS}
    words = [verdict.lower() for verdict in VERDICTS]
    return _object(fields) | {"$defs": {"v": {"type": "string", "enum": words}}}


def tags_schema(count: int) -> Schema:
    tags = {"type": "array", "items": {"type": "string"}, "maxItems": TAGS}
    return _object({"tags": _keyed(count, "t")}) | {"$defs": {"t": tags}}


def read_verdicts(text: str, count: int) -> list[PlacedVerdict]:
    """Exactly one verdict for each of the keys 1 to count, whatever comes after them."""
    found = _VERDICTS_OBJECT.match(text, answer_field(text, "verdicts"))
    if not found:
        raise BadReply("is not the JSON that was asked for")
    placed: dict[str, PlacedVerdict] = {}
    for pair in _PAIR.finditer(text, *found.span()):
        verdict = pair[2].capitalize().removesuffix(" match")
        if verdict not in VERDICTS:
            raise BadReply("is invalid: it holds an unknown verdict")
        if pair[1] in placed or pair[1] not in _keys(count):
            raise BadReply("is invalid: it holds an unknown or repeated key")
        placed[pair[1]] = PlacedVerdict(cast(Verdict, verdict), pair.start(2))
    if len(placed) < count:
        raise BadReply(f"is incomplete: it judges {len(placed)} of {count} candidates")
    return [placed[key] for key in _keys(count)]


def read_reasons(text: str, count: int, citations: bool = False) -> dict[int, Rationale]:
    """The usable rationales, by position from 0. The others are passed over."""
    reasons: dict[int, Rationale] = {}
    for entry in _FLAT_OBJECT.findall(text, answer_field(text, "reasons")):
        try:
            reason = Rationale.model_validate_json(entry)
        except ValidationError:
            continue
        why = one_line(reason.why, REASON_LENGTH)
        if 1 <= reason.item <= count and _is_sentence(why):
            keys = [key.strip(" :").upper() for key in reason.cites or ()] if citations else None
            reasons.setdefault(reason.item - 1, Rationale(item=reason.item, why=why, cites=keys))
    return reasons


def read_tags(text: str, count: int) -> list[list[str]]:
    try:
        body, _ = json.JSONDecoder().raw_decode(text, answer_field(text, "tags"))
        tags = _TAGS_OBJECT.validate_python(body)
    except ValueError, RecursionError:
        raise BadReply("is not the JSON that was asked for") from None
    if tags.keys() != set(range(1, count + 1)):
        raise BadReply(f"is incomplete: it does not tag exactly the {count} items")
    return [_clean_tags(tags[key]) for key in sorted(tags)]


def _clean_tags(tags: list[str]) -> list[str]:
    lines = (one_line(tag, PHRASE_LENGTH).lower() for tag in tags)
    whole = (tag for tag in lines if any(map(str.isalpha, tag)) and not tag.endswith("…"))
    return list(dict.fromkeys(whole))[:TAGS]


def _is_sentence(text: str) -> bool:
    """Not empty, a bare verdict or a ramble that had to be cut. Some scripts have no spaces."""
    words = len(text.split()) if text.isascii() else len(text) // 2
    return words >= REASON_WORDS and not text.endswith("…")


def _keys(count: int) -> list[str]:
    return [str(key) for key in range(1, count + 1)]


def _keyed(count: int, definition: str) -> Schema:
    return _object({key: {"$ref": f"#/$defs/{definition}"} for key in _keys(count)})


def _object(properties: Schema) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
