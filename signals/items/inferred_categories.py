"""Categories for a catalogue that has none."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from r3rec.signals.numeric.arrays import NONE, Floats, Ints, dots, unit

MAX_CLUSTERS = 200
SAMPLE = 30_000


@dataclass(frozen=True)
class InferredCategories:
    centres: Floats
    labels: list[str]

    @classmethod
    def none(cls) -> Self:
        return cls(np.zeros((0, 1), np.float32), [])

    @classmethod
    def fit(cls, vectors: Floats, keyphrases: Sequence[Sequence[str]], seed: int) -> Self:
        """k-means over the item vectors. A cluster is named by the phrases that set it apart."""
        from sklearn.cluster import MiniBatchKMeans

        with_text = np.flatnonzero(vectors.any(axis=1))
        if not len(with_text):
            return cls.none()
        sample = np.random.default_rng(seed).permutation(with_text)[:SAMPLE]
        count = min(MAX_CLUSTERS, math.ceil(math.sqrt(len(with_text) / 2)))
        means = MiniBatchKMeans(count, random_state=seed, n_init=1).fit(vectors[sample])
        overall = Counter(phrase for row in sample for phrase in keyphrases[row])
        labels = []
        for cluster in range(count):
            members = sample[means.labels_ == cluster]
            inside = Counter(phrase for row in members for phrase in keyphrases[row])
            typical = Counter({phrase: n * n / overall[phrase] for phrase, n in inside.items()})
            labels.append(" / ".join(phrase for phrase, _ in typical.most_common(2)))
        return cls(unit(means.cluster_centers_).astype(np.float32), labels)

    def nearest(self, vectors: Floats) -> Ints:
        """The place of each item's label, or NONE for an item without text."""
        if not self.labels:
            return np.full(len(vectors), NONE)
        return np.where(vectors.any(axis=1), dots(vectors, self.centres).argmax(axis=1), NONE)
