"""Trials put to r3rec as ordinary requests."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

from r3rec.data.errors import InputError
from r3rec.data.result import Failure, Recommendation, Verdict
from r3rec.evals.trials import CATALOGUE_DEPTH, Trial, View
from r3rec.graph.batch import stream_batch
from r3rec.nodes.block import Context
from r3rec.signals.metrics import Ranks, target_place


@dataclass(frozen=True)
class Scored:
    ranks: Ranks
    """One for each trial. The other fields have an entry for each item that came back."""
    scores: list[float]
    verdicts: list[Verdict]
    is_target: list[bool]


def score_trials(trials: Sequence[Trial], context: Context, view: View = "slate") -> Scored:
    """Where the system in `context` ranks each trial's target."""
    places, scores, verdicts, is_target = [], [], [], []
    for trial, ranked in zip(trials, answer_trials(trials, context, view, "brief"), strict=True):
        hits = [item["item_id"] == trial.target for item in ranked]
        own = [item["score"] for item in ranked]
        places.append(target_place(own, hits.index(True)) if any(hits) else _missed(trial, view))
        scores += own
        verdicts += [item["verdict"] for item in ranked]
        is_target += hits
    return Scored(Ranks.of(places), scores, verdicts, is_target)


def answer_trials(
    trials: Sequence[Trial], context: Context, view: View = "slate", detail: str = "full"
) -> Iterator[list[Recommendation]]:
    for result in stream_batch(
        ({**trial.request(view), "detail": detail} for trial in trials), lambda: context
    ):
        if "error" in result:
            raise InputError(f"A trial could not be answered: {cast(Failure, result)['error']}")
        yield result["recommendations"]


def _missed(trial: Trial, view: View) -> tuple[int, int]:
    return (CATALOGUE_DEPTH if view == "catalogue" else len(trial.candidates)), 0
