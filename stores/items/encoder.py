"""The frozen text encoder. It loads on first use, so serving known items never pays for it."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np

from r3rec.data.errors import InputError
from r3rec.signals.numeric.arrays import Floats, unit

MAX_TOKENS = 96
CHUNK = 2048
BATCH_TOKENS = 2048
"""A batch of this size stays in the processor's cache."""
_ONE_AT_A_TIME = threading.Lock()  # the tokenizer is not safe across threads


class Encoder:
    def __init__(self, name: str) -> None:
        self.name = name
        self.encode_one = lru_cache(maxsize=8192)(lambda text: self.encode([text])[0])

    def encode(self, texts: Sequence[str], report: Callable[[float], None] | None = None) -> Floats:
        """One unit vector for each text."""
        from r3rec.signals.numeric.precision import fast_arithmetic

        with _ONE_AT_A_TIME, fast_arithmetic():
            model = _load(self.name)
            vectors = np.empty((len(texts), model.get_embedding_dimension()), np.float32)
            done = 0
            for length, rows in _of_equal_length(model, texts):
                chunk, size = [texts[row] for row in rows], max(16, BATCH_TOKENS // length)
                vectors[rows] = model.encode(chunk, batch_size=size, show_progress_bar=False)
                done += len(rows)
                if report:
                    report(done / len(texts))
        return unit(vectors)


def _of_equal_length(model: Any, texts: Sequence[str]) -> Iterator[tuple[int, list[int]]]:
    """Chunks of rows with one count of tokens. Padding is much of the work on short texts."""
    groups = defaultdict(list)
    for start in range(0, len(texts), CHUNK):
        chunk = list(texts[start : start + CHUNK])
        mask = model.preprocess(chunk).get("attention_mask", np.ones((len(chunk), 1), int))
        for row, length in enumerate(mask.sum(1).tolist(), start):
            groups[max(length, 1)].append(row)
    for length, rows in groups.items():
        for start in range(0, len(rows), CHUNK):
            yield length, rows[start : start + CHUNK]


@cache
def _load(name: str) -> Any:
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    logging.disable_progress_bar()
    try:
        # The fused attention kernels are made for long texts, and are slower on these.
        model = SentenceTransformer(name, model_kwargs={"attn_implementation": "eager"})
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"Cannot load the encoder {name!r}: {cause}") from error
    model.max_seq_length = min(model.max_seq_length or MAX_TOKENS, MAX_TOKENS)
    return model
