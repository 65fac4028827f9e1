"""What can truly be said for and against each pick, chosen for a whole block at once.

A clause is used only if its claim holds, and those whose evidence moved the score most come first.
"""

from collections.abc import Iterator
from enum import IntEnum, auto
from typing import Any, NamedTuple

import numpy as np

from r3rec.nodes.local.anchors import BEYOND_CHANCE, FEWEST_PEOPLE, LIKE_AUDIENCE
from r3rec.nodes.local.picks import Links, Picks
from r3rec.nodes.shelves import RISING, surges
from r3rec.signals.items.affinity import closest
from r3rec.signals.numeric.arrays import NONE, Floats, Ints, Mask, Ragged, paired_dots
from r3rec.signals.paper.neighbours import neighbour_votes
from r3rec.signals.ranking.ranker import CHANCE

NOTICEABLE = 0.1
"""In log-odds."""
ASKED_FOR = 100.0
"""What the request is about is said first."""
PARTICULAR = 10.0
"""Then what is true of this user, and only then what is true of everyone."""
NARROW = np.log(4)
"""Of a category that holds a quarter of the items."""
DOUBTFUL = 0.2
"""A listed candidate with a lower score is always told what it lacks."""


class Kind(IntEnum):
    """In lower case, the `kind` of an entry of `because`."""

    QUERY = 0
    NEAR_QUERY = auto()
    TRENDING = auto()
    BOUGHT_BEFORE = auto()
    BOUGHT_TOGETHER = auto()
    NEXT_AFTER = auto()
    INSPIRED_BY = auto()
    SIMILAR_ITEM = auto()
    SAME_CATEGORY = auto()
    INTEREST = auto()
    SIMILAR_USERS = auto()
    POPULAR = auto()
    NEW = auto()
    BOOSTED = auto()
    HISTORY = auto()
    CHOSEN_BY = auto()
    UNKNOWN = auto()

    DISLIKED = auto()
    AVOIDED = auto()
    DISLIKED_CATEGORY = auto()
    DISLIKED_KEYWORD = auto()
    LIKE_DISLIKED = auto()
    ALREADY_CHOSEN = auto()
    OFF_QUERY = auto()
    BURIED = auto()
    SUBSTITUTE = auto()
    NOT_CHOSEN_BEFORE = auto()
    NOT_DUE = auto()
    NOT_TRENDING = auto()
    UNLIKE = auto()
    SELDOM_TOGETHER = auto()
    OUTSIDE_INTERESTS = auto()
    OBSCURE = auto()
    WEAK = auto()


_IS_PARTICULAR = np.array([Kind.BOUGHT_TOGETHER <= kind <= Kind.INTEREST for kind in Kind])


class Clause(NamedTuple):
    """For each pick."""

    kind: Kind
    holds: Mask
    strength: Floats | float = 0.0
    subject: Any = NONE
    """An item's row, a phrase's, or a place among the request's wishes."""
    number: Any = 0


def clauses(picks: Picks) -> Ints:
    """Picks × three clauses × kind, subject and number. The kind is NONE for no clause.

    Two speak for a pick, on different grounds. The third says what held it back.
    """
    grounds = np.array([_first(own, len(picks.rows)) for own in _for(picks)]).transpose(2, 0, 1)
    is_no, strengths = picks.scores < CHANCE, grounds[:, :, 3]
    is_particular = _IS_PARTICULAR[grounds[:, :, 0].astype(int)] & (strengths > 0)
    strengths += PARTICULAR * (is_particular & ~is_no[:, None])
    best = np.argsort(-grounds[:, :, 3], axis=1, kind="stable")[:, :2]
    chosen = np.full((len(best), 3, 4), NONE, float)
    chosen[:, :2] = grounds[np.arange(len(best))[:, None], best]
    strengths = chosen[:, :, 3]
    # After what is true of everyone, whatever is true of this user is worth saying.
    least = np.where(chosen[:, 0, 0] == Kind.POPULAR, -1, NOTICEABLE)
    chosen[strengths[:, 1] <= least, 1, 0] = NONE
    chosen[is_no & (strengths[:, 0] <= NOTICEABLE), 0, 0] = NONE
    is_bare = chosen[:, 0, 0] == NONE
    # A shelf is printed, so it has doubts only where there is nothing else to say.
    is_asked = picks.has_history | picks.on("query") | picks.on("avoid")
    if (is_open := picks.is_listed | (is_bare & is_no & is_asked)).any():
        doubts = _first(list(_against(picks, is_no)), len(best)).T
        chosen[is_open, 2] = doubts[is_open]
        chosen[is_no & (chosen[:, 2, 0] != NONE), 1, 0] = NONE
        chosen[np.isin(chosen[:, 2, 0], (Kind.DISLIKED, Kind.ALREADY_CHOSEN)), :2, 0] = NONE
    if (is_bare := is_bare & (chosen[:, 2, 0] == NONE)).any():
        chosen[is_bare, 0] = _first(_last_resorts(picks, is_no), len(best)).T[is_bare]
    return chosen[:, :, :3].astype(np.int64)


def _first(options: list[Clause], count: int) -> Floats:
    """Kind, subject, number and strength × picks, of the first clause that holds."""
    found = np.full((4, count), NONE, float)
    found[3] = -np.inf
    for kind, holds, strength, subject, number in reversed(options):
        if holds.any():
            for row, values in zip(found, (kind, subject, number, strength), strict=True):
                np.copyto(row, values, where=holds)
    return found


def _for(picks: Picks) -> Iterator[list[Clause]]:
    """A list for each ground."""
    block, links, moved = picks.block, picks.links, picks.moved
    if query := picks.adjustments.get("query"):
        wish = 2 * ASKED_FOR, query.causes
        is_near = query.amounts > 0
        yield [
            Clause(Kind.QUERY, is_near & _are_exact_matches(picks), *wish),
            Clause(Kind.NEAR_QUERY, is_near, *wish),
        ]
    if "trending" in picks.adjustments:
        is_rising = picks.on("trending") & (surges(block)[picks.rows] >= RISING)
        yield [Clause(Kind.TRENDING, is_rising, ASKED_FOR)]
    if "boost" in picks.adjustments:
        yield [Clause(Kind.BOOSTED, moved("boost") > 0, PARTICULAR + moved("boost"))]
    if block.may_repeat.any() or picks.is_listed.any():
        yield [Clause(Kind.BOUGHT_BEFORE, picks.purchases.times > 0, ASKED_FOR)]

    is_shared = links.people >= FEWEST_PEOPLE
    together, sequence = moved("chosen_together"), moved("sequence")
    by_people = np.maximum(together, 0) + np.maximum(sequence, 0) + ASKED_FOR * picks.on("together")
    # One broad genre in common, and nothing else, is not worth saying.
    is_narrow = block.catalogue.naming.take(links.category, mode="clip") >= NARROW
    is_close = (links.overlap >= 0.5) | is_narrow & (links.nearby >= LIKE_AUDIENCE)
    is_close |= picks.on("similar")
    shares_one = (links.category != NONE) & is_close
    # A brand's shampoo and its face wash read alike. Where there is more to say, that is left out.
    is_plain = (links.text >= np.where(is_shared, 1.55, 1.25)) | (picks.people < FEWEST_PEOPLE)
    is_alike = links.is_alike & (is_plain | picks.on("similar") | (picks.scores < CHANCE))
    # In a sparse log, the models often tie two items that no two people have both chosen.
    by_models = by_people + np.maximum(moved("similar_items"), 0)
    is_inspired = (links.others != NONE) & (by_models > 0) & ~is_alike & ~shares_one
    is_inspired &= ~picks.on("together") & ~picks.on("similar") & (picks.scores >= CHANCE)
    is_inspired &= picks.people >= FEWEST_PEOPLE  # or the models know little of it
    is_together = (together > 0) | picks.on("together")
    follows = (sequence > 0) & (links.nearby >= LIKE_AUDIENCE) & (links.people >= BEYOND_CHANCE)
    yield [
        Clause(Kind.NEXT_AFTER, follows & ~is_together, by_people, links.others),
        Clause(
            Kind.BOUGHT_TOGETHER,
            is_shared & (is_together | (sequence > 0)),
            by_people,
            links.others,
            links.people,
        ),
        Clause(Kind.INSPIRED_BY, is_inspired, by_models, links.others),
    ]

    by_text = np.maximum(moved("similar_items"), 0) + ASKED_FOR * (moved("similar") > 0)
    by_taste = np.maximum(moved("interests"), 0) + np.maximum(moved("keywords"), 0)
    by_content = (by_text + by_taste) * ~picks.on("together")
    is_of_interest = (picks.interest != NONE) & ~picks.on("query") & ~picks.on("similar")
    # Another item than the one that mattered most, so it is named second.
    other = picks.lookalikes
    has_lookalike = other.is_alike & (other.text >= 1.25) & (other.others != links.others)
    has_lookalike &= ~picks.on("similar")
    yield [
        Clause(Kind.SIMILAR_ITEM, is_alike, by_content, links.others),
        Clause(Kind.SIMILAR_ITEM, has_lookalike, np.minimum(by_content, by_people), other.others),
        Clause(Kind.INTEREST, is_of_interest & (by_taste > by_text), by_content, picks.interest),
        Clause(Kind.SAME_CATEGORY, shares_one, by_content, links.others, links.category),
        Clause(Kind.INTEREST, is_of_interest, by_content, picks.interest),
    ]

    fans = neighbour_votes(*block.neighbours[1:], picks.shown, len(block.catalogue))[1]
    by_fans, by_crowd = moved("similar_users"), moved("popularity")
    # Where no item can be named, they are all that is particular to this user.
    least = np.where(links.others == NONE, -NOTICEABLE, np.maximum(by_crowd, 0))
    has_fans = (fans >= FEWEST_PEOPLE) & (by_fans > least) & picks.has_history
    popularity = block.snapshot.popularity
    many = max(
        FEWEST_PEOPLE, popularity.usual_audience[1], popularity.totals[0].max(initial=0) / 10
    )
    is_popular = picks.people > many
    is_new = (block.catalogue.offers.arrivals[picks.rows] > 0) & (picks.people < FEWEST_PEOPLE)
    yield [
        Clause(Kind.SIMILAR_USERS, has_fans, by_fans, number=fans),
        Clause(Kind.POPULAR, is_popular & (by_crowd > 0), by_crowd / 2, number=picks.people),
        Clause(Kind.NEW, is_new, 2 * NOTICEABLE),
    ]


def _are_exact_matches(picks: Picks) -> Mask:
    """Gift wrap is close to "a gift for a baker", and still no match."""
    wishes, causes = picks.block.wishes, picks.adjustments["query"].causes.tolist()
    return np.array(
        [
            cause != NONE and wishes[request].wanted[cause].match.exact[row]
            for request, row, cause in zip(picks.owners.tolist(), picks.rows, causes, strict=True)
        ],
        bool,
    )


def _last_resorts(picks: Picks, is_no: Mask) -> list[Clause]:
    return [
        Clause(Kind.HISTORY, picks.has_history & ~is_no),
        Clause(Kind.CHOSEN_BY, picks.people >= FEWEST_PEOPLE, number=picks.people),
        Clause(Kind.UNKNOWN, is_no | ~is_no),
    ]


def _against(picks: Picks, is_no: Mask) -> Iterator[Clause]:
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
    return Links.of(block, closest(cosines, disliked, picks.shown).anchors, picks.rows)
