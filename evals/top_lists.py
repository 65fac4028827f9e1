"""One question's figures: every system's top 10s against what was really chosen."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypedDict, get_args

import numpy as np

from r3rec.data.result import Verdict
from r3rec.evals.baseline_runs import BaselineRuns, Lists
from r3rec.evals.baselines import Baselines
from r3rec.evals.scoring import Scored, retrieved, score_trials
from r3rec.evals.significance import Difference, Estimate, estimate, paired_test
from r3rec.evals.trials import CATALOGUE_DEPTH, Trial
from r3rec.nodes.block import Context
from r3rec.signals import metrics
from r3rec.signals.metrics import ListHits, ReliabilityBin, Values

HEADLINE = "r3rec"
NDCG, HIT_RATE, PRECISION = "NDCG@10", "HR@10", "Precision@10"
LIST_METRICS: dict[str, Callable[[ListHits], Values]] = {
    NDCG: ListHits.ndcg,
    HIT_RATE: ListHits.hit_rate,
    PRECISION: ListHits.precision,
    "Recall@10": ListHits.recall,
}
RETRIEVAL_TRIALS = 2000
POPULAR_SHARE = 0.1


class Spread(TypedDict):
    coverage: float
    """The share of the catalogue that is in some list."""
    variety: float
    """One less the mean text cosine of two items in one list."""
    popular: float
    """The share of the slots that go to the most chosen tenth of the catalogue."""


class VerdictFigures(TypedDict):
    share: float
    chosen: float | None


class Chances(TypedDict):
    mean: float
    chosen: float
    brier: float
    brier_of_constant: float
    reliability: list[ReliabilityBin]


class QuestionSummary(TypedDict):
    trials: int
    users: int
    mean_targets: float
    popular_targets: float
    metrics: dict[str, dict[str, Estimate]]
    """By system, then by metric."""
    lead: dict[str, dict[str, Difference]]
    best_baseline: str
    baseline_settings: dict[str, str]
    spread: dict[str, Spread]
    retrieval: dict[str, float]
    """The mean number of `candidates`, and the mean `recall` of the targets among them."""
    verdicts: dict[str, VerdictFigures]
    strong_lift: float | None
    """How many times as often a Strong item was chosen as any other."""
    chances: Chances | None


def list_hits(lists: Lists, trials: Sequence[Trial]) -> ListHits:
    return ListHits.of(lists, [trial.targets for trial in trials], CATALOGUE_DEPTH)


def measure_lists(hits: ListHits, trials: Sequence[Trial]) -> dict[str, Estimate]:
    clusters = [trial.cluster for trial in trials]
    return {name: estimate(metric(hits), clusters) for name, metric in LIST_METRICS.items()}


def compare_lists(
    first: ListHits, second: ListHits, trials: Sequence[Trial]
) -> dict[str, Difference]:
    clusters = [trial.cluster for trial in trials]
    return {
        name: paired_test(metric(first), metric(second), clusters)
        for name, metric in LIST_METRICS.items()
    }


def summarise_question(
    trials: Sequence[Trial], context: Context, baselines: Baselines, unknown: Sequence[str] = ()
) -> QuestionSummary:
    """`unknown` are items that the index lacks, and that no baseline may offer either."""
    ours = score_trials(trials, context, "catalogue", "full")
    runs = BaselineRuns(baselines, trials, unknown)
    theirs = {name: runs.top_lists(name) for name in baselines.systems}
    lists = {HEADLINE: ours.lists} | {name: own for name, (_, own) in theirs.items()}
    hits = {name: list_hits(own, trials) for name, own in lists.items()}
    by_count = np.argsort(-baselines.counts, kind="stable")
    popular = {
        baselines.ids[row] for row in by_count[: max(round(POPULAR_SHARE * len(by_count)), 1)]
    }
    is_strong, is_chosen = np.array(ours.verdicts) == "Strong", np.array(ours.is_target, bool)
    strong, rest = share(is_chosen[is_strong]), share(is_chosen[~is_strong])
    return {
        "trials": len(trials),
        "users": len({trial.cluster for trial in trials}),
        "mean_targets": float(hits[HEADLINE].target_counts.mean()),
        "popular_targets": float(np.mean([i in popular for t in trials for i in t.targets])),
        "metrics": {name: measure_lists(own, trials) for name, own in hits.items()},
        "lead": {name: compare_lists(hits[HEADLINE], hits[name], trials) for name in theirs},
        "best_baseline": max(theirs, key=lambda name: hits[name].ndcg().mean()),
        "baseline_settings": {name: setting for name, (setting, _) in theirs.items()},
        "spread": {name: _spread(own, baselines, popular) for name, own in lists.items()},
        "retrieval": _retrieval(trials[:RETRIEVAL_TRIALS], context),
        "verdicts": _verdicts(ours),
        "strong_lift": strong / rest if strong is not None and rest else None,
        "chances": _chances(ours),
    }


def share(flags: np.ndarray | Sequence[bool]) -> float | None:
    return float(np.mean(flags)) if len(flags) else None


def _spread(lists: Lists, baselines: Baselines, popular: set[str]) -> Spread:
    shown, distances = [item for own in lists for item in own], []
    for own in lists:
        if len(own) > 1:
            vectors = baselines.vectors[[baselines.row_of[item] for item in own]]
            cosines = vectors @ vectors.T
            distances.append(1 - (cosines.sum() - cosines.trace()) / (len(own) * (len(own) - 1)))
    return {
        "coverage": len(set(shown)) / len(baselines.ids),
        "variety": float(np.mean(distances or 0)),
        "popular": share([item in popular for item in shown]) or 0.0,
    }


def _retrieval(trials: Sequence[Trial], context: Context) -> dict[str, float]:
    found = [
        (len(slate), len(slate & trial.targets) / len(trial.targets))
        for trial, slate in zip(trials, retrieved(trials, context), strict=True)
    ]
    return dict(zip(("candidates", "recall"), np.mean(found, axis=0).tolist(), strict=True))


def _verdicts(ours: Scored) -> dict[str, VerdictFigures]:
    given, is_chosen = np.array(ours.verdicts), np.array(ours.is_target, bool)
    masks: Mapping[str, np.ndarray] = {own: given == own for own in reversed(get_args(Verdict))}
    return {
        verdict: {"share": share(mask) or 0.0, "chosen": share(is_chosen[mask])}
        for verdict, mask in masks.items()
    }


def _chances(ours: Scored) -> Chances | None:
    if (rate := share(ours.is_target)) is None:
        return None
    return {
        "mean": float(np.mean(ours.chances)),
        "chosen": rate,
        "brier": metrics.brier(ours.chances, ours.is_target),
        "brier_of_constant": metrics.brier(rate, ours.is_target),
        "reliability": metrics.reliability(ours.chances, ours.is_target),
    }
