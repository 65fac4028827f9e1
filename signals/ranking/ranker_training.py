"""Fitting of the local judge's model on held-out slates."""

from dataclasses import dataclass, replace

import lightgbm
import numpy as np
from scipy import optimize, special

from r3rec.signals.numeric.arrays import Floats, Mask
from r3rec.signals.ranking.ranker import FIXED_BIAS, Forest, Ranker
from r3rec.signals.ranking.signal_table import SIGNAL_ROWS, SIGNALS

MIN_EXAMPLES = 60
MIN_EXAMPLES_FOR_TREES = 1000
PRIOR_STRENGTH = 1.0
LEAST_WEIGHT = 0.05
"""As a share of the fixed weight, so that a dislike or an edited intent always counts."""
MAX_TREES = 200
TREES = {
    "learning_rate": 0.08,
    "num_leaves": 12,
    "min_sum_hessian_in_leaf": 10,
    "lambda_l2": 20,
    "feature_fraction": 0.5,
    "max_bin": 127,
    "deterministic": True,
    "force_col_wise": True,
    "metric": "none",
    "verbosity": -1,
}


@dataclass(frozen=True)
class TrainingRows:
    """One row for each candidate of each held-out slate, the target first."""

    signals: Floats
    is_target: Mask
    is_random: Mask
    """True for the target and its random negatives, false for the hard ones."""
    offsets: Floats
    is_check: Mask
    """Kept out of the fit, to stop it and to calibrate it."""


def fit_ranker(rows: TrainingRows, names: tuple[str, ...], seed: int) -> Ranker:
    """A ranker over the signals in `names`."""
    fixed = Ranker.fixed(names)
    examples = int(rows.is_target.sum())
    if examples < MIN_EXAMPLES or rows.is_check.all():
        return fixed
    signals = rows.signals[:, [SIGNAL_ROWS[name] for name in names]]
    train = ~rows.is_check
    weights, bias = _logistic(
        signals[train], rows.is_target[train], rows.offsets[train], fixed.weights, FIXED_BIAS
    )
    forest = fixed.forest
    if examples >= MIN_EXAMPLES_FOR_TREES:
        forest = _boost(signals, names, rows, signals @ weights + bias + rows.offsets, seed)
    raw = replace(fixed, weights=weights, forest=forest, examples=examples)
    return _calibrate(raw, rows, bias)


def _logistic(
    signals: Floats, is_target: Mask, offsets: Floats, prior: Floats, prior_bias: float
) -> tuple[Floats, float]:
    """Logistic regression, pulled towards the `prior` weights and held to their signs."""
    centre, spread = signals.mean(axis=0), signals.std(axis=0) + 1e-2
    standard = ((signals - centre) / spread).astype(np.float32)

    def loss(point: Floats) -> tuple[float, Floats]:
        logits = standard @ point[:-1].astype(np.float32) + point[-1] + offsets
        errors = special.expit(logits) - is_target
        drift = point[:-1] / spread - prior
        value = np.logaddexp(0, logits).sum() - logits[is_target].sum()
        slope = errors.astype(np.float32) @ standard + PRIOR_STRENGTH * drift / spread
        return value + PRIOR_STRENGTH * drift @ drift / 2, np.append(slope, errors.sum())

    least = LEAST_WEIGHT * prior * spread
    bounds = [(w if w > 0 else None, w if w < 0 else None) for w in [*least, 0]]
    start = np.append(prior * spread, prior_bias + centre @ prior)
    point = optimize.minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": 100}).x
    weights = point[:-1] / spread
    return weights, float(point[-1] - centre @ weights)


class _SlateSoftmax:
    """The cross-entropy of each slate's target, which stands first in its slate."""

    def __init__(self, is_target: Mask) -> None:
        self._is_target = is_target
        self._slates = np.cumsum(is_target) - 1

    def slopes(self, logits: Floats, data: object) -> tuple[Floats, Floats]:
        chances = self._chances(logits)
        return chances - self._is_target, chances * (1 - chances)

    def loss(self, logits: Floats, data: object) -> tuple[str, float, bool]:
        return "softmax", -np.log(self._chances(logits)[self._is_target]).mean(), False

    def _chances(self, logits: Floats) -> Floats:
        powers = np.exp(logits)
        return powers / np.bincount(self._slates, powers)[self._slates]


def _boost(
    signals: Floats, names: tuple[str, ...], rows: TrainingRows, start: Floats, seed: int
) -> Forest:
    train, check = (
        lightgbm.Dataset(signals[part], rows.is_target[part], init_score=start[part])
        for part in (~rows.is_check, rows.is_check)
    )
    learning, checking = (
        _SlateSoftmax(rows.is_target[part]) for part in (~rows.is_check, rows.is_check)
    )
    directions = [int(np.sign(SIGNALS[name].weight)) for name in names]
    booster = lightgbm.train(
        {**TREES, "objective": learning.slopes, "monotone_constraints": directions, "seed": seed},
        train,
        MAX_TREES,
        valid_sets=[check],
        feval=checking.loss,
        callbacks=[lightgbm.early_stopping(20, verbose=False)],
    )
    return Forest.of(booster.dump_model()["tree_info"], len(names))


def _calibrate(raw: Ranker, rows: TrainingRows, bias: float) -> Ranker:
    """Platt scaling on the random slates that the fit did not see."""
    slates = rows.is_check & rows.is_random
    is_target = rows.is_target[slates]
    contributions = raw.contributions(rows.signals[slates].T.copy())
    typical = contributions[~is_target].mean(axis=0)
    totals = (contributions - typical).sum(axis=1, keepdims=True)
    (scale,), bias = _logistic(
        totals, is_target, np.zeros(len(totals)), np.ones(1), bias + typical.sum()
    )
    return replace(raw, typical=typical, scale=float(scale), bias=bias)
