"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from r3rec import LLMSettings, Recommender, Settings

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
Out = Annotated[Path, typer.Option(metavar="DIR", help="Where the JSON and the HTML report go.")]
Benchmark = StrEnum("Benchmark", {"ml_1m": "ml-1m", "games": "games", "bundle": "bundle"})


def open_index(folder: Path, llm: LLMSettings | None = None) -> Recommender:
    """With progress bars, if it must be upgraded first."""
    from r3rec import Recommender
    from r3rec.cli.console import progress_bars

    with progress_bars() as progress:
        return Recommender.open(folder, llm=llm, progress=progress)


def check_writable(folder: Path) -> None:
    """Before the build, which may take minutes."""
    from r3rec.data.errors import InputError

    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"Cannot write the report in {folder}: {error.strerror}.") from error


def settings_from(pairs: list[str] | None) -> Settings:
    from r3rec.data.settings import Settings

    return Settings().changed(setting_values(pairs))


def setting_values(pairs: list[str] | None) -> dict[str, object]:
    from r3rec.data.errors import InputError
    from r3rec.data.settings import Settings

    values: dict[str, object] = {}
    for pair in pairs or ():
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not equals or name not in Settings.model_fields:
            names = ", ".join(Settings.model_fields)
            raise InputError(f"--set {pair!r}: write NAME=VALUE, with a name among {names}.")
        values[name] = list(filter(None, value.split(","))) if name == "without" else value
    return values
