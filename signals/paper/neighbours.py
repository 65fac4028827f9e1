"""Similar-user enhancement (§2.3): a user's sketch, the hybrid score and MMR."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from r3rec.signals.numeric.arrays import NONE, Floats, Ints, Ragged, kernel, unit
from r3rec.signals.paper.words import Embed, Words, centroids

INTENT_SHARE = 0.3
MMR_RELEVANCE = 0.8


class Sketch(NamedTuple):
    """ψ_v for several users: their intents, and the keyphrases of what they liked lately."""

    intents: Words
    keyphrases: Words

    def dense_view(self, embed: Embed) -> Floats:
        """m_v, from the stored vectors of the sketch's phrases."""
        intents, keyphrases = centroids(self.intents, embed), centroids(self.keyphrases, embed)
        return unit(INTENT_SHARE * intents + (1 - INTENT_SHARE) * keyphrases)

    def sparse_view(self, chosen: Ragged) -> Ragged:
        """s_v: an even term for each of the sketch's phrases, and an odd one for each choice."""
        intents, keyphrases = self.intents.rows, self.keyphrases.rows
        is_intent = (keyphrases[:, :, None] == intents[:, None]).any(axis=2)
        phrases = np.hstack([intents, np.where(is_intent, NONE, keyphrases)])
        users, slots = np.nonzero(phrases != NONE)
        terms = np.concatenate([2 * phrases[users, slots], 2 * chosen.values + 1])
        users = np.concatenate([users, chosen.owners])
        order = np.argsort(users, kind="stable")
        return Ragged.grouped(users[order], terms[order], len(phrases))


def sketch_text(intents: Sequence[str], keyphrases: Sequence[str]) -> str:
    parts = {"Into": intents, "Likes": keyphrases}
    return " ".join(f"{label} {', '.join(words)}." for label, words in parts.items() if words)


def hybrid_similarity(bm25: Floats, cosines: Floats, sparse_weight: float, cutoff: float) -> Floats:
    """Eq. 6 for users × others. Z_bm is the best BM25 score, and what is under the cut-off is 0."""
    normalised = bm25 / np.maximum(bm25.max(axis=1, keepdims=True, initial=0), 1e-12)
    return sparse_weight * normalised * (normalised >= cutoff) + (1 - sparse_weight) * cosines


@kernel
def maximal_marginal_relevance(similarities: Floats, cosines: Floats, count: int) -> Ints:
    """For each user, pick `count` others who are like them, and unlike those picked before.

    `cosines` is users × others × others. Only those with a similarity above zero are picked.
    """
    picked = np.full((len(similarities), count), NONE, np.int64)
    for user in range(len(similarities)):
        is_left, redundancy = similarities[user] > 0, np.zeros(similarities.shape[1])
        for turn in range(count):
            best, best_gain = NONE, -np.inf
            for other in range(len(is_left)):
                gain = MMR_RELEVANCE * similarities[user, other]
                gain -= (1 - MMR_RELEVANCE) * redundancy[other]
                if is_left[other] and gain > best_gain:
                    best, best_gain = other, gain
            if best == NONE:
                break
            picked[user, turn], is_left[best] = best, False
            for other in range(len(is_left)):
                redundancy[other] = max(redundancy[other], cosines[user, best, other])
    return picked


@kernel
def neighbour_votes(similarities: Floats, liked: Ragged, slates: Ragged, item_count: int) -> Floats:
    """For each candidate: its fans' mean similarity over all neighbours, and how many they are.

    `liked` has a list for each entry of `similarities`, in which NaN stands for nobody.
    """
    votes, places = np.zeros((2, len(slates.values)), np.float32), np.zeros(item_count, np.int32)
    width = similarities.shape[1]
    for user in range(len(similarities)):
        voters = 0
        for slot in range(width):
            voters += not np.isnan(similarities[user, slot])
        for place in range(slates.starts[user], slates.starts[user + 1]):
            places[slates.values[place]] = place + 1
        for slot in range(width):
            neighbour = user * width + slot
            for entry in range(liked.starts[neighbour], liked.starts[neighbour + 1]):
                place = places[liked.values[entry]]
                if place > slates.starts[user]:
                    votes[0, place - 1] += similarities[user, slot] / voters
                    votes[1, place - 1] += 1
    return votes
