"""Tells how many calls an eval will make before the first one, then shows how far it is."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from r3rec.data.case import Case
    from r3rec.nodes.llm.judge import LLMJudge


def announce_calls(judges: Sequence[LLMJudge], cases: Sequence[Case]) -> None:
    distinct = {judge.prompt.hash: judge for judge in judges}.values()
    calls = sum(judge.calls_needed(cases) for judge in distinct)
    cached = len(distinct) * len(cases) - calls
    model = judges[0].settings.model
    typer.echo(
        f"{calls} calls to {model}, plus any retries; {cached} replies are cached.", err=True
    )


@contextmanager
def slates_progress(total: int) -> Iterator[Callable[[], None]]:
    from rich.progress import Progress

    from r3rec.cli.console import errors

    with Progress(console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task("Judging", total=total)
        yield lambda: bar.advance(task)
