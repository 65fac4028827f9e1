"""The frozen text encoder. It loads on first use, so serving known items never pays for it."""

import os
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import BaseModel

from r3rec.data.errors import InputError, StoreError
from r3rec.signals.numeric.arrays import Floats, unit

MAX_TOKENS = 96
CHUNK = 2048
BATCH_TOKENS = 2048
"""A batch of this size stays in the processor's cache."""
PROBE = "Two blue enamel camping mugs, 350 ml, and a jazz record."
SAME_WEIGHTS = 0.9999
_ONE_AT_A_TIME = threading.Lock()  # the tokenizer is not safe across threads


class EncoderIdentity(BaseModel):
    """A name may come to stand for other weights, so an encoder is known by what it computes."""

    name: str
    probe: list[float]

    @classmethod
    def of(cls, name: str) -> Self:
        """Of the weights that are behind the name now."""
        with _ONE_AT_A_TIME:
            return cls(name=name, probe=_load(name, _last_written(name))[1].round(6).tolist())

    def matches(self, probe: Sequence[float] | Floats) -> bool:
        return len(probe) == len(self.probe) and float(np.dot(probe, self.probe)) >= SAME_WEIGHTS


class Encoder:
    def __init__(self, identity: EncoderIdentity) -> None:
        self.identity = identity
        self.width = len(identity.probe)
        self.key = f"{identity.name} {identity.probe[:16]}"
        """The same for the same weights."""

    @contextmanager
    def loaded(self) -> Iterator[Any]:
        """The model, for one thread at a time."""
        name = self.identity.name
        with _ONE_AT_A_TIME:
            model, probe = _load(name, _last_written(name))
            if not self.identity.matches(probe):
                _load.cache_clear()  # this process may hold the older weights
                model, probe = _load(name, _last_written(name))
            if not self.identity.matches(probe):
                raise StoreError(
                    f"The encoder {name!r} is no longer the one that this index was fitted with. "
                    "Put that one back, or run `r3rec refit` to encode the items again."
                )
            yield model

    def encode(self, texts: Sequence[str], report: Callable[[float], None] | None = None) -> Floats:
        """One unit vector for each text."""
        vectors = np.empty((len(texts), self.width), np.float32)
        if not texts:
            return vectors
        from r3rec.signals.numeric.precision import fast_arithmetic

        with self.loaded() as model:
            done = 0
            for length, rows in _of_equal_length(model, texts):
                chunk, size = [texts[row] for row in rows], max(16, BATCH_TOKENS // length)
                with fast_arithmetic():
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


def _last_written(name: str) -> int:
    """Of a model in a folder."""
    return max((file.stat().st_mtime_ns for file in Path(name).glob("*.*")), default=0)


@cache
def _load(name: str, version: int) -> tuple[Any, Floats]:
    """The model, and its vector for PROBE."""
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    logging.disable_progress_bar()
    # The fused attention kernels are made for long texts, and are slower on these.
    load = partial(SentenceTransformer, name, model_kwargs={"attn_implementation": "eager"})
    try:
        try:  # asked for updates first, an unreachable hub takes minutes to give up on
            model = load(local_files_only=True)
        except OSError:
            model = load()
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"Cannot load the encoder {name!r}: {cause}") from error
    model.max_seq_length = min(model.max_seq_length or MAX_TOKENS, MAX_TOKENS)
    return model, unit(model.encode(PROBE, show_progress_bar=False).astype(float))


def _after_fork() -> None:
    global _ONE_AT_A_TIME
    _ONE_AT_A_TIME = threading.Lock()
    if torch := sys.modules.get("torch"):  # OpenMP would wait for ever for the parent's threads
        torch.set_num_threads(1)


os.register_at_fork(after_in_child=_after_fork)
