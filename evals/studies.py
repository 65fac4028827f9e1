"""The paper's ablation (Fig. 3) and sweeps (Fig. 4). The judges are refitted for each variant."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, NotRequired, TypedDict, get_args

from r3rec.data.settings import Module, Settings
from r3rec.evals.answer import QUESTIONS
from r3rec.evals.held_out import Split
from r3rec.evals.llm_slates import LLMRun, LLMSummary, draw_trials, llm_table, summarise_llm
from r3rec.evals.pages import write_page
from r3rec.evals.plots import bar_plot
from r3rec.evals.scoring import freeze, score_trials
from r3rec.evals.significance import Difference, Estimate
from r3rec.evals.summary import compare, measure
from r3rec.evals.tables import FigureTable, difference_cell, estimate_cell
from r3rec.evals.top_lists import HIT_RATE, NDCG, compare_lists, list_hits, measure_lists
from r3rec.evals.trials import Question
from r3rec.graph.index import steps
from r3rec.graph.index.graph import run_steps
from r3rec.graph.index.progress import Progress
from r3rec.graph.index.steps import Build, Step
from r3rec.nodes.block import Context
from r3rec.signals.metrics import ListHits, Ranks
from r3rec.stores.disk.truth import Truth
from r3rec.stores.items.encoder import EncoderIdentity
from r3rec.stores.snapshot import Snapshot

Variants = dict[str, dict[str, Any]]
"""The settings that each variant changes, by its label."""

DEFAULT = "default"
JUDGES = ("all signals", "paper's signals")
LLM = "LLM"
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


class Figures(TypedDict):
    metrics: dict[str, Estimate]
    change: dict[str, Difference]
    """Against the default, paired by session."""


class Outcome(Figures):
    """Its own figures are on the slates."""

    questions: dict[Question, Figures]
    llm: NotRequired[LLMSummary]


Findings = dict[str, dict[str, Outcome]]
"""By variant, then by judge."""


class _Answers(NamedTuple):
    slates: Ranks
    lists: dict[Question, ListHits]


def run_study(
    split: Split,
    variants: Variants,
    settings: Settings,
    progress: Progress = lambda step, done: None,
    llm: LLMRun | None = None,
) -> Findings:
    """The transformer reads none of the settings that are studied, so it is trained once."""
    settings = settings.for_items(split.dataset.items)
    shared: Build = {"truth": Truth.of(split.dataset), "settings": settings}
    shared["encoder"] = EncoderIdentity.of(settings.encoder)
    first = steps.keyphrases, steps.histories, steps.transformer
    shared = _after(shared, first, "transformer", progress)
    shared["earlier"] = [shared["catalogue"].table]
    changed = {label: Settings(**settings.model_dump() | own) for label, own in variants.items()}
    distinct = {DEFAULT: settings} | {k: own for k, own in changed.items() if own != settings}
    drawn = draw_trials(split.trials, llm.slates if llm else 0, settings.seed)
    answers, frozen = {}, {}
    for label, own in distinct.items():
        snapshot = _snapshot(shared, own, label, progress)
        judges = zip(JUDGES, (snapshot, snapshot.paper_only()), strict=True)
        answers[label] = {name: _answers(split, Context(judge)) for name, judge in judges}
        frozen[label] = freeze(drawn, Context(snapshot))
    findings = {
        label: {name: _outcome(split, own[name], answers[DEFAULT][name]) for name in JUDGES}
        for label, own in answers.items()
    }
    if llm:
        llm.announce([slate["case"] for slates in frozen.values() for slate in slates])
        asked = {k: summarise_llm(llm.judge, own, drawn, progress) for k, own in frozen.items()}
        for label, (summary, ranks) in asked.items():
            findings[label][LLM] = {
                "metrics": measure(ranks, drawn),
                "change": compare(ranks, asked[DEFAULT][1], drawn),
                "questions": {},
                "llm": summary,
            }
    return findings


def study_tables(findings: Findings) -> list[FigureTable]:
    tables = []
    for judge, default in findings[DEFAULT].items():
        outcomes = {label: own[judge] for label, own in findings.items()}
        for question in default["questions"]:
            figures = {label: own["questions"][question] for label, own in outcomes.items()}
            title = f"{QUESTIONS[question]}: judge on {judge}"
            tables.append(_table(title, figures, (NDCG, HIT_RATE)))
        title = "Slates: the LLM alone" if judge == LLM else f"Slates: judge on {judge}"
        tables.append(_table(title, outcomes, SHOWN))
    if LLM in findings[DEFAULT]:
        for label, own in findings.items():
            table = llm_table(own[LLM]["llm"])
            tables.append(replace(table, title=f"{label}: {table.title}"))
    return tables


def write_study(findings: Findings, folder: Path, name: str) -> Path:
    plots = [
        bar_plot(
            {k: own[judge]["metrics"]["HR@1"] for k, own in findings.items()}, f"HR@1, {judge}"
        )
        for judge in findings[DEFAULT]
    ]
    tables = study_tables(findings)
    _, page = write_page(
        folder, name, findings, "study.html.jinja", title=name, tables=tables, plots=plots
    )
    return page


def _table(title: str, variants: Mapping[str, Figures], shown: Sequence[str]) -> FigureTable:
    rows = []
    for label, figures in variants.items():
        change = figures["change"][shown[0]]
        tested = ["", ""] if label == DEFAULT else [difference_cell(change), f"{change['p']:.3f}"]
        rows.append([label, *(estimate_cell(figures["metrics"][name]) for name in shown), *tested])
    return FigureTable(title, ["Variant", *shown, f"Change in {shown[0]}", "p"], rows)


def _snapshot(shared: Build, settings: Settings, label: str, progress: Progress) -> Snapshot:
    sequence = steps.keyphrases, steps.judge, steps.counts_and_sketches
    build = _after({**shared, "settings": settings}, sequence, label, progress)
    return Snapshot.of(build["derived"], settings, build["encoder"], build["truth"].rule)


def _answers(split: Split, context: Context) -> _Answers:
    lists = {
        question: list_hits(score_trials(trials, context, "catalogue").lists, trials)
        for question, trials in split.questions.items()
    }
    return _Answers(score_trials(split.trials, context).ranks, lists)


def _outcome(split: Split, own: _Answers, default: _Answers) -> Outcome:
    return {
        "metrics": measure(own.slates, split.trials),
        "change": compare(own.slates, default.slates, split.trials),
        "questions": {
            question: {
                "metrics": measure_lists(own.lists[question], trials),
                "change": compare_lists(own.lists[question], default.lists[question], trials),
            }
            for question, trials in split.questions.items()
        },
    }


def _after(start: Build, sequence: Sequence[Step], label: str, progress: Progress) -> Build:
    """The steps share one progress bar, under `label`."""
    table = {step.__name__: step for step in sequence}
    return run_steps(
        table, start, lambda name, done: progress(label, ([*table].index(name) + done) / len(table))
    )
