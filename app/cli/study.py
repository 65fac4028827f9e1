"""The `study` command."""

from pathlib import Path
from typing import Annotated

import typer

from r3rec.cli import llm_options as o
from r3rec.cli import read_options as reading
from r3rec.cli.evaluate import USERS, Name
from r3rec.cli.llm_evals import llm_run
from r3rec.cli.options import (
    EventFiles,
    ItemFiles,
    Out,
    SettingPairs,
    check_writable,
    settings_from,
)
from r3rec.data.errors import InputError

WHICH = (
    "ablation, sweeps (all of the following), intent_count, history_limit, long_days, short_days, "
    "bm25_cutoff or keyphrases."
)


def study(
    which: Annotated[str, typer.Argument(help=WHICH)],
    benchmark: Annotated[Name | None, typer.Option(help="Use its validation trials.")] = None,
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="The benchmark's files.")] = None,
    events: EventFiles = None,
    items: ItemFiles = None,
    users: Annotated[float, USERS] = 1,
    out: Out = Path("reports"),
    changes: SettingPairs = None,
    column: reading.ColumnOption = None,
    polarity: reading.PolarityOption = None,
    day_first: reading.DayFirstOption = None,
    rating_scale: reading.RatingScaleOption = None,
    encoding: reading.EncodingOption = None,
    attribute: reading.AttributeOption = None,
    llm: o.Model = None,
    llm_url: o.Url = None,
    slates: o.Slates = o.DEFAULT_SLATES,
    prompt: o.Prompt = None,
    verdicts_only: o.VerdictsOnly = False,
    cache: o.Cache = None,
    llm_timeout: o.Timeout = None,
    llm_concurrency: o.Concurrency = None,
    reasoning_effort: o.ReasoningEffort = None,
) -> None:
    """Repeat the paper's ablation or its sweeps. They run on a benchmark, or on your log."""
    from r3rec.cli.console import progress_bars
    from r3rec.evals import logs
    from r3rec.evals.evaluation import benchmark_split
    from r3rec.evals.po4isr import load_benchmark
    from r3rec.evals.studies import STUDIES, run_study, study_tables, write_study
    from r3rec.evals.tables import print_table
    from r3rec.evals.time_split import split_by_time

    names = [name for name in STUDIES if name != "ablation"] if which == "sweeps" else [which]
    if names[0] not in STUDIES:
        raise InputError(f"There is no study {which!r}. Choose {WHICH}")
    settings, is_log = settings_from(changes), benchmark in logs.TITLES
    if users != 1 and not is_log:
        raise InputError(f"--users applies to {', '.join(logs.TITLES)} alone.")
    if benchmark and data and not events:
        source = benchmark.value
        if is_log:
            split = logs.load_split(source, data, "validation", users)
        else:
            split = benchmark_split(load_benchmark(source, data), "validation")
    elif events and not benchmark:
        given = column, polarity, day_first, rating_scale, encoding, attribute
        dataset = reading.read_aloud(events, items, reading.read_options(*given))
        split, source = split_by_time(dataset, seed=settings.seed), events[0].stem
    else:
        raise InputError("Give either --benchmark with --data, or --events.")
    check_writable(out)
    asked = llm_run(
        llm,
        slates,
        cache or (o.PUBLIC_CACHE if benchmark else out / o.REPLIES),
        url=llm_url,
        prompt=prompt,
        verdicts_only=verdicts_only,
        timeout=llm_timeout,
        concurrency=llm_concurrency,
        reasoning_effort=reasoning_effort,
    )
    variants = {label: own for name in names for label, own in STUDIES[name].items()}
    with progress_bars() as progress:
        findings = run_study(split, variants, settings, progress, asked)
    for table in study_tables(findings):
        print_table(table)
        if table.note:
            typer.echo(f"{table.note}\n")
    typer.echo(f"Intervals and plots: {write_study(findings, out, f'{source}-{which}')}")
