"""The `study` command."""

from pathlib import Path
from typing import Annotated

import typer

from r3rec.cli.options import (
    Benchmark,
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
    benchmark: Annotated[Benchmark | None, typer.Option(help="Use its validation slates.")] = None,
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="The benchmark's files.")] = None,
    events: EventFiles = None,
    items: ItemFiles = None,
    out: Out = Path("reports"),
    changes: SettingPairs = None,
) -> None:
    """Repeat the paper's ablation or its sweeps. They run on a benchmark, or on your log."""
    from r3rec.cli.console import progress_bars
    from r3rec.data.reading import read_dataset
    from r3rec.evals.po4isr import load_benchmark
    from r3rec.evals.studies import STUDIES, run_study, study_tables, write_study
    from r3rec.evals.tables import print_table
    from r3rec.evals.time_split import split_by_time

    names = [name for name in STUDIES if name != "ablation"] if which == "sweeps" else [which]
    if names[0] not in STUDIES:
        raise InputError(f"There is no study {which!r}. Choose {WHICH}")
    if benchmark and data and not events:
        loaded = load_benchmark(benchmark.value, data)
        dataset, trials, source = loaded.dataset, loaded.validation, benchmark.value
    elif events and not benchmark:
        split = split_by_time(read_dataset(events, items or None).dataset)
        dataset, trials, source = split.dataset, split.trials, events[0].stem
    else:
        raise InputError("Give either --benchmark with --data, or --events.")
    check_writable(out)
    variants = {label: own for name in names for label, own in STUDIES[name].items()}
    with progress_bars() as progress:
        findings = run_study(dataset, trials, variants, settings_from(changes), progress)
    for table in study_tables(findings):
        print_table(table)
    typer.echo(f"Intervals and plots: {write_study(findings, out, f'{source}-{which}')}")
