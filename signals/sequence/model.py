"""The trained transformer, as requests use it."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from r3rec.signals.items.projections import bag_sums
from r3rec.signals.numeric.arrays import Columns, Floats, Ints, Ragged, dots, unit

# It is read on import. Its thread would also hang or crash a forked child that exits.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

WINDOW = 32
BATCH_TOKENS = 512
"""So many stay in the processor's cache."""


@dataclass(frozen=True)
class SequenceModel:
    transformer: Ints
    """The bytes of an ONNX model."""
    content_tower: Columns
    known_terms: Ints
    reference: Floats
    """Vectors of a fixed sample of items, against which logits are normalised."""
    reference_log_weights: Floats
    window: int = WINDOW

    @cached_property
    def session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        return onnxruntime.InferenceSession(
            self.transformer.tobytes(), options, ["CPUExecutionProvider"]
        )

    def queries(self, vectors: Floats, histories: Ragged) -> Floats:
        """From each history's item vectors, oldest first, to the next item's, or to zero."""
        ends = histories.starts[1:]
        lengths = np.minimum(ends - histories.starts[:-1], self.window)
        queries = np.zeros((len(ends), vectors.shape[1]), np.float32)
        for length in set(lengths.tolist()) - {0}:
            alike, step = np.flatnonzero(lengths == length), max(BATCH_TOKENS // length, 1)
            for users in (alike[start : start + step] for start in range(0, len(alike), step)):
                rows = histories.values[ends[users, None] + np.arange(-length, 0)]
                queries[users] = self.session.run(None, {"vectors": vectors[rows]})[0]
        return queries

    def average_logits(self, queries: Floats) -> Floats:
        """An item's logit, less this, is the log of how much likelier it is than an average one."""
        logits = dots(self.reference, queries).T.copy() + self.reference_log_weights
        peaks = logits.max(axis=1)
        return peaks + np.log(np.exp(logits - peaks[:, None]).sum(axis=1))

    def new_item_vectors(self, items: Columns) -> Floats:
        """The content tower's, for items that no training event mentions."""
        words = bag_sums(items, self.known_terms, self.content_tower["terms.weight"])
        return unit(dots(items["text"], self.content_tower["text.weight"]) + words)
