"""The local judge's model: a linear score, plus monotone trees where there is data for them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from r3rec.data.errors import StoreError
from r3rec.data.result import Verdict
from r3rec.signals.items.affinity import RECENT_HALF_LIFE
from r3rec.signals.numeric.arrays import Floats, Ints, Mask, kernel
from r3rec.signals.ranking.signal_table import SIGNAL_ROWS, SIGNALS

CHANCE = 0.05
STRONG = 0.5
"""The scores of an average item, and of the bar that the surest picks of a top 10 reach."""
AVERAGE_LOG_ODDS = math.log(CHANCE / (1 - CHANCE))
FIXED_BIAS = -6.5
MOST_LEAVES = 16
_STRIP = 256
"""So many candidates' signals stay in the processor's cache for all trees."""
_FIRST_BIT = np.array([(n & -n).bit_length() - 1 for n in range(256)], np.int8)


def verdict_of(score: float) -> Verdict:
    return "No" if score < CHANCE else "Partial" if score < STRONG else "Strong"


class Forest(NamedTuple):
    """Trees laid out for QuickScorer (Lucchese et al. 2015): each split that a candidate exceeds
    rules out the leaves on its left, and the leftmost leaf that remains is the candidate's."""

    signals: Ints
    """Trees × splits, as places among the ranker's signals."""
    thresholds: Floats
    remaining: Ints
    """A bit for each leaf."""
    credits: Floats
    """Trees × leaves × signals. Each step down a tree is credited to the signal it split on."""

    @classmethod
    def of(cls, trees: list[dict[str, Any]], signal_count: int) -> Forest:
        """From the trees of LightGBM's `dump_model`."""
        shape = len(trees), max((tree["num_leaves"] for tree in trees), default=1) - 1
        forest = cls(
            np.zeros(shape, np.int64),
            np.full(shape, np.inf, np.float32),
            np.zeros(shape, np.int32),
            np.zeros((len(trees), MOST_LEAVES, signal_count), np.float32),
        )
        for number, tree in enumerate(trees):
            splits = iter(range(shape[1]))
            forest._lay_out(number, tree["tree_structure"], splits, 0, np.zeros(signal_count))
        return forest

    def _lay_out(
        self, tree: int, node: dict[str, Any], splits: Iterator[int], leaf: int, credit: Floats
    ) -> int:
        """Returns the number of the next leaf after this node's."""
        if "split_feature" not in node:
            self.credits[tree, leaf] = credit
            return leaf + 1
        bounds = [leaf]
        for child in (node["left_child"], node["right_child"]):
            moved = credit.copy()
            value = child.get("leaf_value", child.get("internal_value"))
            moved[node["split_feature"]] += value - node["internal_value"]
            bounds.append(self._lay_out(tree, child, splits, bounds[-1], moved))
        at, rounded = (tree, next(splits)), np.float32(node["threshold"])
        is_above = float(rounded) > node["threshold"]
        self.thresholds[at] = np.nextafter(rounded, -np.inf) if is_above else rounded
        self.signals[at] = node["split_feature"]
        self.remaining[at] = ~((1 << bounds[1]) - (1 << bounds[0]))
        return bounds[-1]


@kernel
def _sums(
    forest: Forest, rows: Ints, bounds: Floats, signals: Floats, linear: Floats, leaves: Floats
) -> Floats:
    """Groups × candidates, from `linear` (signals × groups) and `leaves` (trees × leaves × groups).

    `rows` says where each of the ranker's signals lies in `signals`.
    """
    sums = np.zeros((linear.shape[1], signals.shape[1]), np.float32)
    strip, left = np.empty((len(rows), _STRIP), np.float32), np.empty(_STRIP, np.int32)
    for first in range(0, signals.shape[1], _STRIP):
        width = min(_STRIP, signals.shape[1] - first)
        for signal, row in enumerate(rows):
            low, high = bounds[0, signal], bounds[1, signal]
            for j in range(width):
                strip[signal, j] = min(max(signals[row, first + j], low), high)
            for group in range(len(sums)):
                weight = linear[signal, group]
                if weight:
                    for j in range(width):
                        sums[group, first + j] += weight * strip[signal, j]
        for tree in range(len(leaves)):
            for j in range(width):
                left[j] = -1
            for split in range(forest.signals.shape[1]):
                signal, threshold = forest.signals[tree, split], forest.thresholds[tree, split]
                remaining = forest.remaining[tree, split]
                for j in range(width):
                    left[j] &= remaining if strip[signal, j] > threshold else np.int32(-1)
            for j in range(width):
                byte = left[j] & 255
                left[j] = _FIRST_BIT[byte] if byte else 8 + _FIRST_BIT[left[j] >> 8 & 255]
            for group in range(len(sums)):
                for j in range(width):
                    sums[group, first + j] += leaves[tree, np.uint32(left[j]), group]
    return sums


@dataclass(frozen=True)
class ChoiceModel:
    """The chance that an item is chosen, for one question.

    It names its signals, so the table of signals may grow or be put in another order.
    """

    signals: list[str]
    signal_reasons: list[str]
    weights: Floats
    bounds: Floats
    """The lowest and highest value that each signal counts as. Ages and counts have no natural
    limit, and what was learned on a month of them says nothing of ten years."""
    forest: Forest
    typical: Floats
    """Each reason's raw contribution for an average item."""
    scale: float
    bias: float
    examples: int
    """How many held-out trials it learned from. With none, the weights are the fixed ones."""
    average: float
    """The log-odds of an average item."""
    strong: list[float]
    """And those from which one is Strong, in a list without repeats and in one with them."""

    @classmethod
    def fixed(cls, names: Sequence[str] = tuple(SIGNALS)) -> Self:
        reasons = [SIGNALS[name].reason for name in names]
        weights = np.array([SIGNALS[name].weight for name in names])
        typical, forest = np.zeros(len(set(reasons))), Forest.of([], len(names))
        bounds = np.full((2, len(names)), [[-np.inf], [np.inf]], np.float32)
        calibration = 1.0, FIXED_BIAS, 0, AVERAGE_LOG_ODDS, [0.0, 0.0]
        return cls(list(names), reasons, weights, bounds, forest, typical, *calibration)

    @cached_property
    def reasons(self) -> list[str]:
        return list(dict.fromkeys(self.signal_reasons))

    def log_odds(self, signals: Floats) -> Floats:
        """`signals` is SIGNALS × candidates."""
        raw = _sums(self.forest, self._rows, self.bounds, signals, *self._in_all)[0].astype(float)
        return self.scale * (raw - self.typical.sum()) + self.bias

    def contributions(self, signals: Floats) -> Floats:
        """Candidates × reasons, in log-odds against a typical item."""
        raw = _sums(self.forest, self._rows, self.bounds, signals, *self._by_reason)
        return self.scale * (raw.T - self.typical)

    @cached_property
    def _rows(self) -> Ints:
        if unknown := [name for name in self.signals if name not in SIGNAL_ROWS]:
            raise StoreError(
                f"The index's judge weighs the signal {unknown[0]!r}, which this r3rec lacks. "
                "`r3rec refit` trains it again."
            )
        return np.array([SIGNAL_ROWS[name] for name in self.signals])

    @cached_property
    def _by_reason(self) -> tuple[Floats, Floats]:
        groups = np.equal.outer(self.signal_reasons, self.reasons).astype(np.float32)
        leaves = np.einsum("tls,sr->tlr", self.forest.credits, groups)
        return (self.weights[:, None] * groups).astype(np.float32), np.ascontiguousarray(leaves)

    @cached_property
    def _in_all(self) -> tuple[Floats, Floats]:
        linear, leaves = self._by_reason
        return linear.sum(axis=-1, keepdims=True), leaves.sum(axis=-1, keepdims=True)


@dataclass(frozen=True)
class Ranker:
    """A model for each question, over the same signals. The signals say which one is asked."""

    this_visit: ChoiceModel
    next_visit: ChoiceModel
    recent_half_life: float = RECENT_HALF_LIFE

    @classmethod
    def fixed(cls, names: Sequence[str] = tuple(SIGNALS)) -> Self:
        model = ChoiceModel.fixed(names)
        return cls(model, model)

    @property
    def reasons(self) -> list[str]:
        return self.this_visit.reasons

    @property
    def examples(self) -> int:
        return max(self.this_visit.examples, self.next_visit.examples)

    def scores(self, signals: Floats) -> Floats:
        """Each chance, on the scale that CHANCE and STRONG fix. `signals` is SIGNALS × items."""
        strong, slope = self._scales(signals)
        return _sigmoid(slope * (self._by_question(ChoiceModel.log_odds, signals) - strong))

    def chances(self, scores: Floats, signals: Floats) -> Floats:
        """The probabilities that these scores stand for."""
        strong, slope = self._scales(signals)
        return _sigmoid((np.log(scores) - np.log1p(-scores.clip(max=1 - 1e-15))) / slope + strong)

    def contributions(self, signals: Floats) -> Floats:
        """Candidates × reasons, in the score's log-odds against a typical item."""
        moved = self._by_question(ChoiceModel.contributions, signals)
        return moved * self._scales(signals)[1][:, None]

    def _by_question(
        self, find: Callable[[ChoiceModel, Floats], Floats], signals: Floats
    ) -> Floats:
        is_next: Mask = signals[SIGNAL_ROWS["next_visit"]] > 0
        if is_next.all() or not is_next.any():
            return find(self.next_visit if is_next.any() else self.this_visit, signals)
        parts = (self.this_visit, ~is_next), (self.next_visit, is_next)
        found = np.concatenate([find(model, signals.compress(own, 1)) for model, own in parts])
        return found[np.argsort(np.argsort(is_next, kind="stable"))]

    def _scales(self, signals: Floats) -> Floats:
        kinds = 2 * signals[SIGNAL_ROWS["next_visit"]] + signals[SIGNAL_ROWS["repeats_allowed"]]
        return self._all_scales.take(kinds.astype(np.int64), axis=1, mode="clip")

    @cached_property
    def _all_scales(self) -> Floats:
        models = self.this_visit, self.next_visit
        strong, average = np.array([(bar, own.average) for own in models for bar in own.strong]).T
        return np.array([strong, AVERAGE_LOG_ODDS / (average - strong)])


def _sigmoid(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-log_odds))
