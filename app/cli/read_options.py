"""The options of every command that reads events or items."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

if TYPE_CHECKING:
    from r3rec.data.dataset import Dataset
    from r3rec.data.reading import ReadOptions


def _option(*names: str, help: str, metavar: str | None = None) -> Any:
    panel = "Reading files"
    return typer.Option(
        *names, help=help, metavar=metavar, rich_help_panel=panel, show_default=False
    )


ColumnOption = Annotated[
    list[str] | None,
    _option("--column", metavar="ROLE=NAME", help="A role's column, as in item_id=StockCode."),
]
AttributeOption = Annotated[
    list[str] | None,
    _option("--attribute", metavar="NAME", help="A further column to keep as an item attribute."),
]
PolarityOption = Annotated[
    list[str] | None,
    _option(
        "--polarity",
        metavar="TYPE=SIGN",
        help="What an event type means: like, dislike or neutral.",
    ),
]
DayFirstOption = Annotated[
    bool | None, _option("--day-first/--month-first", help="How to read a date like 01/02/2024.")
]
RatingScaleOption = Annotated[
    tuple[float, float] | None,
    _option("--rating-scale", metavar="LOW HIGH", help="The worst and the best rating."),
]
EncodingOption = Annotated[
    str | None,
    _option(
        "--encoding", metavar="NAME", help="The files' encoding, where their text does not tell it."
    ),
]

_SIGNS = {
    **dict.fromkeys(("like", "positive", "+1", "1", "+"), 1),
    **dict.fromkeys(("dislike", "negative", "-1", "-"), -1),
    **dict.fromkeys(("neutral", "0"), 0),
}


def read_options(
    column: list[str] | None = None,
    polarity: list[str] | None = None,
    day_first: bool | None = None,
    rating_scale: tuple[float, float] | None = None,
    encoding: str | None = None,
    attribute: list[str] | None = None,
) -> ReadOptions:
    from pydantic import ValidationError

    from r3rec.data.errors import InputError
    from r3rec.data.reading.options import ReadOptions, Role

    columns: dict[str, list[str]] = {}
    for pair in column or ():
        role, equals, name = (part.strip() for part in pair.partition("="))
        if not equals or role not in get_args(Role):
            roles = ", ".join(get_args(Role))
            raise InputError(f"--column {pair!r}: write ROLE=NAME, with a role among {roles}")
        columns.setdefault(role, []).append(name)
    signs = {}
    for pair in polarity or ():
        event, _, sign = (part.strip() for part in pair.rpartition("="))
        if not event or sign.lower() not in _SIGNS:
            raise InputError(f"--polarity {pair!r}: write TYPE=like, TYPE=dislike or TYPE=neutral")
        signs[event] = _SIGNS[sign.lower()]
    given = {"day_first": day_first, "rating_scale": rating_scale, "encoding": encoding}
    try:
        return ReadOptions.model_validate(
            {"columns": columns, "attributes": attribute or (), "polarity": signs, **given}
        )
    except ValidationError as error:
        first = error.errors()[0]
        option = str(first["loc"][0]).replace("_", "-").removesuffix("s")
        raise InputError(f"--{option}: {first['msg'].removeprefix('Value error, ')}") from None


def read_aloud(events: list[Path], items: list[Path] | None, options: ReadOptions) -> Dataset:
    """With the notes and warnings that a build would give."""
    from r3rec.cli.console import say
    from r3rec.data.reading import read_dataset

    reading = read_dataset(events, items or None, options)
    for note in reading.notes:
        say(note)
    return reading.dataset
