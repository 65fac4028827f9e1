"""The local judge: a learned score over the evidence, with the reasons that moved it."""

import zlib

from r3rec.data.result import Recommendation
from r3rec.nodes.context import Context
from r3rec.nodes.evidence_table import signal_matrix
from r3rec.nodes.local.clauses import Candidate, UserFacts
from r3rec.nodes.local.rationale import rationale
from r3rec.nodes.state import State
from r3rec.signals.ranking.ranker import verdict_of
from r3rec.signals.ranking.signal_table import REASONS


def rank_locally(state: State, context: Context, count: int) -> list[Recommendation]:
    """The best `count` candidates, explained."""
    ranker, catalogue = context.snapshot.models.ranker, context.catalogue(state)
    item_ids = list(state["evidence"])
    contributions = ranker.contributions(signal_matrix(state))
    chances = ranker.scores(contributions)
    if not any(event["polarity"] >= 0 for event in state["events"]):
        chances = chances / (1.001 + chances)  # keeps the order, and stays under Strong
    scores, moved = chances.tolist(), contributions.round(3)
    # Ties go by a hash, so that neither the caller's order nor the look of an id decides.
    order = sorted(range(len(scores)), key=lambda i: (-scores[i], zlib.crc32(item_ids[i].encode())))
    reader = UserFacts(state, catalogue, context.snapshot.corpus.clusters.labels)

    def recommendation(place: int) -> Recommendation:
        item_id, score = item_ids[place], scores[place]
        verdict, found = verdict_of(score), state["evidence"][item_id]
        reasons = dict(zip(REASONS, moved[place].tolist(), strict=True))
        return {
            "item_id": item_id,
            "title": catalogue.title(item_id),
            "score": score,
            "verdict": verdict,
            "rationale": rationale(Candidate(reader, item_id, found), verdict, reasons),
            "verdict_by": "local",
            "rationale_by": "local",
            "evidence": {
                "categories": list(catalogue.categories(item_id)),
                "keyphrases": list(
                    state["keyphrases"].get(item_id) or catalogue.keyphrases(item_id)
                ),
                "signals": found["signals"],
                "contributions": reasons,
                "local_score": score,
            },
        }

    return [recommendation(place) for place in order[:count]]
