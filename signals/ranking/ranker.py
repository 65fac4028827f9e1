"""The local judge's model: a linear score, plus monotone trees where there is data for them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numba import njit

from r3rec.data.result import Verdict
from r3rec.signals.numeric.arrays import Floats, Ints
from r3rec.signals.ranking.signal_table import REASONS, SIGNALS

CHANCE = 0.05
STRONG = 0.5
FIXED_BIAS = -6.5
REASON_OF_SIGNAL = np.array([REASONS.index(signal.reason) for signal in SIGNALS.values()])


def verdict_of(score: float) -> Verdict:
    return "No" if score < CHANCE else "Partial" if score < STRONG else "Strong"


@dataclass(frozen=True)
class Forest:
    """Trees as flat arrays of nodes. A node's value is the mean prediction below it."""

    roots: Ints
    signals: Ints
    """The signal that a node splits on, or -1 at a leaf."""
    thresholds: Floats
    first_children: Ints
    """The second child follows the first."""
    values: Floats

    @classmethod
    def of(cls, trees: list[dict[str, Any]]) -> Self:
        """From the trees of LightGBM's `dump_model`."""
        nodes = [tree["tree_structure"] for tree in trees]
        children = []
        for node in nodes:  # grows as it goes: a breadth-first walk
            children.append(len(nodes))
            nodes += [node[side] for side in ("left_child", "right_child") if side in node]
        return cls(
            roots=np.arange(len(trees), dtype=np.int32),
            signals=np.array([node.get("split_feature", -1) for node in nodes], np.int32),
            thresholds=np.array([node.get("threshold", 0) for node in nodes], float),
            first_children=np.array(children, np.int32),
            values=np.array([n.get("leaf_value", n.get("internal_value")) for n in nodes], float),
        )

    def contributions(self, signals: Floats) -> Floats:
        """Each step down a tree moves the prediction. The signal it split on gets the credit."""
        return _walk(
            self.roots, self.signals, self.thresholds, self.first_children, self.values, signals
        )


@njit(cache=True, nogil=True)
def _walk(
    roots: Ints,
    splits: Ints,
    thresholds: Floats,
    first_children: Ints,
    values: Floats,
    signals: Floats,
) -> Floats:
    """All rows go down a tree together, so that no step waits for the one before it."""
    credit = np.zeros(signals.shape)
    rows, nodes = np.empty(len(signals), np.uint32), np.empty(len(signals), np.uint32)
    for root in roots:
        walking = len(signals) if splits[root] >= 0 else 0
        for row in range(walking):
            rows[row], nodes[row] = row, root
        while walking:
            kept = 0
            for place in range(walking):
                row, node = rows[place], nodes[place]
                signal = np.uint32(splits[node])
                child = np.uint32(first_children[node] + (signals[row, signal] > thresholds[node]))
                credit[row, signal] += values[child] - values[node]
                rows[kept], nodes[kept] = row, child
                kept += splits[child] >= 0
            walking = kept
    return credit


@dataclass(frozen=True)
class Ranker:
    weights: Floats
    forest: Forest
    typical: Floats
    """Each reason's raw contribution for an average item."""
    scale: float
    bias: float
    examples: int
    """How many held-out events it learned from. With none, the weights are the fixed ones."""

    @classmethod
    def fixed(cls, names: tuple[str, ...] = tuple(SIGNALS)) -> Self:
        weights = np.array([signal.weight * (name in names) for name, signal in SIGNALS.items()])
        return cls(weights, Forest.of([]), np.zeros(len(REASONS)), 1.0, FIXED_BIAS, 0)

    @cached_property
    def _reason_matrix(self) -> Floats:
        return np.eye(len(REASONS))[REASON_OF_SIGNAL]

    def contributions(self, signals: Floats) -> Floats:
        """Candidates × REASONS, in log-odds against an average item. They add up to the score."""
        by_signal = signals * self.weights + self.forest.contributions(signals)
        return self.scale * (np.einsum("cs,sr->cr", by_signal, self._reason_matrix) - self.typical)

    def scores(self, contributions: Floats) -> Floats:
        """The chance that an item is the next positive one, were it among 19 random ones."""
        return 1 / (1 + np.exp(-contributions.sum(axis=1) - self.bias))
