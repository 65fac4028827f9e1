"""Ranking metrics for one target a trial or for several, and calibration metrics for chances."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

Values = NDArray[np.float64]
# Narrow at the bottom, where most chances lie.
RELIABILITY_EDGES = (0.0, 0.01, 0.025, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 1.0)


@dataclass(frozen=True)
class Ranks:
    """For each trial, how many rivals score above the target and how many tie with it.

    Every metric is the mean over all orders of a tie, so a constant scorer scores chance.
    """

    above: NDArray[np.int64]
    tied: NDArray[np.int64]

    @classmethod
    def of(cls, places: Iterable[Sequence[int]]) -> Ranks:
        """From (above, tied) pairs."""
        above, tied = np.array(list(places), dtype=np.int64).reshape(-1, 2).T
        return cls(above, tied)


@dataclass(frozen=True)
class ListHits:
    """Top lists against sets of targets. Each metric has a value for each trial."""

    hits: NDArray[np.bool_]
    """Trials × places."""
    target_counts: NDArray[np.int64]

    @classmethod
    def of(
        cls, lists: Sequence[Sequence[str]], targets: Sequence[Collection[str]], depth: int
    ) -> ListHits:
        hits = np.zeros((len(lists), depth), bool)
        for own, items, wanted in zip(hits, lists, targets, strict=True):
            own[: len(items)] = [item in wanted for item in items]
        return cls(hits, np.array(list(map(len, targets))))

    def ndcg(self) -> Values:
        """The ideal list has as many hits as there are targets or places."""
        gains = 1 / np.log2(np.arange(self.hits.shape[1]) + 2)
        return self.hits @ gains / gains.cumsum()[np.minimum(self.target_counts, len(gains)) - 1]

    def hit_rate(self) -> Values:
        return np.asarray(self.hits.any(axis=1), np.float64)

    def precision(self) -> Values:
        return self.hits.sum(axis=1) / self.hits.shape[1]

    def recall(self) -> Values:
        return self.hits.sum(axis=1) / self.target_counts


class ReliabilityBin(TypedDict):
    score: float
    """The mean score in the bin."""
    rate: float
    """The share of its items that were the target."""
    count: int


def target_place(scores: ArrayLike, target: int) -> tuple[int, int]:
    """The (above, tied) pair of `scores[target]`. NaN counts as the lowest score."""
    values = np.asarray(scores, dtype=np.float64)
    values = np.where(np.isnan(values), -np.inf, values)
    return int((values > values[target]).sum()), int((values == values[target]).sum()) - 1


def target_ranks(scores: Iterable[ArrayLike], targets: Iterable[int]) -> Ranks:
    """From each slate's scores and its target's position. Slates may differ in size."""
    return Ranks.of(target_place(*pair) for pair in zip(scores, targets, strict=True))


def hit_rate(ranks: Ranks, k: int) -> Values:
    """HR@k for each trial."""
    return _expected_gain(ranks, np.ones(k))


def ndcg(ranks: Ranks, k: int) -> Values:
    """NDCG@k for each trial."""
    return _expected_gain(ranks, 1 / np.log2(np.arange(k) + 2))


def mrr(ranks: Ranks, k: int | None = None) -> Values:
    """The reciprocal rank for each trial; with `k`, zero below the top k."""
    depth = k or int((ranks.above + ranks.tied).max(initial=0)) + 1
    return _expected_gain(ranks, 1 / (np.arange(depth) + 1.0))


def _expected_gain(ranks: Ranks, gains: Values) -> Values:
    total = np.concatenate([[0.0], np.cumsum(gains)])
    first, past = np.minimum([ranks.above, ranks.above + ranks.tied + 1], len(gains))
    return (total[past] - total[first]) / (ranks.tied + 1)


def brier(scores: ArrayLike, labels: ArrayLike) -> float:
    """The mean squared error of scores as probabilities. One number stands for a constant score."""
    return float(np.mean((np.asarray(scores) - np.asarray(labels, dtype=np.float64)) ** 2))


def reliability(scores: ArrayLike, labels: ArrayLike) -> list[ReliabilityBin]:
    """The reliability curve, without its empty bins."""
    values, truth = np.asarray(scores), np.asarray(labels)
    bins = np.digitize(values, RELIABILITY_EDGES[1:-1])
    return [
        {"score": float(values[m].mean()), "rate": float(truth[m].mean()), "count": int(m.sum())}
        for m in (bins == number for number in np.unique(bins))
    ]
