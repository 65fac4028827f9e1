"""Many strings in two arrays, so that an index opens without reading them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import xxhash

from r3rec.signals.numeric.arrays import Ints, spans, starts_of


@dataclass(frozen=True)
class Texts:
    starts: Ints
    letters: Ints
    """UTF-8."""

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        encoded = [text.encode() for text in texts]
        letters = np.frombuffer(bytearray().join(encoded), np.uint8)
        return cls(starts_of([len(text) for text in encoded]), letters)

    @classmethod
    def joined(cls, parts: Sequence[Texts]) -> Self:
        sizes = np.concatenate([np.diff(part.starts) for part in parts])
        return cls(starts_of(sizes), np.concatenate([part.letters for part in parts]))

    def select(self, rows: Ints) -> Texts:
        first, past = self.starts[rows], self.starts[rows + 1]
        return Texts(starts_of(past - first), self.letters[spans(first, past)])

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> str:
        starts, letters = self._views
        return str(letters[starts[row] : starts[row + 1]], "utf-8")

    def __iter__(self) -> Iterator[str]:
        letters = self.letters.tobytes()
        return (letters[first:past].decode() for first, past in pairwise(self.starts.tolist()))

    @cached_property
    def _views(self) -> tuple[memoryview, memoryview]:
        return self.starts.data, self.letters.data


def text_hash(text: str) -> int:
    return xxhash.xxh3_64_intdigest(text.encode(errors="replace")) >> 1


def text_hashes(texts: Iterable[str]) -> Ints:
    return np.fromiter(map(text_hash, texts), np.int64)
