"""The LLM's score from its verdict probabilities (§2.4), and its blend with the local score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_softmax, logit, logsumexp

Floats = NDArray[np.float64]

MATCH = np.array([0.0, 0.5, 1.0])
"""What No, Partial and Strong are worth."""
TEMPERATURES = np.geomspace(0.25, 32, 29)
PROOF = 2.33
"""The z that the LLM must reach to get any weight: one useless judge in a hundred does."""
RIDGE = 0.1


@dataclass(frozen=True)
class Blend:
    """Orders a slate by (1 − weight) · local log-odds + weight · LLM log-odds.

    The defaults are for a model that was never calibrated: it can only reorder close calls.
    """

    temperature: float = 2.0
    weight: float = 0.1

    def log_odds(self, local: Floats, logprobs: Floats) -> Floats:
        llm = llm_log_odds(logprobs, self.temperature)
        return (1 - self.weight) * _log_odds(local) + self.weight * llm


@dataclass(frozen=True)
class JudgedSlate:
    local: Floats
    logprobs: Floats
    """A row for each candidate: No, Partial, Strong."""
    target: int
    cluster: int


def llm_log_odds(logprobs: Floats, temperature: float) -> Floats:
    """logit of s̃ = P(Strong) + ½ P(Partial), with the three verdicts scaled by a temperature."""
    scaled = logprobs / temperature
    return logsumexp(scaled, axis=-1, b=MATCH) - logsumexp(scaled, axis=-1, b=1 - MATCH)


def llm_score(logprobs: Floats, temperature: float) -> Floats:
    """The paper's s̃(u, i)."""
    return expit(llm_log_odds(logprobs, temperature))


def fit_blend(slates: Sequence[JudgedSlate]) -> Blend:
    """The LLM gets a weight only if it clearly knows something that the local judge does not."""
    table = _PaddedSlates(slates)
    temperature = min(TEMPERATURES, key=lambda t: table.loss(llm_log_odds(table.logprobs, t)))
    local, llm = _log_odds(table.local), llm_log_odds(table.logprobs, temperature)
    (local_alone,) = table.fit([local])
    if table.z_of_adding(llm, to=local_alone * local) < PROOF:
        return Blend(float(temperature), weight=0.0)
    for_local, for_llm = table.fit([local, llm])
    return Blend(float(temperature), float(for_llm / (for_local + for_llm)))


def _log_odds(chances: Floats) -> Floats:
    return logit(np.clip(chances, 1e-12, 1 - 1e-12))


class _PaddedSlates:
    """Slates padded to one length, under the model that one candidate of each is chosen."""

    def __init__(self, slates: Sequence[JudgedSlate]) -> None:
        sizes = np.array([len(slate.local) for slate in slates])
        self.real = np.arange(sizes.max()) < sizes[:, None]
        self.local = np.full(self.real.shape, 0.5)
        self.local[self.real] = np.concatenate([slate.local for slate in slates])
        self.logprobs = np.zeros((*self.real.shape, len(MATCH)))
        self.logprobs[self.real] = np.concatenate([slate.logprobs for slate in slates])
        self.targets = (np.arange(len(slates)), np.array([slate.target for slate in slates]))
        self.clusters = np.unique([slate.cluster for slate in slates], return_inverse=True)[1]

    def log_chances(self, scores: Floats) -> Floats:
        return log_softmax(np.where(self.real, scores, -np.inf), axis=1)

    def loss(self, scores: Floats) -> float:
        return -float(self.log_chances(scores)[self.targets].sum())

    def fit(self, features: Sequence[Floats]) -> Floats:
        """Positive coefficients. The ridge keeps those of a perfect judge finite."""
        from scipy.optimize import minimize

        stacked = np.stack(features, axis=-1)
        return minimize(
            lambda w: self.loss(stacked @ w) + RIDGE * w @ w,
            np.full(len(features), 0.5),
            bounds=[(1e-6, None)] * len(features),
        ).x

    def z_of_adding(self, feature: Floats, to: Floats) -> float:
        """A score test, clustered by user: is the feature higher on targets than `to` expects?"""
        chances = np.exp(self.log_chances(to))
        centred = feature - (chances * feature).sum(axis=1, keepdims=True)
        surplus = np.bincount(self.clusters, centred[self.targets])
        # The observed variance alone is too small for a judge whose rare "No" never hit a target.
        spread = np.sqrt(np.maximum(surplus @ surplus, (chances * centred**2).sum()))
        return float(surplus.sum() / spread) if spread > 1e-6 else 0.0
