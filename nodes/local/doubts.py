"""What can truly be said against each pick."""

from collections.abc import Iterator

import numpy as np

from r3rec.nodes.local.anchors import FEWEST_PEOPLE
from r3rec.nodes.local.clause import DOUBTFUL, NOTICEABLE, Clause, Kind
from r3rec.nodes.local.picks import Links, Picks
from r3rec.nodes.shelves import RISING, surges
from r3rec.signals.items.affinity import closest
from r3rec.signals.numeric.arrays import NONE, Mask, Ragged, paired_dots


def doubts(picks: Picks, is_no: Mask) -> Iterator[Clause]:
    """What the user or the shop has said comes before what the judge infers."""
    block, links, moved, own = picks.block, picks.links, picks.moved, picks.adjustments
    disliked = _closest_dislikes(picks)
    yield Clause(Kind.DISLIKED, disliked.others == picks.rows)
    if "avoid" in own:
        yield Clause(Kind.AVOIDED, moved("avoid") < -1, subject=own["avoid"].causes)
    if streaks := own.get("dislike_streak"):
        naming, is_long = block.catalogue.naming, streaks.amounts < -3 * NOTICEABLE
        is_named = naming[np.minimum(streaks.causes, len(naming) - 1)] > 0
        yield Clause(Kind.DISLIKED_CATEGORY, is_long & is_named, subject=streaks.causes)
        is_keyword = (block.keyphrases_of(picks.rows) == streaks.causes[:, None]).any(axis=1)
        yield Clause(Kind.DISLIKED_KEYWORD, is_long & is_keyword, subject=streaks.causes)
    is_like = disliked.is_alike & (moved("dislikes") < -NOTICEABLE)
    yield Clause(Kind.LIKE_DISLIKED, is_like, subject=disliked.others)
    products, seen = block.catalogue.offers.products, block.seen
    had = set(zip(seen.owners.tolist(), products[seen.values].tolist(), strict=True))
    pairs = zip(picks.owners.tolist(), products[picks.rows].tolist(), strict=True)
    is_doubtful, has_history = picks.scores < DOUBTFUL, picks.has_history
    yield Clause(Kind.ALREADY_CHOSEN, np.fromiter(map(had.__contains__, pairs), bool) & is_doubtful)
    if "query" in own:
        yield Clause(Kind.OFF_QUERY, moved("query") < 0, subject=own["query"].causes)
    yield Clause(Kind.BURIED, moved("boost") < 0)
    yield Clause(Kind.SUBSTITUTE, (moved("together") < -3) & links.is_alike, subject=links.others)
    if "again" in own:
        yield Clause(Kind.NOT_CHOSEN_BEFORE, picks.on("again") & (picks.purchases.times == 0))
        yield Clause(
            Kind.NOT_DUE, picks.on("again") & (picks.purchases.times > 1) & (moved("again") < 0.5)
        )
    if "trending" in own:
        yield Clause(Kind.NOT_TRENDING, picks.on("trending") & (surges(block)[picks.rows] < RISING))
    yield Clause(Kind.UNLIKE, (moved("similar") < 0) & ~links.is_alike)

    yield from _inferred_doubts(picks, is_doubtful)
    yield Clause(Kind.WEAK, is_doubtful & (has_history | is_no))


def _inferred_doubts(picks: Picks, is_doubtful: Mask) -> Iterator[Clause]:
    """Of those that hold, the one whose evidence did least for the score."""
    block, links, moved, intents = picks.block, picks.links, picks.moved, picks.block.intents
    is_named = block.catalogue.naming.take(intents.rows, mode="clip") * intents.weights > 0
    has_interests = is_named.sum(axis=1)[picks.owners] > 0
    is_outside, has_text = picks.interest == NONE, block.keyphrases_of(picks.rows)[:, 0] != NONE
    is_unlike = ~links.is_alike & (links.category == NONE) & is_outside & has_text
    is_apart = (links.people < FEWEST_PEOPLE) & (moved("chosen_together") <= 0)
    is_rare = picks.people <= min(block.snapshot.popularity.usual_audience[0], 20)
    by_people, by_taste = moved("chosen_together") + moved("sequence"), moved("interests")
    inferred = [
        (Kind.SELDOM_TOGETHER, picks.has_history & is_apart, by_people),
        (Kind.OUTSIDE_INTERESTS, has_interests & is_outside & ~picks.on("query"), by_taste),
        (Kind.UNLIKE, picks.has_history & is_unlike & is_apart, moved("similar_items")),
        (Kind.OBSCURE, is_rare, moved("popularity")),
    ]
    amounts = np.array(
        [np.where(holds & is_doubtful, amount, np.inf) for _, holds, amount in inferred]
    )
    for place, (kind, *_) in enumerate(inferred):
        yield Clause(kind, (amounts.argmin(axis=0) == place) & (amounts[place] < NOTICEABLE))


def _closest_dislikes(picks: Picks) -> Links:
    block = picks.block
    disliked = block.events.rows.where(block.events.signs < 0)
    columns, places = block.catalogue.columns_for(np.append(disliked.values, picks.rows), ["text"])
    theirs, own = np.split(places, [len(disliked.values)])
    texts = columns["text"]
    cosines = paired_dots(
        texts, Ragged(disliked.starts, theirs), texts, Ragged(picks.shown.starts, own)
    )
    return Links.of(
        block, closest(cosines, disliked, picks.shown).anchors, picks.rows, picks.filing
    )
