"""Fitting of the local judge's model on held-out slates."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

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
PRIOR_STRENGTH = 30.0
LEAST_WEIGHT = 0.05
"""As a share of the fixed weight, so that a dislike or an edited intent always counts."""
RANDOM_SLATES = 0.15
"""The weight of their loss, against that of the retrieved slates."""
TOP_HEAVINESS = 0.6
"""A target weighs as its chance to this power. At 0 the many targets that no top 10 could reach
would set the weights."""
LINEAR_SHARE = 0.5
"""Of the linear score that the trees start from. The rest is theirs to shape."""
MAX_TREES = 200
TREES = {
    "learning_rate": 0.08,
    "num_leaves": 12,
    "min_sum_hessian_in_leaf": 10,
    "lambda_l2": 20,
    "feature_fraction": 0.5,
    "max_bin": 63,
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
    is_retrieved: Mask
    offsets: Floats
    is_check: Mask
    """Kept out of the fit, to stop it and to calibrate it."""
    is_served: Mask
    """Retrieved, in a trial that has a row for all that was."""
    base_rates: Floats
    """The share of the catalogue that its trial's user chose."""

    @classmethod
    def joined(cls, parts: Sequence[TrainingRows]) -> TrainingRows:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def trials(self) -> Ints:
        return self.is_first.cumsum() - 1

    def where(self, kept: Mask) -> TrainingRows:
        columns: tuple[Any, ...] = self
        return self if kept.all() else TrainingRows(*(column[kept] for column in columns))


def fit_ranker(rows: TrainingRows, names: tuple[str, ...], seed: int) -> Ranker:
    """Over the signals in `names`. A question with few trials of its own is learned from all."""
    is_next = rows.signals[:, SIGNAL_ROWS["next_visit"]] > 0
    if any(
        rows.is_first[own].sum() < MIN_EXAMPLES or rows.is_target[own].sum() < 5 * MIN_EXAMPLES
        for own in (~is_next, is_next)
    ):
        model = fit_model(rows, names, seed)
        return Ranker(model, model)
    this_visit, next_visit = (
        fit_model(rows.where(own), names, seed) for own in (~is_next, is_next)
    )
    return Ranker(this_visit, next_visit)


def fit_model(rows: TrainingRows, names: tuple[str, ...], seed: int) -> ChoiceModel:
    fixed, examples = ChoiceModel.fixed(names), int(rows.is_first.sum())
    if examples < MIN_EXAMPLES or rows.is_check.all() or not rows.is_served.any():
        return fixed
    signals = rows.signals[:, [SIGNAL_ROWS[name] for name in names]]
    learning, checking = (_ChoiceLoss(rows, part) for part in (~rows.is_check, rows.is_check))
    weights, forest = _linear(signals[learning.part], learning, fixed.weights), fixed.forest
    if rows.is_target.sum() >= MIN_EXAMPLES_FOR_TREES:
        weights = np.where(np.ptp(signals, axis=0) > 0, LINEAR_SHARE * weights, weights)
        forest = _boost(signals, names, (learning, checking), signals @ weights, seed)
    bounds = np.where(fixed.weights == 0, [signals.min(axis=0), signals.max(axis=0)], fixed.bounds)
    raw = replace(fixed, weights=weights, bounds=bounds, forest=forest, examples=examples)
    return _calibrate(raw, rows.where(np.bincount(rows.trials, rows.is_served)[rows.trials] > 0))


class _ChoiceLoss:
    """A cross-entropy of each trial's targets: among the retrieved items, as a top 10 needs, and
    among random ones, as any given slate does. A large order counts for more than a small one, but
    not in proportion."""

    def __init__(self, rows: TrainingRows, part: Mask) -> None:
        self.part, trials = part, rows.trials[part]
        is_target, is_retrieved = rows.is_target[part], rows.is_retrieved[part]
        slates = np.flatnonzero(is_retrieved), np.flatnonzero(is_target | ~is_retrieved)
        kinds = np.repeat([0, 1], list(map(len, slates)))
        places = np.concatenate(slates)
        groups = 2 * trials[places] + kinds
        counts = np.bincount(groups, is_target[places])[groups]
        self._places, self._groups, self._size = places[counts > 0], groups[counts > 0], len(trials)
        masses = np.where(kinds[counts > 0], RANDOM_SLATES, 1) / np.sqrt(counts[counts > 0])
        self._targets = np.flatnonzero(is_target[self._places])
        self._masses, self._counts = masses[self._targets], counts[counts > 0][self._targets]

    def slopes(self, logits: Floats, data: object = None) -> tuple[Floats, Floats]:
        _, first, second = self._terms(logits)
        return self._by_row(first), self._by_row(second)

    def value_and_slope(self, logits: Floats) -> tuple[float, Floats]:
        value, first, _ = self._terms(logits)
        return value, self._by_row(first)

    def metric(self, logits: Floats, data: object) -> tuple[str, float, bool]:
        return "cross-entropy", self._terms(logits)[0], False

    def _terms(self, logits: Floats) -> tuple[float, Floats, Floats]:
        """The loss, its slopes, and a bound on its curvature."""
        chances, targets = self._chances(logits), self._targets
        pulls = self._masses * (DEFAULT_K * self._counts * chances[targets]) ** TOP_HEAVINESS
        totals = np.bincount(self._groups[targets], pulls)[self._groups]
        first = totals * chances
        second = first * (1 - chances)
        first[targets] -= pulls
        return (self._masses - pulls).sum() / TOP_HEAVINESS, first, second

    def _chances(self, logits: Floats) -> Floats:
        powers = np.exp(logits[self._places].astype(float).clip(-300, 300))
        return powers / np.bincount(self._groups, powers)[self._groups]

    def _by_row(self, values: Floats) -> Floats:
        return np.bincount(self._places, values, self._size).astype(float, copy=False)


def _linear(signals: Floats, loss: _ChoiceLoss, prior: Floats) -> Floats:
    """Pulled towards the `prior` weights, and held to their signs."""
    spread = signals.std(axis=0) + 1e-2
    standard = ((signals - signals.mean(axis=0)) / spread).astype(np.float32)

    def penalised(point: Floats) -> tuple[float, Floats]:
        value, errors = loss.value_and_slope(standard @ point.astype(np.float32))
        drift = PRIOR_STRENGTH * (point - prior * spread)
        penalty = float(drift @ drift) / PRIOR_STRENGTH / 2
        return value + penalty, errors.astype(np.float32) @ standard + drift

    bounds = [(w if w > 0 else None, w if w < 0 else None) for w in LEAST_WEIGHT * prior * spread]
    options = {"maxiter": 60}
    return (
        optimize.minimize(penalised, prior * spread, jac=True, bounds=bounds, options=options).x
        / spread
    )


def _boost(
    signals: Floats,
    names: tuple[str, ...],
    losses: tuple[_ChoiceLoss, _ChoiceLoss],
    start: Floats,
    seed: int,
) -> Forest:
    learning, checking = losses
    train, check = (
        lightgbm.Dataset(signals[own.part], np.zeros(own.part.sum()), init_score=start[own.part])
        for own in losses
    )
    directions = [int(np.sign(SIGNALS[name].weight)) for name in names]
    booster = lightgbm.train(
        {**TREES, "objective": learning.slopes, "monotone_constraints": directions, "seed": seed},
        train,
        MAX_TREES,
        valid_sets=[check],
        feval=checking.metric,
        callbacks=[lightgbm.early_stopping(20, verbose=False)],
    )
    return Forest.of(booster.dump_model()["tree_info"], len(names))


def _calibrate(raw: ChoiceModel, rows: TrainingRows) -> ChoiceModel:
    """Platt scaling on trials that the fit did not see, and the bar for Strong in their top 10s.

    What is the same for a whole slate moves no rank, so its weights are fitted only here.
    """
    levels = np.flatnonzero(np.equal(raw.signal_reasons, "history"))
    of_slates = rows.signals[:, [SIGNAL_ROWS[raw.signals[n]] for n in levels]]
    totals = raw.contributions(rows.signals.T.copy()).sum(axis=1)
    scale, *shifts, bias = _logistic(np.column_stack([totals, of_slates]), rows)
    weights = raw.weights.copy()
    weights[levels] += np.array(shifts) / scale
    raw = replace(raw, weights=weights)
    contributions = raw.contributions(rows.signals.T.copy())
    typical = np.average(contributions, 0, np.exp(rows.offsets) * ~rows.is_target + 1e-9)
    totals, bias = (contributions - typical).sum(axis=1), bias + scale * float(typical.sum())
    average = float(special.logit(rows.base_rates[rows.is_first].mean().clip(max=0.5)))

    def bar(is_offered: Mask) -> float:
        order = np.flatnonzero(is_offered)[np.argsort(-totals[is_offered])]
        top = totals[order[round_robin_turns(rows.trials[order]) < DEFAULT_K]]
        least = scale * np.quantile(top, 1 - STRONG_SHARE) + bias if len(top) else average
        return float(max(least, average + LEAST_LIFT))

    is_new = rows.signals[:, SIGNAL_ROWS["repeats"]] == 0
    strong = [bar(rows.is_served & is_new), bar(rows.is_served)]
    return replace(
        raw, typical=typical, scale=scale, bias=float(bias), average=average, strong=strong
    )


def _logistic(columns: Floats, rows: TrainingRows) -> list[float]:
    """A weight for each column, the first of them positive, and then the bias."""
    inputs = np.column_stack([columns - (centre := columns.mean(axis=0)), np.ones(len(columns))])

    def loss(point: Floats) -> tuple[float, Floats]:
        logits, pull = inputs @ point + rows.offsets, np.r_[0, PRIOR_STRENGTH * point[1:-1], 0]
        value = np.logaddexp(0, logits).sum() - logits[rows.is_target].sum() + pull @ point / 2
        return value, (special.expit(logits) - rows.is_target) @ inputs + pull

    start = np.r_[1, np.zeros(columns.shape[1] - 1), FIXED_BIAS]
    bounds = [(LEAST_WEIGHT, None)] + [(None, None)] * columns.shape[1]
    *weights, bias = optimize.minimize(loss, start, jac=True, bounds=bounds).x.tolist()
    return [*weights, bias - centre @ weights]
