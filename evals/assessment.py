"""r3rec, the paper's signals alone and the baselines, on one set of trials."""

from collections.abc import Sequence
from typing import Any, NotRequired, TypedDict

import numpy as np

from r3rec.data.dataset import Dataset
from r3rec.data.result import Recommendation
from r3rec.evals.answer import answer
from r3rec.evals.baseline_runs import BaselineRuns
from r3rec.evals.baselines import Baselines
from r3rec.evals.building import BuildCost
from r3rec.evals.held_out import Split
from r3rec.evals.llm_slates import LLMRun, LLMSummary, draw_trials, summarise_llm
from r3rec.evals.new_items import NewItems, summarise_new_items, with_new_items
from r3rec.evals.peer import Peer
from r3rec.evals.scoring import answer_trials, freeze, score_trials
from r3rec.evals.summary import Calibration, ViewSummary, calibration, summarise
from r3rec.evals.top_lists import HEADLINE, QuestionSummary, summarise_question
from r3rec.evals.trials import Question, Trial, View, trials_by_view
from r3rec.graph.index.progress import Progress
from r3rec.nodes.block import Context
from r3rec.signals.metrics import Ranks
from r3rec.stores.index import Index

PAPER_SIGNALS = "The paper's signals alone"
STEP = "Ranking the held-out trials"
FEW_SESSIONS = 100
NEW_ITEM_QUESTIONS = ("next_visit_new", "cart", "this_visit", "next_item")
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
    answer: list[str]
    """In plain words."""
    notes: list[str]
    data: dict[str, int]
    settings: dict[str, Any]
    build: BuildCost
    questions: dict[Question, QuestionSummary]
    new_items: dict[Question, NewItems]
    views: dict[View, ViewSummary]
    calibration: Calibration
    examples: list[WorkedExample]
    llm: LLMSummary | None
    published: NotRequired[dict[str, float]]
    """The paper's own figures, quoted and not rerun."""


def assess(
    title: str,
    built: tuple[Index, BuildCost],
    split: Split,
    peers: Sequence[Peer] = (),
    progress: Progress | None = None,
    llm: LLMRun | None = None,
) -> Report:
    """The index was built from `split.at_cut`.

    The questions are asked before the new items are added, as having them would be foresight.
    """
    index, cost = built
    at_cut, report = Context(index.snapshot()), progress or (lambda step, done: None)
    by_view, steps = trials_by_view(split.trials), len(split.questions) + 3
    with with_new_items(index, split) as grown:
        context = Context(grown.snapshot())
        catalogue = context.snapshot.catalogue
        vectors = catalogue.take(catalogue.rows(split.dataset.items["item_id"]), "text")
        baselines, questions = Baselines(split.dataset, vectors), {}
        for done, (question, trials) in enumerate(split.questions.items()):
            report(STEP, done / steps)
            questions[question] = summarise_question(trials, at_cut, baselines, split.new_items)
        new_items = {
            question: summarise_new_items(split, trials, at_cut, context)
            for question, trials in split.questions.items()
            if split.new_items and question in NEW_ITEM_QUESTIONS
        }
        ours, views = {}, {}
        for done, (view, trials) in enumerate(by_view.items(), steps - 2):
            report(STEP, done / steps)
            ours[view], runs = score_trials(trials, context, view), BaselineRuns(baselines, trials)
            paper = score_trials(trials, Context(context.snapshot.paper_only()), view)
            systems = {
                HEADLINE: ours[view].ranks,
                PAPER_SIGNALS: paper.ranks,
                **{peer.name: peer.ranks[view] for peer in peers},
                **{name: runs.ranks(name, view) for name in baselines.systems},
            }
            views[view] = summarise(systems, trials, view, set(split.dataset.events["item_id"]))
        examples = _examples(split.trials, ours["slate"].ranks, context, split.dataset)
        report(STEP, 1)
        by_llm = None
        if llm:
            drawn = draw_trials(split.trials, llm.slates, context.snapshot.settings.seed)
            slates = freeze(drawn, context)
            llm.announce([slate["case"] for slate in slates])
            by_llm, _ = summarise_llm(llm.judge, slates, drawn, report)
    first = next(iter(questions.values()))
    notes = _caveats(by_view["catalogue"]) + [f"{p.name} is {p.tuning}." for p in peers]
    return {
        "title": title,
        "answer": answer(questions),
        "notes": split.notes + notes,
        "data": _sizes(split.dataset, split.trials),
        "settings": at_cut.snapshot.settings.model_dump(mode="json"),
        "build": cost,
        "questions": questions,
        "new_items": new_items,
        "views": views,
        "calibration": calibration(ours["slate"], ours["catalogue"], first["chances"]),
        "examples": examples,
        "llm": by_llm,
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
            f"{repeats:.1%} of the single targets repeat an item of their history. In the whole "
            "catalogue, where seen items are left out, they are a miss for every system."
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
