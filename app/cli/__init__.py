"""The command line. Its modules import the rest of the package only when a command runs."""

import sys
from typing import Annotated

import typer

from r3rec.cli import (
    calibrate,
    demo,
    evaluate,
    export,
    indexing,
    inspect,
    prompts,
    recommend,
    serve,
    study,
)
from r3rec.data.errors import R3RecError

MANY_VALUED = frozenset(
    {"--events", "--items", "--history", "--candidates", "--exclude-ids", "--item"}
    | {"--include-categories", "--exclude-categories", "--avoid", "--max-per"}
)

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    inspect.inspect,
    indexing.build,
    recommend.recommend,
    export.export,
    serve.serve,
    indexing.add,
    indexing.remove,
    indexing.restore,
    indexing.forget,
    indexing.refit,
    indexing.info,
    serve.backup,
    evaluate.evaluate,
    evaluate.benchmark,
    study.study,
    calibrate.calibrate,
):
    app.command()(command)
app.add_typer(prompts.app, name="prompts")


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"r3rec {version('r3rec')}")
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """A recommender that says why."""


def spread(arguments: list[str]) -> list[str]:
    """Repeat a flag before each of its values, which is the only form that the parser knows.

    >>> spread(["recommend", "--history", "a", "b", "-k", "3"])
    ['recommend', '--history', 'a', '--history', 'b', '-k', '3']
    """
    many_valued = MANY_VALUED | {"--user"} if arguments[:1] == ["forget"] else MANY_VALUED
    spelt: list[str] = []
    flag = ""
    for argument in arguments:
        if argument.startswith("-") and not argument[1:2].isdigit():
            flag = argument.partition("=")[0]
        elif flag in many_valued and spelt[-1] != flag:
            spelt.append(flag)
        spelt.append(argument)
    return spelt


def main(arguments: list[str] | None = None) -> None:
    try:
        app(spread(sys.argv[1:] if arguments is None else arguments), prog_name="r3rec")
    except R3RecError as error:
        from r3rec.cli.console import plain

        print(f"error: {plain(str(error))}", file=sys.stderr)
        sys.exit(1)
