"""Turns the local ranking and the model's opinion into one result."""

import numpy as np
from scipy.special import expit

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
    return np.array([candidate["score"] for candidate in case["candidates"][:count]])


def rerank(case: Case, opinion: Opinion, blend: Blend) -> list[Recommendation]:
    """Ties keep the local order. Candidates that were not judged stay behind, as they were."""
    positions = shown_positions(case)
    logprobs = opinion.logprobs[positions]
    local = local_scores(case, len(positions))
    log_odds = blend.log_odds(local, logprobs)
    scores = expit(log_odds) if blend.weight else local
    own_scores = llm_score(logprobs, blend.temperature)
    ranked = [
        _judged(case, i, opinion, positions[i], scores[i], own_scores[i])
        for i in np.argsort(-log_odds, kind="stable")
    ]
    lowest = ranked[-1]["score"]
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
        "rationale": reason or local["rationale"],
        "rationale_by": "llm" if reason else "local",
        "evidence": {**local["evidence"], "llm": {"verdict": verdict, "score": float(own_score)}},
    }
