"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from r3rec.data.settings import Settings

IndexFolder = Annotated[
    Path, typer.Option("--index", metavar="DIR", envvar="R3REC_INDEX", help="The index's folder.")
]
EventFiles = Annotated[
    list[Path] | None,
    typer.Option("--events", metavar="FILE...", help="Who did what to which item."),
]
ItemFiles = Annotated[
    list[Path] | None, typer.Option("--items", metavar="FILE...", help="The catalogue.")
]
SettingPairs = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A setting, such as history_limit=50."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")]


def settings_from(pairs: list[str] | None) -> "Settings":
    from pydantic import ValidationError

    from r3rec.data.errors import InputError, invalid
    from r3rec.data.settings import Settings

    values: dict[str, object] = {}
    for pair in pairs or ():
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not equals or name not in Settings.model_fields:
            names = ", ".join(Settings.model_fields)
            raise InputError(f"--set {pair!r}: write NAME=VALUE, with a name among {names}.")
        values[name] = value.split(",") if name == "without" else value
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise invalid("setting", error) from None
