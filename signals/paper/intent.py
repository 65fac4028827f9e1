"""Multi-level recent intent (§2.1.1)."""

import numpy as np

from r3rec.data.settings import Settings
from r3rec.signals.numeric.arrays import Floats, Ints, Ragged, kernel, owners_of
from r3rec.signals.paper.timeline import Aged
from r3rec.signals.paper.words import Embed, Words, centroids, heaviest, totals_by_word


def signed_evidence(events: Aged, categories: Ints) -> tuple[Ragged, Floats]:
    """Eq. 1, as g⁺ − g⁻ for each category that a user has met. `categories` has a row an event."""
    # Catalogues list the broad category first, and the narrow one should win a tie.
    return totals_by_word(events.starts, categories[:, ::-1].copy(), events.signed)


def intent_weights(users: Ints, evidence: Floats, sharpness: Floats) -> Floats:
    """Eq. 2: π, a softmax of each user's signed evidence with their sharpness κ."""
    peaks = np.full(len(sharpness), -np.inf)
    np.maximum.at(peaks, users, evidence)
    powers = np.exp(sharpness[users] * (evidence - peaks[users]))
    return powers / np.bincount(users, powers)[users]


def intent_vectors(intents: Words, embed: Embed) -> Floats:
    """Eq. 3: z_u."""
    return centroids(intents, embed)


def top_intents(events: Aged, categories: Ints, settings: Settings) -> Words:
    """The N_intent heaviest categories, among those liked more than disliked."""
    user_count = len(events.starts) - 1
    if "intent" in settings.without:
        return Words.none(user_count)
    met, evidence = signed_evidence(events, categories)
    # With one κ for all, a long history would put all of its weight on a single category.
    masses = np.bincount(owners_of(events.starts), events.decays, user_count)
    weights = intent_weights(
        met.owners, evidence, settings.intent_sharpness / np.maximum(masses, 1)
    )
    return heaviest(met, weights * (evidence > 0), settings.intent_count)


@kernel
def category_weights(intents: Words, slates: Ragged, categories: Ints) -> Floats:
    """For each candidate, the sum of its user's weights for its categories."""
    sums = np.zeros(len(slates.values), np.float32)
    for user in range(len(intents.rows)):
        for slot in range(intents.rows.shape[1]):
            weight = intents.weights[user, slot]
            if weight:
                for place in range(slates.starts[user], slates.starts[user + 1]):
                    for own in range(categories.shape[1]):
                        if categories[slates.values[place], own] == intents.rows[user, slot]:
                            sums[place] += weight
    return sums
