"""The `serve` and `backup` commands."""

import os
import re
from pathlib import Path
from typing import Annotated

import typer

from r3rec.cli import llm_options as llm_
from r3rec.cli.options import IndexFolder
from r3rec.data.errors import InputError

UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


def serve(
    index: Annotated[
        Path | None,
        typer.Option("--index", metavar="DIR", envvar="R3REC_INDEX", help="The index's folder."),
    ] = None,
    sample: Annotated[
        bool, typer.Option("--sample", help="Serve the synthetic shop, from ./sample.index.")
    ] = False,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but loopback needs R3REC_API_KEY.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N")] = 8000,
    workers: Annotated[
        int, typer.Option(min=1, max=256, metavar="N", help="Processes that answer; one a core.")
    ] = 1,
    refit_every: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Such as 30m, 6h or 1d, if anything has changed."),
    ] = None,
    max_queue: Annotated[
        int, typer.Option(min=1, metavar="N", help="Requests that may wait in one worker.")
    ] = 256,
    llm: llm_.Model = None,
    llm_url: llm_.Url = None,
    prompt: llm_.Prompt = None,
    llm_deadline: Annotated[
        float,
        typer.Option(min=0.01, max=600, metavar="SECONDS", help="Then the local judge answers."),
    ] = 10,
    llm_concurrency: llm_.Concurrency = None,
    reasoning_effort: llm_.ReasoningEffort = None,
    input_price: llm_.InputPrice = None,
    output_price: llm_.OutputPrice = None,
    pure_llm: llm_.Pure = False,
    verdicts_only: llm_.VerdictsOnly = False,
) -> None:
    """Answer over HTTP, with a page to explore at /. Keys: R3REC_API_KEY and R3REC_READ_KEY."""
    from r3rec.cli.console import progress_bars
    from r3rec.graph.index.opening import upgraded_index
    from r3rec.sample_index import FOLDER, open_sample
    from r3rec.server import supervisor
    from r3rec.server.settings import Keys, ServerSettings

    if sample and index and str(index) != os.environ.get("R3REC_INDEX"):
        raise InputError("Give --index or --sample, not both.")
    if not (folder := FOLDER if sample else index):
        raise InputError("Name an index with --index DIR, or try --sample.")
    judge = llm_.llm_settings(
        llm,
        url=llm_url,
        prompt=prompt,
        # A call that outlived its request would only keep the next one waiting.
        timeout=llm_deadline + 1 if llm else None,
        concurrency=llm_concurrency,
        reasoning_effort=reasoning_effort,
        input_price=input_price,
        output_price=output_price,
        pure=pure_llm,
        verdicts_only=verdicts_only,
    )
    settings = ServerSettings(
        folder.expanduser().absolute(),
        host,
        port,
        workers,
        Keys.from_environment(),
        seconds(refit_every) if refit_every is not None else None,
        max_queue,
        judge,
        llm_deadline,
    )
    with progress_bars() as progress:
        if sample:
            open_sample(folder, progress).close()
        upgraded_index(folder, progress=progress)
    supervisor.serve(settings)


def seconds(time: str) -> float:
    """
    >>> seconds("1.5h")
    5400.0
    """
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhd]?)", time.strip().lower())
    if not match or not float(match[1]):
        raise InputError(f"--refit-every {time!r}: write a time such as 30m, 6h or 1d.")
    return float(match[1]) * UNITS[match[2] or "s"]


def backup(
    index: IndexFolder, out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")]
) -> None:
    """Copy an index that is in use. The copy is as the index was at one moment."""
    from r3rec.cli.console import say
    from r3rec.graph.index.opening import upgraded_index
    from r3rec.stores.disk.backup import back_up

    back_up(upgraded_index(index).folder, out.expanduser().absolute())
    say(f"Copied {index} to {out}.")
