"""Similar-user enhancement (§2.3): a user's sketch, the hybrid score and MMR."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from r3rec.data.case import Polarity, Weights
from r3rec.signals.numeric.arrays import Floats, unit
from r3rec.signals.paper.words import Embed, centroid

INTENT_SHARE = 0.3
MMR_RELEVANCE = 0.8


class Sketch(NamedTuple):
    """ψ_v: a user's intents and the keyphrases of what they liked lately."""

    intents: Weights
    keyphrases: Weights

    @classmethod
    def of(cls, intents: Weights, polarity: Polarity) -> "Sketch":
        return cls(intents, polarity["long"]["liked"])

    def text(self) -> str:
        parts = {"Into": self.intents, "Likes": self.keyphrases}
        return " ".join(f"{label} {', '.join(words)}." for label, words in parts.items() if words)

    def dense_view(self, embed: Embed) -> Floats:
        """m_v, from the stored vectors of the sketch's phrases."""
        intents, keyphrases = centroid(self.intents, embed), centroid(self.keyphrases, embed)
        return unit(INTENT_SHARE * intents + (1 - INTENT_SHARE) * keyphrases)

    def sparse_view(self, item_ids: Sequence[str]) -> list[str]:
        """s_v: the sketch's phrases, and a word for each item of the history."""
        phrases = dict.fromkeys([*map(str.lower, self.intents), *self.keyphrases])
        return [*phrases, *(f"#{item_id}" for item_id in item_ids)]


def hybrid_similarity(bm25: Floats, cosines: Floats, sparse_weight: float, cutoff: float) -> Floats:
    """Eq. 6. Z_bm is the best BM25 score, and a normalised score under the cut-off is zero."""
    normalised = bm25 / max(bm25.max(initial=0), 1e-12)
    return sparse_weight * normalised * (normalised >= cutoff) + (1 - sparse_weight) * cosines


def maximal_marginal_relevance(similarities: Floats, cosines: Floats, count: int) -> list[int]:
    """Pick `count` who are like the user, and unlike those picked before."""
    relevance = MMR_RELEVANCE * similarities
    redundancy = np.zeros_like(relevance)
    penalties = (1 - MMR_RELEVANCE) * cosines
    chosen = []
    for _ in range(min(count, len(similarities))):
        best = int((relevance - redundancy).argmax())
        chosen.append(best)
        relevance[best] = -np.inf
        np.maximum(redundancy, penalties[best], out=redundancy)
    return chosen
