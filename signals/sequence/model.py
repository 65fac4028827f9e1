"""The trained next-item network, as a request uses it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from r3rec.signals.numeric.arrays import Columns, Floats, Ints, dots

WINDOW = 32


@dataclass(frozen=True)
class SequenceModel:
    transformer: Ints
    """The bytes of an ONNX model."""
    content_tower: Columns
    known_terms: Ints
    reference: Floats
    """Vectors of a fixed sample of items, against which logits are normalised."""
    reference_log_weights: Floats

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        return onnxruntime.InferenceSession(
            self.transformer.tobytes(), options, ["CPUExecutionProvider"]
        )

    def query(self, history: Floats) -> Floats:
        """From the history's item vectors, oldest first, to the next item's."""
        return self._session.run(None, {"vectors": history[None, -WINDOW:]})[0][0, -1]

    def log_lift(self, query: Floats, items: Floats) -> Floats:
        """How much likelier than an average item each is to come next, as a logarithm."""
        logits = dots(self.reference, query[None])[:, 0] + self.reference_log_weights
        peak = logits.max()
        return dots(items, query[None])[:, 0] - (peak + np.log(np.exp(logits - peak).sum()))

    def new_item_vectors(self, items: Columns) -> Floats:
        from r3rec.signals.sequence.transformer import content_vectors

        return content_vectors(self.content_tower, items, self.known_terms)
