"""The options that fill a request."""

from enum import StrEnum
from typing import Annotated, Any

import typer


def _values(metavar: str, text: str) -> Any:
    return typer.Option(metavar=f"{metavar}...", help=text)


Detail = StrEnum("Detail", ["full", "brief"])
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
    return {
        name: value
        for name, value in given.items()
        if value not in (None, ()) and value is not False
    }
