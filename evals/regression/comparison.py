"""Two runs on the same slates: is the second prompt worse than the first?"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from r3rec.data.case import FrozenSlate
from r3rec.data.errors import InputError
from r3rec.evals.regression.runs import Run, slate_id
from r3rec.evals.regression.scoring import METRICS, ScoredRun
from r3rec.evals.significance import ALPHA, Difference, Estimate, estimate, paired_test

Status = Literal["regression", "inconclusive", "improvement", "no significant change"]

INVALID = "Invalid replies"
MOST_SERVER_FAULTS = 0.2
GATES = {"LLM HR@1": 1, "LLM NDCG@5": 1, INVALID: -1}
"""The measures that can fail a comparison, and which way is better."""


@dataclass(frozen=True)
class Measure:
    a: Estimate
    b: Estimate
    change: Difference
    """B minus A."""
    slates: int


class Comparison:
    def __init__(self, a: Run, b: Run, slates: Sequence[FrozenSlate]) -> None:
        self.slates = slates_of(b, slates_of(a, slates))
        self.a, self.b = ScoredRun(a, self.slates), ScoredRun(b, self.slates)
        self.both_valid = self.a.valid & self.b.valid
        pairs = zip(self.a.answers, self.b.answers, strict=True)
        self.both_replied = np.array([not (a.server_fault or b.server_fault) for a, b in pairs])

    @cached_property
    def measures(self) -> dict[str, Measure | None]:
        """None where no slate counts. A fallback never counts towards the LLM's own figures."""
        a, b, everywhere = self.a, self.b, np.ones(len(self.slates), dtype=bool)
        own = {
            f"LLM {name}": self._measure(metric(a.own), metric(b.own), self.both_valid)
            for name, metric in METRICS.items()
        }
        blended = {
            f"Blend {name}": self._measure(metric(a.blended), metric(b.blended), everywhere)
            for name, metric in METRICS.items()
        }
        return {
            **own,
            **blended,
            INVALID: self._measure(~a.valid, ~b.valid, self.both_replied),
            "Position bias": self._measure(a.early_picks, b.early_picks, self.both_valid),
        }

    @property
    def regressions(self) -> list[str]:
        return self._significant(-1)

    @property
    def status(self) -> Status:
        if self.regressions:
            return "regression"
        if np.mean(~self.both_replied) > MOST_SERVER_FAULTS or not self.b.valid.any():
            return "inconclusive"
        return "improvement" if self._significant(1) else "no significant change"

    @property
    def passed(self) -> bool:
        """A comparison that could not be made does not pass."""
        return self.status not in ("regression", "inconclusive")

    @property
    def summary(self) -> str:
        a, b = f"A ({self.a.run.prompt})", f"B ({self.b.run.prompt})"
        match self.status:
            case "regression":
                return f"Regression: {b} is worse than {a} in {', '.join(self.regressions)}."
            case "improvement":
                return f"Improvement: {b} is better than {a} in {', '.join(self._significant(1))}."
            case "inconclusive":
                cause = (self.a.fallbacks + self.b.fallbacks).most_common(1)[0][0]
                return f"Inconclusive: too few slates got an answer. Most often {cause}."
        return f"No significant change from {a} to {b} on {len(self.slates)} slates."

    def _significant(self, direction: int) -> list[str]:
        return [
            name
            for name, better in GATES.items()
            if (measure := self.measures[name])
            and measure.change["p"] < ALPHA
            and measure.change["mean"] * better * direction > 0
        ]

    def _measure(self, a: ArrayLike, b: ArrayLike, counted: NDArray[np.bool_]) -> Measure | None:
        if not counted.any():
            return None
        a, b, clusters = np.asarray(a)[counted], np.asarray(b)[counted], self.a.clusters[counted]
        change = paired_test(b, a, clusters)
        return Measure(estimate(a, clusters), estimate(b, clusters), change, int(counted.sum()))


def slates_of(run: Run, slates: Sequence[FrozenSlate]) -> list[FrozenSlate]:
    shared = [slate for slate in slates if slate_id(slate) in run.answers]
    if not shared:
        raise InputError(f"The baseline of {run.prompt} was made on other slates: save a new one.")
    return shared
