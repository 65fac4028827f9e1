"""The paper's ablation (Fig. 3) and sweeps (Fig. 4). The judges are refitted for each variant."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict, get_args

from r3rec.data.dataset import Dataset
from r3rec.data.settings import Module, Settings
from r3rec.evals.pages import write_page
from r3rec.evals.plots import bar_plot
from r3rec.evals.scoring import score_trials
from r3rec.evals.significance import Difference, Estimate
from r3rec.evals.summary import compare, measure
from r3rec.evals.tables import FigureTable, difference_cell, estimate_cell
from r3rec.evals.trials import Trial
from r3rec.graph.index import steps
from r3rec.graph.index.graph import run_steps
from r3rec.graph.index.opening import Progress
from r3rec.graph.index.steps import Build, Step
from r3rec.nodes.block import Context
from r3rec.signals.metrics import Ranks
from r3rec.stores.disk.truth import Truth
from r3rec.stores.items.encoder import EncoderIdentity
from r3rec.stores.snapshot import Snapshot

Variants = dict[str, dict[str, Any]]
"""The settings that each variant changes, by its label."""

DEFAULT = "default"
JUDGES = ("all signals", "paper's signals")
SHOWN = ("HR@1", "HR@5", "NDCG@5")
SWEEPS = {
    "intent_count": (1, 2, 3, 4, 5),
    "history_limit": (50, 100, 150, 200),
    "long_days": (180, 270, 365, 450),
    "short_days": (15, 30, 60),
    "bm25_cutoff": (0.25, 0.35, 0.45),
}
STUDIES: dict[str, Variants] = {
    "ablation": {f"without {module}": {"without": (module,)} for module in get_args(Module)},
    **{name: {f"{name}={v}": {name: v} for v in values} for name, values in SWEEPS.items()},
    "keyphrases": {
        f"keyphrases={least} to {most}": {"min_keyphrases": least, "max_keyphrases": most}
        for least, most in ((3, 3), (5, 8), (10, 12))
    },
}


class Outcome(TypedDict):
    metrics: dict[str, Estimate]
    change: dict[str, Difference]
    """Against the default, paired by session."""


Findings = dict[str, dict[str, Outcome]]
"""By variant, then by judge."""


def run_study(
    dataset: Dataset,
    trials: Sequence[Trial],
    variants: Variants,
    settings: Settings,
    progress: Progress = lambda step, done: None,
) -> Findings:
    """The transformer reads none of the settings that are studied, so it is trained once."""
    settings = settings.for_items(dataset.items)
    shared: Build = {"truth": Truth.of(dataset), "settings": settings}
    shared["encoder"] = EncoderIdentity.of(settings.encoder)
    first = steps.keyphrases, steps.histories, steps.transformer
    shared = _after(shared, first, "transformer", progress)
    shared["earlier"] = [shared["catalogue"].table]
    changed = {label: Settings(**settings.model_dump() | own) for label, own in variants.items()}
    distinct = {DEFAULT: settings} | {k: own for k, own in changed.items() if own != settings}
    ranks = {label: _ranks(shared, own, trials, label, progress) for label, own in distinct.items()}
    return {
        label: {
            judge: {
                "metrics": measure(own[judge], trials),
                "change": compare(own[judge], ranks[DEFAULT][judge], trials),
            }
            for judge in JUDGES
        }
        for label, own in ranks.items()
    }


def study_tables(findings: Findings) -> list[FigureTable]:
    def row(label: str, outcome: Outcome) -> list[str]:
        figures = [estimate_cell(outcome["metrics"][metric]) for metric in SHOWN]
        change = outcome["change"]["HR@1"]
        tested = ["", ""] if label == DEFAULT else [difference_cell(change), f"{change['p']:.3f}"]
        return [label, *figures, *tested]

    columns = ["Variant", *SHOWN, "Change in HR@1", "p"]
    return [
        FigureTable(
            f"Judge on {judge}", columns, [row(k, own[judge]) for k, own in findings.items()]
        )
        for judge in JUDGES
    ]


def write_study(findings: Findings, folder: Path, name: str) -> Path:
    plots = [
        bar_plot(
            {k: own[judge]["metrics"]["HR@1"] for k, own in findings.items()}, f"HR@1, {judge}"
        )
        for judge in JUDGES
    ]
    tables = study_tables(findings)
    _, page = write_page(
        folder, name, findings, "study.html.jinja", title=name, tables=tables, plots=plots
    )
    return page


def _ranks(
    shared: Build, settings: Settings, trials: Sequence[Trial], label: str, progress: Progress
) -> dict[str, Ranks]:
    sequence = steps.keyphrases, steps.judge, steps.counts_and_sketches
    build = _after({**shared, "settings": settings}, sequence, label, progress)
    snapshot = Snapshot.of(build["derived"], settings, build["encoder"], build["truth"].rule)
    contexts = Context(snapshot), Context(snapshot.paper_only())
    return {j: score_trials(trials, own).ranks for j, own in zip(JUDGES, contexts, strict=True)}


def _after(start: Build, sequence: Sequence[Step], label: str, progress: Progress) -> Build:
    """The steps share one progress bar, under `label`."""
    table = {step.__name__: step for step in sequence}
    return run_steps(
        table, start, lambda name, done: progress(label, ([*table].index(name) + done) / len(table))
    )
