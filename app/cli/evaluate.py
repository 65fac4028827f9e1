"""`r3rec evaluate` and `r3rec benchmark`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from r3rec.cli import read_options as reading
from r3rec.cli.options import Benchmark, ItemFiles, Out, SettingPairs, check_writable, settings_from

if TYPE_CHECKING:
    from r3rec.evals.assessment import Report

Split = StrEnum("Split", ["validation", "test"])


def _floor(k: int) -> Any:
    text = f"Exit with status 1 if HR@{k} on the slates is below this."
    return typer.Option(min=0, max=1, metavar="X", help=text, rich_help_panel="Gates")


def evaluate(
    events: Annotated[list[Path], typer.Option(metavar="FILE...", help="The event log.")],
    items: ItemFiles = None,
    test_share: Annotated[float, typer.Option(help="The share of events to hold out.")] = 0.2,
    max_trials: Annotated[int, typer.Option(help="The most held-out events to predict.")] = 2000,
    out: Out = Path("reports"),
    changes: SettingPairs = None,
    column: reading.ColumnOption = None,
    polarity: reading.PolarityOption = None,
    day_first: reading.DayFirstOption = None,
    rating_scale: reading.RatingScaleOption = None,
    encoding: reading.EncodingOption = None,
) -> None:
    """Measure r3rec on your own log. It trains on the earlier part, and predicts the rest."""
    from r3rec.cli.console import progress_bars, say
    from r3rec.data.reading import read_dataset
    from r3rec.evals import evaluation

    settings = settings_from(changes)
    options = reading.read_options(column, polarity, day_first, rating_scale, encoding)
    read = read_dataset(events, items or None, options)
    for note in read.notes:
        say(note)
    check_writable(out)
    with progress_bars() as progress:
        report = evaluation.evaluate(read.dataset, settings, test_share, max_trials, progress)
    _publish(report, out, "evaluation")


def benchmark(
    name: Annotated[Benchmark, typer.Argument(help="One of the paper's data sets.")],
    data: Annotated[Path, typer.Option(metavar="DIR", help="Holds po4isr/ and ml-1m/.")],
    split: Annotated[Split, typer.Option(help="Choose settings on validation only.")] = Split.test,
    index: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the index here, or use it again.")
    ] = None,
    peer: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Add the results of scripts/peer.py.")
    ] = None,
    out: Out = Path("reports"),
    changes: SettingPairs = None,
    min_hr1: Annotated[float, _floor(1)] = 0,
    min_hr5: Annotated[float, _floor(5)] = 0,
    min_hr10: Annotated[float, _floor(10)] = 0,
) -> None:
    """Measure r3rec on the paper's benchmark, beside baselines."""
    from r3rec.cli.console import progress_bars
    from r3rec.evals.evaluation import run_benchmark
    from r3rec.evals.po4isr import load_benchmark

    settings = settings_from(changes)
    loaded = load_benchmark(name.value, data)
    check_writable(out)
    with progress_bars() as progress:
        report = run_benchmark(loaded, split.value, settings, index, peer, progress)
    _publish(report, out, f"{name.value}-{split.value}")
    _gate(report, {"HR@1": min_hr1, "HR@5": min_hr5, "HR@10": min_hr10})


def _publish(report: "Report", folder: Path, name: str) -> None:
    from r3rec.evals.report import print_report, write_report

    data, page = write_report(report, folder, name)
    print_report(report)
    typer.echo(f"Intervals, tests, plots and examples: {page}\nEvery trial's ranks: {data}")


def _gate(report: "Report", floors: dict[str, float]) -> None:
    from r3rec.data.errors import R3RecError
    from r3rec.evals.summary import HEADLINE

    reached = report["views"]["slate"]["metrics"][HEADLINE]
    missed = [
        f"{metric} is {reached[metric]['mean']:.4f}, below {floor}"
        for metric, floor in floors.items()
        if not reached[metric]["mean"] >= floor
    ]
    if missed:
        raise R3RecError(f"The quality gate failed: {'; '.join(missed)}.")
