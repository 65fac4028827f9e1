"""From every system's ranks to the figures of a report."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypedDict, get_args

import numpy as np

from r3rec.data.result import Verdict
from r3rec.evals.scoring import Scored
from r3rec.evals.significance import Difference, Estimate, estimate, paired_test
from r3rec.evals.top_lists import HEADLINE, Chances, share
from r3rec.evals.trials import CATALOGUE_DEPTH, Trial, View
from r3rec.signals import metrics
from r3rec.signals.metrics import Ranks, ReliabilityBin, Values

METRICS: dict[View, dict[str, Callable[[Ranks], Values]]] = {
    "slate": {
        **{f"HR@{k}": partial(metrics.hit_rate, k=k) for k in (1, 5, 10)},
        **{f"NDCG@{k}": partial(metrics.ndcg, k=k) for k in (5, 10)},
        "MRR": metrics.mrr,
    },
    "catalogue": {
        "HR@1": partial(metrics.hit_rate, k=1),
        f"HR@{CATALOGUE_DEPTH}": partial(metrics.hit_rate, k=CATALOGUE_DEPTH),
        f"NDCG@{CATALOGUE_DEPTH}": partial(metrics.ndcg, k=CATALOGUE_DEPTH),
        f"MRR@{CATALOGUE_DEPTH}": partial(metrics.mrr, k=CATALOGUE_DEPTH),
    },
}
KEY_METRIC: dict[View, str] = {"slate": "HR@1", "catalogue": f"NDCG@{CATALOGUE_DEPTH}"}
LENGTH_GROUPS = {"1": (1, 1), "2–4": (2, 4), "5–9": (5, 9), "10–49": (10, 49), "50+": (50, np.inf)}


class Group(TypedDict):
    trials: int
    systems: dict[str, Estimate]
    """The view's key metric."""


class ViewSummary(TypedDict):
    metrics: dict[str, dict[str, Estimate]]
    """By system, then by metric."""
    lead: dict[str, dict[str, Difference]]
    """r3rec minus each other system."""
    groups: dict[str, Group]
    trials: list[dict[str, Any]]


class Calibration(TypedDict):
    brier: float | None
    brier_of_constant: float | None
    reliability: list[ReliabilityBin]
    verdicts: dict[str, dict[str, float | None]]


def measure(ranks: Ranks, trials: Sequence[Trial], view: View = "slate") -> dict[str, Estimate]:
    """All of a view's metrics for one system."""
    clusters = [trial.cluster for trial in trials]
    return {name: estimate(metric(ranks), clusters) for name, metric in METRICS[view].items()}


def compare(
    first: Ranks, second: Ranks, trials: Sequence[Trial], view: View = "slate"
) -> dict[str, Difference]:
    """`first` minus `second` on all of a view's metrics."""
    clusters = [trial.cluster for trial in trials]
    return {
        name: paired_test(metric(first), metric(second), clusters)
        for name, metric in METRICS[view].items()
    }


def summarise(
    systems: Mapping[str, Ranks], trials: Sequence[Trial], view: View, warm_items: set[str]
) -> ViewSummary:
    others = {name: ranks for name, ranks in systems.items() if name != HEADLINE}
    return {
        "metrics": {name: measure(ranks, trials, view) for name, ranks in systems.items()},
        "lead": {name: compare(systems[HEADLINE], r, trials, view) for name, r in others.items()},
        "groups": _groups(systems, trials, view, warm_items),
        "trials": [_record(trial, row, systems, view) for row, trial in enumerate(trials)],
    }


def _groups(
    systems: Mapping[str, Ranks], trials: Sequence[Trial], view: View, warm_items: set[str]
) -> dict[str, Group]:
    lengths = np.array([len(trial.history) for trial in trials])
    warm = np.array([trial.target in warm_items for trial in trials])
    clusters = np.array([trial.cluster for trial in trials])
    masks = {
        f"History {label}": (low <= lengths) & (lengths <= high)
        for label, (low, high) in LENGTH_GROUPS.items()
    } | {"Warm target": warm, "Cold target": ~warm}
    values = {name: METRICS[view][KEY_METRIC[view]](ranks) for name, ranks in systems.items()}
    return {
        label: {
            "trials": int(mask.sum()),
            "systems": {name: estimate(own[mask], clusters[mask]) for name, own in values.items()},
        }
        for label, mask in masks.items()
        if mask.any()
    }


def _record(trial: Trial, row: int, systems: Mapping[str, Ranks], view: View) -> dict[str, Any]:
    """A rank is the first and last place of the target's tie, or None below a catalogue's top."""
    depth = CATALOGUE_DEPTH if view == "catalogue" else len(trial.candidates)
    places = {name: (int(r.above[row]), int(r.tied[row])) for name, r in systems.items()}
    return {
        "session": trial.cluster,
        "seed": trial.seed,
        "history_length": len(trial.history),
        "target": trial.target,
        "ranks": {
            name: [above + 1, above + 1 + tied] if above < depth else None
            for name, (above, tied) in places.items()
        },
    }


def calibration(slates: Scored, catalogue: Scored, chances: Chances | None) -> Calibration:
    """`chances` are those of the first question's top 10s."""
    given, is_target = np.array(slates.verdicts), np.array(slates.is_target)
    return {
        "brier": chances["brier"] if chances else None,
        "brier_of_constant": chances["brier_of_constant"] if chances else None,
        "reliability": chances["reliability"] if chances else [],
        "verdicts": {
            verdict: {
                "share_of_slate_items": share(given == verdict),
                "share_of_targets": share(given[is_target] == verdict),
                "target_rate": share(is_target[given == verdict]),
                "share_of_catalogue_top": share(np.array(catalogue.verdicts) == verdict),
            }
            for verdict in reversed(get_args(Verdict))
        },
    }
