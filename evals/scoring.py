"""Trials put to r3rec as ordinary requests."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

from r3rec.data.case import FrozenSlate
from r3rec.data.errors import InputError
from r3rec.data.result import Failure, Recommendation, Verdict
from r3rec.evals.trials import CATALOGUE_DEPTH, Trial, View
from r3rec.graph.batch import BLOCK, cases, stream_batch
from r3rec.graph.stages import run_stages
from r3rec.nodes.block import Context
from r3rec.nodes.resolve import check, resolve
from r3rec.signals.metrics import Ranks


@dataclass(frozen=True)
class Scored:
    ranks: Ranks
    lists: list[list[str]]
    """Like the ranks, one for each trial. The other fields have an entry for each item in them."""
    scores: list[float]
    verdicts: list[Verdict]
    is_target: list[bool]
    chances: list[float]
    """Only where the detail was full."""


def score_trials(
    trials: Sequence[Trial], context: Context, view: View = "slate", detail: str = "brief"
) -> Scored:
    """What the system in `context` answers, and where that puts each trial's target."""
    places, lists, scores, verdicts, is_target, chances = [], [], [], [], [], []
    for trial, ranked in zip(trials, answer_trials(trials, context, view, detail), strict=True):
        ids, own = [item["item_id"] for item in ranked], [item["score"] for item in ranked]
        is_found, targets = trial.target in ids, trial.targets
        places.append(_place(own, ids.index(trial.target)) if is_found else _missed(trial, view))
        lists.append(ids)
        scores += own
        verdicts += [item["verdict"] for item in ranked]
        is_target += [item in targets for item in ids]
        chances += [item["evidence"]["chance"] for item in ranked if "evidence" in item]
    return Scored(Ranks.of(places), lists, scores, verdicts, is_target, chances)


def answer_trials(
    trials: Sequence[Trial], context: Context, view: View = "slate", detail: str = "full"
) -> Iterator[list[Recommendation]]:
    for result in stream_batch(
        ({**trial.request(view), "detail": detail} for trial in trials), lambda: context
    ):
        if "error" in result:
            raise InputError(f"A trial could not be answered: {cast(Failure, result)['error']}")
        yield result["recommendations"]


def retrieved(trials: Sequence[Trial], context: Context) -> Iterator[set[str]]:
    """Each trial's candidates for a top 10, before the judge sees them."""
    ids = context.snapshot.catalogue.ids
    for start in range(0, len(trials), BLOCK):
        requests = (trial.request("catalogue") for trial in trials[start : start + BLOCK])
        block = resolve([check(request, context.snapshot) for request in requests], context)
        slates = run_stages(block, last="candidates").slates
        yield from ({ids[row] for row in slates.row(n).tolist()} for n in range(len(block)))


def _place(scores: list[float], place: int) -> tuple[int, int]:
    """In the order that came back, which variety may have changed. Equal neighbours tie."""
    first = last = place
    while first and scores[first - 1] == scores[place]:
        first -= 1
    while last + 1 < len(scores) and scores[last + 1] == scores[place]:
        last += 1
    return first, last - first


def _missed(trial: Trial, view: View) -> tuple[int, int]:
    return (CATALOGUE_DEPTH if view == "catalogue" else len(trial.candidates)), 0


def freeze(trials: Sequence[Trial], context: Context) -> list[FrozenSlate]:
    """Each trial's slate, as an LLM would be asked about it."""
    found = cases([trial.request("slate") for trial in trials], context)
    return [
        FrozenSlate(case=case, target=trial.target, cluster=trial.cluster)
        for case, trial in zip(found, trials, strict=True)
    ]
