"""The options that fill a request."""

import json
from enum import StrEnum
from typing import Annotated, Any

import typer

from r3rec.data.errors import InputError


def _values(metavar: str, text: str) -> Any:
    return typer.Option(metavar=f"{metavar}...", help=text)


Detail = StrEnum("Detail", ["full", "brief"])
Shelf = StrEnum("Shelf", ["for_you", "similar", "together", "again", "trending"])
ShelfOption = Annotated[Shelf | None, typer.Option(help="Default: for_you.")]
Query = Annotated[str | None, typer.Option(metavar="TEXT", help="What is wanted now, in words.")]
Avoid = Annotated[list[str] | None, _values("TEXT", "Less of these words, categories or ids.")]
Where = Annotated[
    str | None,
    typer.Option(metavar="JSON", help="""A filter, such as '{"price": {"$lt": 10}}'."""),
]
Boost = Annotated[
    list[str] | None,
    typer.Option(metavar="JSON", help="""Such as '{"where": {"brand": "Ace"}, "by": 2}'."""),
]
MaxPer = Annotated[list[str] | None, _values("NAME=N", "At most N of one brand, category, ….")]
Variety = Annotated[
    float | None, typer.Option(metavar="0..1", help="How far near-duplicates are kept apart.")
]
Now = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="The request's moment. Default: the newest event."),
]
History = Annotated[list[str] | None, _values("ID", "Items just seen, oldest first.")]
Candidates = Annotated[list[str] | None, _values("ID", "Rank these alone.")]
K = Annotated[int | None, typer.Option("-k", metavar="N", help="How many. Default: 10.")]
IncludeCategories = Annotated[list[str] | None, _values("NAME", "Only these.")]
ExcludeCategories = Annotated[list[str] | None, _values("NAME", "None of these.")]
ExcludeIds = Annotated[list[str] | None, _values("ID", "None of these.")]
AllowRepeats = Annotated[
    bool, typer.Option("--allow-repeats", help="Also offer what the user has seen.")
]
DetailOption = Annotated[Detail | None, typer.Option(help="brief leaves the evidence out of JSON.")]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Answer on a Ray cluster.")]


def request_from(options: dict[str, Any]) -> Any:
    """Of a command's options, those that are a request's keys and were given."""
    from r3rec.data.request import Request

    given = {name: options.get(name) for name in Request.__annotations__}
    request = {
        name: value
        for name, value in given.items()
        if value not in (None, ()) and value is not False
    }
    if "where" in request:
        request["where"] = _from_json("--where", request["where"])
    if "boost" in request:
        parsed = (_from_json("--boost", text) for text in request["boost"])
        request["boost"] = [b for own in parsed for b in (own if isinstance(own, list) else [own])]
    if "max_per" in request:
        request["max_per"] = {k: n for text in request["max_per"] for k, n in _caps(text).items()}
    return request


def _caps(text: str) -> Any:
    if text.lstrip().startswith("{"):
        return _from_json("--max-per", text)
    name, equals, limit = text.rpartition("=")
    if not equals:
        raise InputError(f"--max-per {text[:60]!r}: write NAME=N, as in brand=2.")
    return {name.strip(): limit.strip()}


def _from_json(flag: str, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{flag} takes JSON, in single quotes for the shell: {error}.") from None
