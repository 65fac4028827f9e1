"""Fitting of the local judge's model on held-out slates."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import lightgbm
import numpy as np
from scipy import optimize, special

from r3rec.data.request import DEFAULT_K
from r3rec.signals.numeric.arrays import Floats, Ints, Mask, round_robin_turns
from r3rec.signals.ranking.ranker import FIXED_BIAS, ChoiceModel, Forest, Ranker
from r3rec.signals.ranking.signal_table import SIGNAL_ROWS, SIGNALS

STRONG_SHARE = 0.3
"""Of the places in held-out top 10s."""
LEAST_LIFT = 1.0
"""In log-odds. However poor the picks are, a Strong one is this far above an average item."""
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


class TrainingRows(NamedTuple):
    """One row for each sampled candidate of each held-out trial, trial by trial."""

    signals: Floats
    is_first: Mask
    """Of its trial."""
    is_target: Mask
    offsets: Floats
    is_check: Mask
    """Kept out of the fit, to stop it and to calibrate it."""
    is_served: Mask
    """Retrieved, in a trial that has a row for all that was."""
    base_rates: Floats
    """The share of the catalogue that its trial's user chose."""

    @classmethod
    def joined(cls, parts: Sequence["TrainingRows"]) -> "TrainingRows":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def trials(self) -> Ints:
        return self.is_first.cumsum() - 1

    def where(self, kept: Mask) -> "TrainingRows":
        return self if kept.all() else TrainingRows(*(column[kept] for column in self))


def fit_ranker(rows: TrainingRows, names: tuple[str, ...], seed: int) -> Ranker:
    """Over the signals in `names`. A question with few trials of its own is learned from all."""
    is_next = rows.signals[:, SIGNAL_ROWS["next_visit"]] > 0
    is_few = [rows.is_first[own].sum() < 5 * MIN_EXAMPLES for own in (~is_next, is_next)]
    if any(is_few):
        return Ranker(*[fit_model(rows, names, seed)] * 2)
    return Ranker(*(fit_model(rows.where(own), names, seed) for own in (~is_next, is_next)))


def fit_model(rows: TrainingRows, names: tuple[str, ...], seed: int) -> ChoiceModel:
    fixed, examples = ChoiceModel.fixed(names), int(rows.is_first.sum())
    if examples < MIN_EXAMPLES or rows.is_check.all() or not rows.is_served.any():
        return fixed
    signals = rows.signals[:, [SIGNAL_ROWS[name] for name in names]]
    train = ~rows.is_check
    weights, bias = _logistic(
        signals[train], rows.is_target[train], rows.offsets[train], fixed.weights, FIXED_BIAS
    )
    forest = fixed.forest
    if rows.is_target.sum() >= MIN_EXAMPLES_FOR_TREES:
        forest = _boost(signals, names, rows, signals @ weights + bias + rows.offsets, seed)
    raw = replace(fixed, weights=weights, forest=forest, bias=bias, examples=examples)
    return _calibrate(raw, rows.where(rows.is_check))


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
    """The cross-entropy of each trial's targets. A large order counts for more than a small one,
    but not in proportion."""

    def __init__(self, rows: TrainingRows, part: Mask) -> None:
        self._trials = rows.is_first[part].cumsum() - 1
        counts = np.bincount(self._trials, rows.is_target[part])[self._trials]
        self._masses = np.sqrt(counts)
        self._wanted = rows.is_target[part] / np.maximum(self._masses, 1)

    def slopes(self, logits: Floats, data: object) -> tuple[Floats, Floats]:
        chances = self._chances(logits)
        return self._masses * chances - self._wanted, self._masses * chances * (1 - chances)

    def loss(self, logits: Floats, data: object) -> tuple[str, float, bool]:
        return "softmax", -np.log(self._chances(logits)) @ self._wanted, False

    def _chances(self, logits: Floats) -> Floats:
        powers = np.exp(logits)
        return powers / np.bincount(self._trials, powers)[self._trials]


def _boost(
    signals: Floats, names: tuple[str, ...], rows: TrainingRows, start: Floats, seed: int
) -> Forest:
    train, check = (
        lightgbm.Dataset(signals[part], rows.is_target[part], init_score=start[part])
        for part in (~rows.is_check, rows.is_check)
    )
    learning, checking = _SlateSoftmax(rows, ~rows.is_check), _SlateSoftmax(rows, rows.is_check)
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


def _calibrate(raw: ChoiceModel, rows: TrainingRows) -> ChoiceModel:
    """Platt scaling on trials that the fit did not see, and the bar for Strong in their top 10s."""
    contributions = raw.contributions(rows.signals.T.copy())
    stands_for = np.exp(rows.offsets) * ~rows.is_target + 1e-9
    typical = np.average(contributions, axis=0, weights=stands_for)
    totals = (contributions - typical).sum(axis=1)
    start = np.ones(1), raw.bias + typical.sum()
    (scale,), bias = _logistic(totals[:, None], rows.is_target, rows.offsets, *start)
    average = float(special.logit(rows.base_rates[rows.is_first].mean().clip(max=0.5)))

    def bar(is_offered: Mask) -> float:
        order = np.flatnonzero(is_offered)[np.argsort(-totals[is_offered])]
        top = totals[order[round_robin_turns(rows.trials[order]) < DEFAULT_K]]
        least = scale * np.quantile(top, 1 - STRONG_SHARE) + bias if len(top) else average
        return float(max(least, average + LEAST_LIFT))

    is_new = rows.signals[:, SIGNAL_ROWS["repeats"]] == 0
    levels = {"average": average, "strong": [bar(rows.is_served & is_new), bar(rows.is_served)]}
    return replace(raw, typical=typical, scale=float(scale), bias=bias, **levels)  # type: ignore[arg-type]
