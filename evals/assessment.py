"""r3rec, the paper's signals alone and the baselines, on one set of trials."""

from collections.abc import Sequence
from typing import Any, NotRequired, TypedDict

import numpy as np

from r3rec.data.dataset import Dataset
from r3rec.data.result import Recommendation
from r3rec.evals.baselines import baseline_ranks, fit_baselines
from r3rec.evals.building import BuildCost
from r3rec.evals.peer import Peer
from r3rec.evals.scoring import answer_trials, score_trials
from r3rec.evals.summary import HEADLINE, Calibration, ViewSummary, calibration, summarise
from r3rec.evals.trials import Trial, View, trials_by_view
from r3rec.graph.index.opening import Progress
from r3rec.nodes.block import Context
from r3rec.signals.metrics import Ranks
from r3rec.stores.index import Index

PAPER_SIGNALS = "The paper's signals alone"
STEP = "Ranking the held-out trials"
FEW_SESSIONS = 100
EXAMPLE_HISTORY = 8
EXAMPLE_PLACES = {"A hit": (0, 0), "A near miss": (1, 4), "A miss": (5, np.inf)}


class WorkedExample(TypedDict):
    label: str
    history: list[str]
    """The titles of its last items."""
    history_length: int
    target: str
    ranking: list[Recommendation]


class Report(TypedDict):
    title: str
    notes: list[str]
    data: dict[str, int]
    settings: dict[str, Any]
    build: BuildCost
    views: dict[View, ViewSummary]
    calibration: Calibration
    examples: list[WorkedExample]
    published: NotRequired[dict[str, float]]
    """The paper's own figures, quoted and not rerun."""


def assess(
    title: str,
    built: tuple[Index, BuildCost],
    dataset: Dataset,
    trials: Sequence[Trial],
    peers: Sequence[Peer] = (),
    progress: Progress | None = None,
) -> Report:
    """`dataset` is what the index was built from."""
    index, cost = built
    snapshot = index.snapshot()
    full, paper = Context(snapshot), Context(snapshot.paper_only())
    by_view = trials_by_view(trials)
    items = dataset.items["item_id"].to_list()
    baselines = fit_baselines(
        dataset, snapshot.catalogue.take(snapshot.catalogue.rows(items), "text")
    )
    ours, views, report = {}, {}, progress or (lambda step, done: None)
    report(STEP, 0)
    for view, asked in by_view.items():
        ours[view] = score_trials(asked, full, view)
        systems = {
            HEADLINE: ours[view].ranks,
            PAPER_SIGNALS: score_trials(asked, paper, view).ranks,
            **{peer.name: peer.ranks[view] for peer in peers},
            **{name: baseline_ranks(b, items, asked, view) for name, b in baselines.items()},
        }
        views[view] = summarise(systems, asked, view, set(dataset.events["item_id"].unique()))
        report(STEP, len(views) / len(by_view))
    return {
        "title": title,
        "notes": _caveats(by_view["catalogue"]) + [f"{p.name} is {p.tuning}." for p in peers],
        "data": _sizes(dataset, trials),
        "settings": snapshot.settings.model_dump(mode="json"),
        "build": cost,
        "views": views,
        "calibration": calibration(ours["slate"], ours["catalogue"]),
        "examples": _examples(trials, ours["slate"].ranks, full, dataset),
    }


def _sizes(dataset: Dataset, trials: Sequence[Trial]) -> dict[str, int]:
    return {
        "training_events": dataset.events.height,
        "training_users": dataset.events["user_id"].n_unique(),
        "items": dataset.items.height,
        "trials": len(trials),
        "sessions": len({trial.cluster for trial in trials}),
    }


def _caveats(trials: Sequence[Trial]) -> list[str]:
    notes = []
    if (sessions := len({trial.cluster for trial in trials})) < FEW_SESSIONS:
        notes.append(
            f"Few users or sessions could be tested ({sessions}), so these figures are rough: "
            "go by their intervals."
        )
    if repeats := np.mean([trial.target in trial.seen for trial in trials]):
        notes.append(
            f"{repeats:.1%} of the targets repeat an item of their history. The catalogue "
            "ranking leaves seen items out, so there they are a miss for every system."
        )
    return notes


def _examples(
    trials: Sequence[Trial], ranks: Ranks, context: Context, dataset: Dataset
) -> list[WorkedExample]:
    """The first trial with each outcome, so that nobody picks the flattering ones."""
    worst = ranks.above + ranks.tied
    chosen = {
        label: trials[rows[0]]
        for label, (low, high) in EXAMPLE_PLACES.items()
        if len(rows := np.flatnonzero((low <= ranks.above) & (worst <= high)))
    }
    titles = {id: title or id for id, title in dataset.items.select("item_id", "title").rows()}
    rankings = answer_trials(list(chosen.values()), context)
    return [
        {
            "label": label,
            "history": [
                titles[item] + ("" if item in trial.liked else " (not liked)")
                for item in trial.seen[-EXAMPLE_HISTORY:]
            ],
            "history_length": len(trial.history),
            "target": trial.target,
            "ranking": ranking,
        }
        for (label, trial), ranking in zip(chosen.items(), rankings, strict=True)
    ]
