"""Vectors at a byte a number. A search waits for memory, and whole numbers add up exactly."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from r3rec.signals.numeric.arrays import Floats, Ints, kernel


class Quantised(NamedTuple):
    codes: Ints
    scales: Floats

    @classmethod
    def of(cls, vectors: Floats) -> Quantised:
        scales = (np.abs(vectors).max(axis=1, initial=0) / 127).astype(np.float32)
        return cls(np.rint(vectors / np.maximum(scales, 1e-30)[:, None]).astype(np.int8), scales)

    @classmethod
    def joined(cls, parts: Sequence[Quantised]) -> Quantised:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def select(self, rows: Any) -> Quantised:
        return Quantised(self.codes[rows], self.scales[rows])

    def vectors(self) -> Floats:
        return self.codes * self.scales[..., None]


@kernel
def code_dot(left: Ints, i: Any, right: Ints, j: int) -> np.float32:
    """Of two rows of codes. Times both scales, it is their vectors' dot product."""
    total = np.int32(0)
    for n in range(left.shape[1]):
        total = np.int32(total + np.int32(left[i, n]) * np.int32(right[j, n]))
    return np.float32(total)
