"""Fits an LLM's temperature and weight on frozen slates, and says what they are worth."""

from collections.abc import Sequence
from dataclasses import dataclass

from r3rec.data.case import FrozenSlate
from r3rec.data.errors import InputError, LLMError
from r3rec.evals.regression.runs import Progress, run_slates
from r3rec.evals.regression.scoring import METRICS, ScoredRun
from r3rec.evals.significance import estimate, paired_test
from r3rec.evals.tables import FigureTable, difference_cell, estimate_cell
from r3rec.nodes.llm.judge import LLMJudge
from r3rec.signals.ranking.blend import Blend, fit_blend

FEWEST_SLATES = 10


@dataclass(frozen=True)
class Calibration:
    blend: Blend
    scored: ScoredRun

    def table(self) -> FigureTable:
        scored, clusters, valid = self.scored, self.scored.clusters, self.scored.valid
        rows = [
            [
                name,
                estimate_cell(estimate(metric(scored.own)[valid], clusters[valid])),
                estimate_cell(estimate(metric(scored.local), clusters)),
                estimate_cell(estimate(metric(scored.blended), clusters)),
                *difference_cell(
                    paired_test(metric(scored.blended), metric(scored.local), clusters)
                ).splitlines(),
            ]
            for name, metric in METRICS.items()
        ]
        title = f"{valid.sum()} valid replies for {len(valid)} slates"
        return FigureTable(title, ["", "LLM", "Local", "Blend", "Gain", "95% interval"], rows)

    def notes(self) -> list[str]:
        scored, blend, run = self.scored, self.blend, self.scored.run
        notes = ["Each slate is scored by a blend that was fitted on other users' slates."]
        notes += [
            f"{n} fell back to the local judge: {why}." for why, n in scored.fallbacks.items()
        ]
        if scored.without_logprobs:
            notes.append(f"{scored.without_logprobs} replies had no log-probabilities.")
        notes.append(
            f"{run.model} with {run.prompt} ({run.prompt_hash}): "
            f"weight {blend.weight:.2f}, temperature {blend.temperature:.2f}."
        )
        if not blend.weight:
            notes.append("It adds nothing clear on these slates, so the order stays the local one.")
        return notes


def calibrate(
    judge: LLMJudge, slates: Sequence[FrozenSlate], progress: Progress = lambda: None
) -> Calibration:
    """Fallbacks take no part in the fit."""
    if len(slates) < FEWEST_SLATES:
        raise InputError(f"Calibration needs {FEWEST_SLATES} slates, and there are {len(slates)}.")
    scored = ScoredRun(run_slates(judge, slates, progress), slates)
    answered = [slate for slate, valid in zip(scored.judged, scored.valid, strict=True) if valid]
    if len(answered) < max(FEWEST_SLATES, len(slates) / 2):
        raise LLMError(
            f"Only {len(answered)} of {len(slates)} slates got a valid reply, so nothing was "
            f"calibrated. Most often {scored.fallbacks.most_common(1)[0][0]}."
        )
    return Calibration(fit_blend(answered), scored)
