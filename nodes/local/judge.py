"""The local judge: a learned score over the evidence, with the reasons that moved it."""

from collections.abc import Sequence

import numpy as np

from r3rec.data.result import Recommendation
from r3rec.nodes.block import Block
from r3rec.nodes.evidence import DECIMALS
from r3rec.nodes.local.clauses import QUOTED_KINDS, QUOTED_SIGNALS, Candidate, UserFacts
from r3rec.nodes.local.rationale import rationale
from r3rec.signals.numeric.arrays import Floats, Ints, Ragged
from r3rec.signals.paper.neighbours import neighbour_votes
from r3rec.signals.ranking.ranker import verdict_of
from r3rec.signals.ranking.signal_table import SIGNAL_ROWS

_SIGNAL_NAMES = tuple(SIGNAL_ROWS)


def rank_locally(
    block: Block, counts: Sequence[int], with_evidence: Sequence[bool]
) -> list[list[Recommendation]]:
    """Each request's best candidates, explained. Words are made for these alone."""
    ranker, catalogue, (slates, signals, closest) = (
        block.snapshot.models.ranker,
        block.catalogue,
        block.evidence,
    )
    chances = ranker.scores(signals)
    # With nothing chosen, this keeps the order and stays under Strong.
    is_blank = np.diff(block.events.chosen.starts) == 0
    chances = np.where(is_blank[slates.owners], chances / (1.001 + chances), chances)
    best = _best(block, chances, np.array(counts))
    shown = Ragged(best.starts, slates.values[best.values])
    signals = signals.take(best.values, axis=1)
    moved = ranker.contributions(signals).round(3)
    values = signals.astype(float).round(DECIMALS)
    _, fans = neighbour_votes(*block.neighbours[1:], shown, len(catalogue))
    facts = zip(
        shown.values.tolist(),
        block.snapshot.popularity.of_items(shown.values)[0].astype(int).tolist(),
        fans.astype(int).tolist(),
        *(closest[kind][best.values].tolist() for kind in QUOTED_KINDS),
        *values[[SIGNAL_ROWS[name] for name in QUOTED_SIGNALS]].tolist(),
        strict=True,
    )
    scores, reasons, amounts = chances[best.values].tolist(), ranker.reasons, moved.tolist()
    strongest = np.array(reasons, object)[np.argsort(-moved, kind="stable")].tolist()
    by_item = values.T.tolist() if any(with_evidence) else []
    likelihoods = ranker.chances(chances[best.values], signals).tolist()

    def recommendation(place: int, user: UserFacts, is_full: bool) -> Recommendation:
        candidate, score = Candidate(user, *next(facts)), scores[place]
        words, verdict = candidate.words, verdict_of(score)
        contributions = dict(zip(reasons, amounts[place], strict=True))
        item: Recommendation = {
            "item_id": words.item_id,
            "title": words.title,
            "score": score,
            "verdict": verdict,
            "rationale": rationale(candidate, verdict, strongest[place], contributions),
            "verdict_by": "local",
            "rationale_by": "local",
            "attributes": catalogue.offers.attributes(candidate.row),
        }
        if is_full:
            item["evidence"] = {
                "categories": list(words.categories),
                "keyphrases": list(block.keyphrase_words(candidate.row)),
                "signals": dict(zip(_SIGNAL_NAMES, by_item[place], strict=True)),
                "contributions": contributions,
                "local_score": score,
                "chance": likelihoods[place],
            }
        return item

    starts, ranked = best.starts.tolist(), []
    for request, is_full in enumerate(with_evidence):
        user, places = UserFacts(block, request), range(starts[request], starts[request + 1])
        ranked.append([recommendation(place, user, is_full) for place in places])
    return ranked


def _best(block: Block, chances: Floats, counts: Ints) -> Ragged:
    """Places among the candidates. A product appears once, unless its variants were given."""
    slates, catalogue = block.evidence.slates, block.catalogue
    owners, products = slates.owners, catalogue.offers.products[slates.values]
    # Ties go by a hash, so that neither the caller's order nor the look of an id decides.
    order = np.lexsort((catalogue.take(slates.values, "fingerprint"), -chances, owners))
    ranked = Ragged(slates.starts, order)
    if (products != slates.values).any():
        is_listed = np.array([own.get("candidates") is not None for own in block.requests])
        products = np.where(is_listed[owners], slates.values, products)[order]
        together = np.lexsort((products, owners))
        is_first = np.ones(len(order), bool)
        is_first[together[1:]] = (np.diff(products[together]) != 0) | (np.diff(owners) != 0)
        ranked = ranked.where(is_first)
    owners = ranked.owners
    return ranked.where(np.arange(len(owners)) - ranked.starts[owners] < counts[owners])
