"""Users' sequences, cut into the network's training batches."""

from collections.abc import Sequence

import numpy as np

from r3rec.signals.numeric.arrays import Ints
from r3rec.signals.sequence.model import WINDOW

NO_ITEM = -1
# torch compiles and keeps a kernel for each shape that it meets, so batches come in few shapes.
BATCH_STEPS = (1, 2, 3, 5, 8, 12, 16, 24, WINDOW)


def target_count(sequences: Sequence[Ints]) -> int:
    return sum(len(sequence) - 1 for sequence in sequences)


def batches_of(sequences: Sequence[Ints], size: int, random: np.random.Generator) -> list[Ints]:
    """Windows of like length, cut at new places each time, in random order."""
    windows = [window for sequence in sequences for window in _windows(sequence, random)]
    buckets = np.searchsorted(BATCH_STEPS, [len(window) - 1 for window in windows])
    batches = []
    for bucket, steps in enumerate(BATCH_STEPS):
        members = random.permutation(np.flatnonzero(buckets == bucket))
        height = size // steps
        for start in range(0, len(members), height):
            batch = np.full((height, steps + 1), NO_ITEM)
            for row, member in zip(batch, members[start : start + height], strict=False):
                row[: len(windows[member])] = windows[member]
            batches.append(batch)
    return [batches[place] for place in random.permutation(len(batches))]


def _windows(sequence: Ints, random: np.random.Generator) -> list[Ints]:
    if len(sequence) <= WINDOW + 1:
        return [sequence]
    starts = range(-int(random.integers(WINDOW)), len(sequence) - 1, WINDOW)
    return [sequence[max(start, 0) : start + WINDOW + 1] for start in starts]
