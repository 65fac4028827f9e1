"""Cases and frozen slates that are built without an index."""

import numpy as np
from scipy.special import softmax


def candidate(item_id, score, title=None):
    return {
        "item_id": item_id,
        "title": title or f"Game {item_id.removeprefix('sku-')}",
        "score": float(score),
        "verdict": "Partial" if score >= 0.05 else "No",
        "rationale": f"The local reason for {item_id}.",
        "verdict_by": "local",
        "rationale_by": "local",
        "evidence": {
            "categories": ["Strategy"],
            "keyphrases": ["tile laying", "game"],
            "signals": {"coverage_liked": 0.62, "coverage_disliked": 0.11},
            "contributions": {"intent": 0.3},
            "local_score": float(score),
        },
    }


def case(count=20, titles=(), name="Harbour Masters"):
    """Candidates "Game 0", "Game 1", ... with close, falling scores."""
    titles = [*titles, *[None] * count]
    return {
        "history": [{"title": name, "polarity": 1}, {"title": "Loud Party", "polarity": -1}],
        "intents": {"Strategy": 0.75, "Family": 0.25},
        "polarity": {
            "short": {"liked": {"trading": 0.7}, "disliked": {"shouting": 1.0}},
            "long": {"liked": {"trading": 0.5, "railways": 0.4}, "disliked": {}},
        },
        "sketches": ["Strategy; likes auctions"],
        "candidates": [candidate(f"sku-{i}", 0.2 * 0.97**i, titles[i]) for i in range(count)],
    }


def frozen_slates(count, seed=0):
    """The local judge is calibrated and has some skill: the target is drawn by its scores."""
    generator = np.random.default_rng(seed)
    slates = []
    for number in range(count):
        scores = np.sort(softmax(generator.normal(0, 1.2, 20)))[::-1]
        candidates = [candidate(f"sku-{number}-{i}", score) for i, score in enumerate(scores)]
        target = candidates[generator.choice(20, p=scores)]["item_id"]
        slate_case = {**case(name=f"Past {number}"), "candidates": candidates}
        slates.append({"case": slate_case, "target": target, "cluster": number // 2})
    return slates
