"""The slates on which two runs differ, laid out to be read side by side."""

from dataclasses import dataclass

import numpy as np

from r3rec.data.case import Case
from r3rec.evals.regression.comparison import Comparison
from r3rec.evals.regression.scoring import ScoredRun, competing
from r3rec.nodes.llm.ranking import shown_positions
from r3rec.signals.metrics import mrr

TOP = 3


@dataclass(frozen=True)
class Line:
    rank: str
    title: str
    verdict: str
    reason: str
    is_target: bool


@dataclass(frozen=True)
class Side:
    target_rank: str
    lines: list[Line]
    """The LLM's favourites, and the target wherever it stands."""
    failure: str


@dataclass(frozen=True)
class Change:
    case: Case
    target: str
    gain: float
    """In reciprocal rank. A fallback counts as zero, so that it is seen."""
    a: Side
    b: Side


def changes(comparison: Comparison) -> list[Change]:
    """The worst for B first. A server's fault is no change in a prompt."""
    a, b = comparison.a, comparison.b
    gains = mrr(b.own) * b.valid - mrr(a.own) * a.valid
    changed = np.flatnonzero((np.abs(gains) > 1e-9) & comparison.both_replied).tolist()
    found = []
    for i in sorted(changed, key=lambda i: gains[i]):
        case, places = comparison.slates[i]["case"], competing(comparison.slates[i])
        target = case["candidates"][places[a.judged[i].target]]["title"]
        sides = (_side(run, i, case, places) for run in (a, b))
        found.append(Change(case, target, float(gains[i]), *sides))
    return found


def _side(run: ScoredRun, slate: int, case: Case, places: list[int]) -> Side:
    answer, scores, target = run.answers[slate], run.own_scores[slate], run.judged[slate].target
    if not answer.valid:
        return Side("unjudged", [], answer.failure)
    positions = np.array(shown_positions(case))[places].tolist()

    def rank(i: int) -> str:
        first, last = 1 + (scores > scores[i]).sum(), (scores >= scores[i]).sum()
        return f"{first}" if first == last else f"{first}–{last}"

    order = sorted(range(len(scores)), key=lambda i: (-scores[i], positions[i]))
    lines = [
        Line(
            rank(i),
            case["candidates"][places[i]]["title"],
            answer.verdicts[positions[i]],
            answer.reasons.get(positions[i], ""),
            i == target,
        )
        for place, i in enumerate(order)
        if place < TOP or i == target
    ]
    return Side(rank(target), lines, "")
