"""A run laid over its slates: where the LLM, the local judge and the blend put each target."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np

from r3rec.data.case import SLATE_SIZE, FrozenSlate
from r3rec.evals.regression.runs import Answer, Run
from r3rec.nodes.llm.ranking import local_scores, shown_positions
from r3rec.signals.metrics import Ranks, hit_rate, ndcg, target_ranks
from r3rec.signals.ranking.blend import Floats, JudgedSlate, fit_blend, llm_log_odds

METRICS: dict[str, Callable[[Ranks], Floats]] = {
    "HR@1": partial(hit_rate, k=1),
    "HR@5": partial(hit_rate, k=5),
    "NDCG@5": partial(ndcg, k=5),
}
FOLDS = 5
FIRST_SHOWN = 5


class ScoredRun:
    """Every array has one entry a slate. The LLM's own figures mean nothing where not `valid`."""

    def __init__(self, run: Run, slates: Sequence[FrozenSlate]) -> None:
        self.run = run
        self.answers = run.answers_to(slates)
        self.valid = np.array([answer.valid for answer in self.answers])
        self.judged = [_judged(*pair) for pair in zip(slates, self.answers, strict=True)]
        self.clusters = np.array([slate["cluster"] for slate in slates])
        self.own_scores = [llm_log_odds(slate.logprobs, 1) for slate in self.judged]
        self.own = self._ranks(self.own_scores)
        self.local = self._ranks([slate.local for slate in self.judged])

    @cached_property
    def blended(self) -> Ranks:
        """Each slate under a blend that was fitted on other users. A fallback ranks locally."""
        scores = [slate.local for slate in self.judged]
        folds = np.unique(self.clusters, return_inverse=True)[1] % FOLDS
        for fold in range(FOLDS):
            others = [self.judged[i] for i in np.flatnonzero(self.valid & (folds != fold))]
            if others and (blend := fit_blend(others)).weight:
                for i in np.flatnonzero(self.valid & (folds == fold)):
                    scores[i] = blend.log_odds(self.judged[i].local, self.judged[i].logprobs)
        return self._ranks(scores)

    @cached_property
    def early_picks(self) -> Floats:
        """Whether the LLM's favourite was among the first five shown, with ties shared."""
        return np.array([_early_pick(answer) if answer.valid else 0.0 for answer in self.answers])

    @property
    def fallbacks(self) -> Counter[str]:
        return Counter(answer.failure for answer in self.answers if not answer.valid)

    @property
    def without_logprobs(self) -> int:
        return sum(answer.valid and not answer.has_logprobs for answer in self.answers)

    def _ranks(self, scores: Sequence[Floats]) -> Ranks:
        return target_ranks(scores, [slate.target for slate in self.judged])


def competing(slate: FrozenSlate) -> list[int]:
    """The places of the judged candidates, less the visit's other choices, which are no misses."""
    judged = enumerate(slate["case"]["candidates"][:SLATE_SIZE])
    return [place for place, own in judged if own["item_id"] not in slate.get("others", ())]


def _judged(slate: FrozenSlate, answer: Answer) -> JudgedSlate:
    case = slate["case"]
    ids = [candidate["item_id"] for candidate in case["candidates"][:SLATE_SIZE]]
    shown = np.array(answer.logprobs) if answer.valid else np.zeros((len(ids), 3))
    rivals = competing(slate)
    return JudgedSlate(
        local=local_scores(case, len(ids))[rivals],
        logprobs=shown[shown_positions(case)][rivals],
        target=rivals.index(ids.index(slate["target"])),
        cluster=slate["cluster"],
    )


def _early_pick(answer: Answer) -> float:
    scores = llm_log_odds(np.array(answer.logprobs), 1)
    return float(np.mean(np.flatnonzero(scores == scores.max()) < FIRST_SHOWN))
