"""`r3rec evaluate` and `r3rec benchmark`."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from r3rec.cli import llm_options as o
from r3rec.cli import read_options as reading
from r3rec.cli.llm_evals import llm_run
from r3rec.cli.options import ItemFiles, Out, SettingPairs, check_writable, settings_from

if TYPE_CHECKING:
    from r3rec.evals.assessment import Report

Split = StrEnum("Split", ["validation", "test"])
Cut = StrEnum("Cut", ["time", "last"])
Name = StrEnum("Name", ["retail", "beauty", "ml-1m-full", "ml-1m", "games", "bundle"])
USERS = typer.Option(
    metavar="SHARE", help="Keep only this share of a log's users, for a quick run."
)
LEAD = typer.Option(
    min=0,
    metavar="X",
    help="Exit with status 1 if the first question's NDCG@10 is below X times a baseline's.",
    rich_help_panel="Gates",
)


def _floor(k: int) -> Any:
    text = f"Exit with status 1 if HR@{k} on the slates is below this."
    return typer.Option(min=0, max=1, metavar="X", help=text, rich_help_panel="Gates")


def evaluate(
    events: Annotated[list[Path], typer.Option(metavar="FILE...", help="The event log.")],
    items: ItemFiles = None,
    split: Annotated[
        Cut, typer.Option(help="Cut at one time, or hold out each user's last item.")
    ] = Cut.time,
    test_share: Annotated[float, typer.Option(help="The share of events to hold out.")] = 0.2,
    max_trials: Annotated[int, typer.Option(help="The most trials for each question.")] = 2000,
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
    """Measure r3rec on your own log. It trains on the earlier part, and predicts the rest."""
    from r3rec.cli.console import progress_bars
    from r3rec.evals import evaluation

    settings = settings_from(changes)
    options = reading.read_options(column, polarity, day_first, rating_scale, encoding, attribute)
    dataset = reading.read_aloud(events, items, options)
    check_writable(out)
    asked = llm_run(
        llm,
        slates,
        cache or out / o.REPLIES,
        url=llm_url,
        prompt=prompt,
        verdicts_only=verdicts_only,
        timeout=llm_timeout,
        concurrency=llm_concurrency,
        reasoning_effort=reasoning_effort,
    )
    with progress_bars() as progress:
        report = evaluation.evaluate(
            dataset, settings, test_share, max_trials, progress, split.value, asked
        )
    _publish(report, out, "evaluation")


def benchmark(
    name: Annotated[
        Name, typer.Argument(help="A public log, or one of the paper's three sets of slates.")
    ],
    data: Annotated[Path, typer.Option(metavar="DIR", help="Holds the publishers' files.")],
    split: Annotated[Split, typer.Option(help="Choose settings on validation only.")] = Split.test,
    index: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the index here, or use it again.")
    ] = None,
    peer: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Add the results of scripts/peer.py.")
    ] = None,
    users: Annotated[float, USERS] = 1,
    out: Out = Path("reports"),
    changes: SettingPairs = None,
    min_lead: Annotated[float, LEAD] = 0,
    min_hr1: Annotated[float, _floor(1)] = 0,
    min_hr5: Annotated[float, _floor(5)] = 0,
    min_hr10: Annotated[float, _floor(10)] = 0,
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
    """Measure r3rec on a public benchmark, beside baselines."""
    from r3rec.cli.console import progress_bars
    from r3rec.data.errors import InputError
    from r3rec.evals import logs
    from r3rec.evals.evaluation import run_benchmark, run_split
    from r3rec.evals.po4isr import load_benchmark

    settings, is_log = settings_from(changes), name.value in logs.TITLES
    if peer if is_log else users != 1:
        raise InputError(f"{'--peer' if is_log else '--users'} does not apply to {name.value}.")
    if is_log:
        held_out = logs.load_split(name.value, data, split.value, users)
        run = partial(run_split, f"{logs.TITLES[name.value]}, {split.value}", held_out)
    else:
        run = partial(run_benchmark, load_benchmark(name.value, data), split.value, peer=peer)
    check_writable(out)
    asked = llm_run(
        llm,
        slates,
        cache or o.PUBLIC_CACHE,
        url=llm_url,
        prompt=prompt,
        verdicts_only=verdicts_only,
        timeout=llm_timeout,
        concurrency=llm_concurrency,
        reasoning_effort=reasoning_effort,
    )
    with progress_bars() as progress:
        report = run(settings=settings, index=index, progress=progress, llm=asked)
    _publish(report, out, f"{name.value}-{split.value}")
    _gate(report, {"HR@1": min_hr1, "HR@5": min_hr5, "HR@10": min_hr10}, min_lead)


def _publish(report: Report, folder: Path, name: str) -> None:
    from r3rec.evals.report import print_report, write_report

    data, page = write_report(report, folder, name)
    print_report(report)
    typer.echo(f"Intervals, tests, plots and examples: {page}\nEvery trial's ranks: {data}")


def _gate(report: Report, floors: dict[str, float], min_lead: float) -> None:
    from r3rec.data.errors import R3RecError
    from r3rec.evals.top_lists import HEADLINE, NDCG

    reached = report["views"]["slate"]["metrics"][HEADLINE]
    missed = [
        f"{metric} is {reached[metric]['mean']:.4f}, below {floor}"
        for metric, floor in floors.items()
        if not reached[metric]["mean"] >= floor
    ]
    first = next(iter(report["questions"].values()))
    best = first["best_baseline"]
    ours, theirs = (first["metrics"][system][NDCG]["mean"] for system in (HEADLINE, best))
    if not ours >= min_lead * theirs:
        missed.append(f"{NDCG} is {ours:.4f}, below {min_lead} times the {theirs:.4f} of {best}")
    if missed:
        raise R3RecError(f"The quality gate failed: {'; '.join(missed)}.")
