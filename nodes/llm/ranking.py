"""Turns the local ranking and the model's opinion into one result."""

import numpy as np

from r3rec.data.case import Case
from r3rec.data.result import Recommendation
from r3rec.nodes.llm.grounding import is_grounded
from r3rec.nodes.llm.opinion import Opinion
from r3rec.prompts.variables import shown_order
from r3rec.signals.ranking.blend import Blend, Floats, llm_score


def shown_positions(case: Case) -> list[int]:
    """For each judged candidate, in local order, where the model saw it."""
    shown = {c["item_id"]: position for position, c in enumerate(shown_order(case))}
    return [shown[c["item_id"]] for c in case["candidates"][: len(shown)]]


def local_scores(case: Case, count: int) -> Floats:
    """Falling, so that they stand for the local order even where variety has changed it."""
    return -np.sort([-candidate["score"] for candidate in case["candidates"][:count]])


def rerank(case: Case, opinion: Opinion, blend: Blend, pure: bool = False) -> list[Recommendation]:
    """Ties keep the local order. Candidates that were not judged stay behind, as they were.

    Each place keeps its local score, so that the scale is the same with an LLM and without.
    """
    positions = shown_positions(case)
    logprobs = opinion.logprobs[positions]
    log_odds = blend.log_odds(local_scores(case, len(positions)), logprobs)
    own_scores = llm_score(logprobs, blend.temperature)
    ranked = []
    for place, i in enumerate(np.argsort(-log_odds, kind="stable")):
        score = own_scores[i] if pure else case["candidates"][place]["score"]
        ranked.append(_judged(case, i, opinion, positions[i], score, own_scores[i]))
    lowest = ranked[-1]["score"] if pure else 1.0
    for candidate in case["candidates"][len(positions) :]:
        ranked.append({**candidate, "score": min(candidate["score"], lowest)})
    return ranked


def _judged(
    case: Case, rank: int, opinion: Opinion, position: int, score: float, own_score: float
) -> Recommendation:
    local = case["candidates"][rank]
    verdict, reason = opinion.verdicts[position], opinion.reasons.get(position)
    if reason and not is_grounded(reason, local, case):
        reason = None
    return {
        **local,
        "score": float(score),
        "verdict": verdict,
        "verdict_by": "llm",
        "rationale": reason.why if reason else local["rationale"],
        "rationale_by": "llm" if reason else "local",
        "evidence": {**local["evidence"], "llm": {"verdict": verdict, "score": float(own_score)}},
    }
