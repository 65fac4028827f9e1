"""Turns the local ranking and the model's opinion into one result."""

import numpy as np

from r3rec.data.case import Case
from r3rec.data.result import LLMEvidence, Recommendation
from r3rec.nodes.llm.grounding import is_grounded
from r3rec.nodes.llm.opinion import Opinion
from r3rec.prompts.replies import Rationale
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

    Each place keeps its local score and verdict, so that they mean the same with an LLM and
    without, however lenient or harsh it is. With `pure`, both are the model's own.
    """
    candidates, positions = case["candidates"], shown_positions(case)
    logprobs = opinion.logprobs[positions]
    log_odds = blend.log_odds(local_scores(case, len(positions)), logprobs)
    own_scores = llm_score(logprobs, blend.temperature).tolist()
    ranked = []
    for place, i in enumerate(np.argsort(-log_odds, kind="stable")):
        said = LLMEvidence(verdict=opinion.verdicts[positions[i]], score=own_scores[i])
        shown = said if pure else candidates[place]
        reason = opinion.reasons.get(positions[i])
        ranked.append(_judged(candidates[i], shown, said, reason, case))
    lowest = ranked[-1]["score"] if pure else 1.0
    for candidate in candidates[len(positions) :]:
        ranked.append({**candidate, "score": min(candidate["score"], lowest)})
    return ranked


def _judged(
    local: Recommendation,
    shown: Recommendation | LLMEvidence,
    said: LLMEvidence,
    reason: Rationale | None,
    case: Case,
) -> Recommendation:
    """The model's sentence must not praise an item that is shown as a No, nor the reverse."""
    agrees = (said["verdict"] == "No") == (shown["verdict"] == "No")
    if reason and not (agrees and is_grounded(reason, local, case)):
        reason = None
    return {
        **local,
        "score": shown["score"],
        "verdict": shown["verdict"],
        "verdict_by": "llm" if said["verdict"] == shown["verdict"] else "local",
        "rationale": reason.why if reason else local["rationale"],
        "rationale_by": "llm" if reason else "local",
        "evidence": {**local["evidence"], "llm": said},
    }
