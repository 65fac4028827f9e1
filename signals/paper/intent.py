"""Multi-level recent intent (§2.1.1)."""

import math
from collections import defaultdict
from collections.abc import Sequence

from r3rec.data.case import Weights
from r3rec.data.settings import Settings
from r3rec.signals.numeric.arrays import Floats
from r3rec.signals.paper.timeline import Aged
from r3rec.signals.paper.words import Embed, WordsOf, centroid, heaviest


def signed_evidence(events: Sequence[Aged], categories_of: WordsOf) -> Weights:
    """Eq. 1, as g⁺ − g⁻ for each category that the user has met."""
    evidence: Weights = defaultdict(float)
    for event in reversed(events):
        signed = event.polarity * event.decay
        # Catalogues list the broad category first, and the narrow one should win a tie.
        for category in reversed(categories_of(event.item_id)):
            evidence[category] += signed
    return dict(evidence)


def intent_weights(evidence: Weights, sharpness: float) -> Weights:
    """Eq. 2: π, a softmax of the signed evidence with sharpness κ."""
    peak = max(evidence.values(), default=0.0)
    powers = {category: math.exp(sharpness * (g - peak)) for category, g in evidence.items()}
    total = sum(powers.values())
    return {category: power / total for category, power in powers.items()}


def intent_vector(intents: Weights, embed: Embed) -> Floats:
    """Eq. 3: z_u."""
    return centroid(intents, embed)


def top_intents(events: Sequence[Aged], categories_of: WordsOf, settings: Settings) -> Weights:
    """The N_intent heaviest categories, among those liked more than disliked."""
    if "intent" in settings.without or not events:
        return {}
    evidence = signed_evidence(events, categories_of)
    # With one κ for all, a long history would put all of its weight on a single category.
    sharpness = settings.intent_sharpness / sum(event.decay for event in events)
    weights = intent_weights(evidence, sharpness)
    liked = {category: weight for category, weight in weights.items() if evidence[category] > 0}
    return heaviest(liked, settings.intent_count)
