"""The frozen text encoder. It loads on first use, so serving known items never pays for it."""

import threading
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np

from r3rec.data.errors import InputError
from r3rec.signals.arrays import Floats, unit

MAX_TOKENS = 96
CHUNK = 2048
BATCH_CHARACTERS = 5000
"""A batch of this size stays in the processor's cache."""
_ONE_AT_A_TIME = threading.Lock()  # the tokenizer is not safe across threads


class Encoder:
    def __init__(self, name: str) -> None:
        self.name = name
        self.encode_one = lru_cache(maxsize=8192)(lambda text: self.encode([text])[0])

    def encode(self, texts: Sequence[str], report: Callable[[float], None] | None = None) -> Floats:
        """One unit vector for each text."""
        from r3rec.signals.precision import fast_arithmetic

        with _ONE_AT_A_TIME, fast_arithmetic():
            model = _load(self.name)
            vectors = np.empty((len(texts), model.get_embedding_dimension()), np.float32)
            by_length = sorted(range(len(texts)), key=lambda row: len(texts[row]))
            for start in range(0, len(texts), CHUNK):
                rows = by_length[start : start + CHUNK]
                batch = [texts[row] for row in rows]
                size = max(16, BATCH_CHARACTERS // max(len(batch[-1]), 16))
                vectors[rows] = model.encode(batch, batch_size=size, show_progress_bar=False)
                if report:
                    report((start + len(rows)) / len(texts))
        return unit(vectors)


@cache
def _load(name: str) -> Any:
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    logging.disable_progress_bar()
    try:
        model = SentenceTransformer(name)
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"Cannot load the encoder {name!r}: {cause}") from error
    model.max_seq_length = min(model.max_seq_length or MAX_TOKENS, MAX_TOKENS)
    return model
