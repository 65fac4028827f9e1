"""The local judge: a learned score over the evidence, with the reasons that moved it."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from r3rec.data.result import Recommendation
from r3rec.nodes.adjustment import Adjustment
from r3rec.nodes.block import Block
from r3rec.nodes.evidence import DECIMALS
from r3rec.nodes.local.picks import Picks
from r3rec.nodes.local.rationale import rationales
from r3rec.nodes.local.steering import steering
from r3rec.nodes.rules.arrangement import arranged
from r3rec.nodes.rules.boosts import boosts
from r3rec.nodes.shelves import shelf_adjustments
from r3rec.signals.numeric.arrays import Floats, Ragged
from r3rec.signals.ranking.ranker import AVERAGE_LOG_ODDS, verdict_of
from r3rec.signals.ranking.signal_table import SIGNAL_ROWS

_SIGNAL_NAMES = tuple(SIGNAL_ROWS)


def rank_locally(
    block: Block, counts: Sequence[int], with_evidence: Sequence[bool]
) -> list[list[Recommendation]]:
    """Each request's best candidates, explained. Words are made for these alone."""
    ranker, (slates, signals) = block.snapshot.models.ranker, block.evidence
    learned = ranker.scores(signals)
    # With nothing chosen, this keeps the order and stays under Strong.
    is_blank = np.diff(block.events.chosen.starts) == 0
    learned = np.where(is_blank[slates.owners], learned / (1.001 + learned), learned)
    adjustments = [
        *shelf_adjustments(block, slates),
        *steering(block, slates),
        *boosts(block, slates),
    ]
    kept = np.min([np.ones(len(block)), *(own.kept for own in adjustments)], axis=0)
    scores = _adjusted(learned, kept[slates.owners], adjustments) if adjustments else learned

    best = arranged(block, slates, scores, np.array(counts))
    shown, signals = Ragged(best.starts, slates.values[best.values]), signals.take(best.values, 1)
    moved = (ranker.contributions(signals) * kept[shown.owners, None]).round(3)
    picks = Picks(
        block,
        shown,
        scores[best.values],
        dict(zip(ranker.reasons, moved.T, strict=True)),
        {own.name: own.at(best.values) for own in adjustments},
    )
    items = _recommendations(picks)
    if any(with_evidence):
        chances = ranker.chances(learned[best.values], signals)
        _add_evidence(items, picks, with_evidence, signals, moved, chances)
    return [items[first:past] for first, past in pairwise(best.starts.tolist())]


def _adjusted(learned: Floats, kept: Floats, adjustments: list[Adjustment]) -> Floats:
    amounts, inside = (
        np.sum([own.amounts for own in adjustments], axis=0),
        learned.clip(1e-15, 1 - 1e-15),
    )
    log_odds = (
        AVERAGE_LOG_ODDS + kept * (np.log(inside / (1 - inside)) - AVERAGE_LOG_ODDS) + amounts
    )
    scores = 1 / (1 + np.exp(-log_odds.clip(-600, 36)))
    return np.where((kept == 1) & (amounts == 0), learned, scores)


def _recommendations(picks: Picks) -> list[Recommendation]:
    catalogue, rows = picks.block.catalogue, picks.rows.tolist()
    facts = (
        map(catalogue.words, rows),
        map(catalogue.offers.attributes, rows),
        picks.scores.tolist(),
    )
    return [
        {
            "item_id": words.item_id,
            "title": words.title,
            "score": score,
            "verdict": verdict_of(score),
            "rationale": sentence,
            "because": because,
            "verdict_by": "local",
            "rationale_by": "local",
            "attributes": attributes,
        }
        for words, attributes, score, (sentence, because) in zip(
            *facts, rationales(picks), strict=True
        )
    ]


def _add_evidence(
    items: list[Recommendation],
    picks: Picks,
    with_evidence: Sequence[bool],
    signals: Floats,
    moved: Floats,
    chances: Floats,
) -> None:
    block, reasons = picks.block, picks.block.snapshot.models.ranker.reasons
    further = [
        (name, own.applies.tolist(), (own.amounts.round(3) + 0).tolist())
        for name, own in picks.adjustments.items()
    ]
    columns = picks.owners, picks.rows, signals.T.astype(float).round(DECIMALS), moved, chances
    for place, (request, row, values, amounts, chance) in enumerate(
        zip(*(c.tolist() for c in columns), strict=True)
    ):
        if with_evidence[request]:
            contributions = dict(zip(reasons, amounts, strict=True))
            for name, applies, own in further:
                if applies[request]:
                    contributions[name] = own[place]
            items[place]["evidence"] = {
                "categories": list(block.catalogue.words(row).categories),
                "keyphrases": list(block.keyphrase_words(row)),
                "signals": dict(zip(_SIGNAL_NAMES, values, strict=True)),
                "contributions": contributions,
                "local_score": items[place]["score"],
                "chance": chance,
            }
