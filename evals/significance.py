"""95% intervals and paired tests. Trials of one session are not independent, so both cluster."""

import math
from typing import TypedDict

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

ALPHA = 0.05
ROUNDING = 1e-12


class Estimate(TypedDict):
    mean: float
    low: float
    high: float


class Difference(Estimate):
    p: float
    """Two-sided."""


def estimate(values: ArrayLike, clusters: ArrayLike) -> Estimate:
    """The mean of a metric between 0 and 1, with Wilson's interval at the effective sample size.

    Unlike mean ± error, it stays within 0 to 1 and keeps a width when every trial misses.
    """
    sums, sizes = _by_cluster(values, clusters)
    mean, error = _mean_and_error(sums, sizes)
    if len(sums) < 2:
        return {"mean": mean, "low": 0.0, "high": 1.0}
    spread = max(mean * (1 - mean), 0.0)
    size = spread / error**2 if error > ROUNDING else len(sums)
    pull = _critical_value(len(sums)) ** 2 / size
    centre = (mean + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * spread + pull**2 / 4) / (1 + pull)
    return {"mean": mean, "low": max(centre - reach, 0.0), "high": min(centre + reach, 1.0)}


def paired_test(first: ArrayLike, second: ArrayLike, clusters: ArrayLike) -> Difference:
    """`first` minus `second`, one metric on the same trials, by a cluster-robust t-test."""
    sums, sizes = _by_cluster(np.subtract(first, second, dtype=np.float64), clusters)
    mean, error = _mean_and_error(sums, sizes)
    if len(sums) < 2:
        return {"mean": mean, "low": -1.0, "high": 1.0, "p": 1.0}
    reach = _critical_value(len(sums)) * error
    p = 2 * float(special.stdtr(len(sums) - 1, -abs(mean) / max(error, ROUNDING)))
    # A few sessions that all agree have no variance, yet prove no more than a sign test allows.
    sign_test_floor = 2.0 ** (1 - int((np.abs(sums) > ROUNDING).sum()))
    p = min(max(p, sign_test_floor), 1.0)
    return {"mean": mean, "low": mean - reach, "high": mean + reach, "p": p}


def _by_cluster(values: ArrayLike, clusters: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    _, number = np.unique(np.asarray(clusters), return_inverse=True)
    return np.bincount(number, weights=np.asarray(values, dtype=np.float64)), np.bincount(number)


def _mean_and_error(sums: np.ndarray, sizes: np.ndarray) -> tuple[float, float]:
    count, mean = len(sums), float(sums.sum() / sizes.sum())
    squares = ((sums - mean * sizes) ** 2).sum() * count / max(count - 1, 1)
    return mean, float(math.sqrt(squares) / sizes.sum())


def _critical_value(cluster_count: int) -> float:
    return float(special.stdtrit(cluster_count - 1, 1 - ALPHA / 2))
