"""What can truly be said for each pick."""

from collections.abc import Iterator

import numpy as np

from r3rec.nodes.local.anchors import EVIDENT, FEWEST_PEOPLE
from r3rec.nodes.local.bridges import bridged
from r3rec.nodes.local.clause import ASKED_FOR, DOUBTFUL, NOTICEABLE, PARTICULAR, Clause, Kind
from r3rec.nodes.local.picks import Picks
from r3rec.nodes.shelves import RISING, surges
from r3rec.signals.numeric.arrays import NONE, Mask
from r3rec.signals.paper.neighbours import neighbour_votes
from r3rec.signals.ranking.ranker import CHANCE

NARROW = np.log(4)
"""Of a category that holds a quarter of the items."""
BEYOND_CHANCE = 5
"""Fewer people than this may have chosen two unrelated items by chance."""
LIKE_AUDIENCE = 0.5
ODD = -1.5
"""Of visibility: about one reader in five sees a link."""


def grounds(picks: Picks) -> Iterator[list[Clause]]:
    """A list for each ground, of which the first that holds is used."""
    yield from _of_the_request(picks)
    yield from _of_the_history(picks)
    yield _of_the_crowd(picks)


def last_resorts(picks: Picks, is_no: Mask) -> list[Clause]:
    return [
        Clause(Kind.HISTORY, picks.has_history & ~is_no),
        Clause(Kind.CHOSEN_BY, picks.people >= FEWEST_PEOPLE, number=picks.people),
        Clause(Kind.UNKNOWN, is_no | ~is_no),
    ]


def _of_the_request(picks: Picks) -> Iterator[list[Clause]]:
    block, moved = picks.block, picks.moved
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


def _of_the_history(picks: Picks) -> Iterator[list[Clause]]:
    block, links, moved, anchors = picks.block, picks.links, picks.moved, picks.anchors
    is_about_items = picks.on("together") | picks.on("similar")
    # Many have seen both Toy Story and Terminator 2, and to say so looks like a mistake. Where
    # there is something else to say, no item is named: another would not be the one that mattered.
    is_odd = (anchors.visibility < ODD) & ~is_about_items
    usual, choices = picks.filing.usual(block, picks.owners, is_odd & ~picks.on("query"))
    is_sayable = (usual == NONE) & ~(is_odd & picks.is_listed & (picks.scores < DOUBTFUL))

    is_version = links.is_version & ~picks.on("together")
    is_shared = (links.people >= FEWEST_PEOPLE) & is_sayable & ~is_version
    together, sequence = moved("chosen_together"), moved("sequence")
    by_people = np.maximum(together, 0) + np.maximum(sequence, 0) + ASKED_FOR * picks.on("together")
    # One broad genre in common, and nothing else, is not worth saying.
    is_narrow = block.catalogue.naming.take(links.category, mode="clip") >= NARROW
    is_close = (links.overlap >= 0.5) | is_narrow & (links.nearby >= LIKE_AUDIENCE)
    shares_one = (links.category != NONE) & (is_close | picks.on("similar")) & is_sayable
    # A brand's shampoo and its face wash read alike. Where there is more to say, that is left out.
    is_plain = (links.text >= np.where(is_shared, 1.55, 1.25)) | (picks.people < FEWEST_PEOPLE)
    is_alike = links.is_alike & (is_plain | picks.on("similar") | (picks.scores < CHANCE))
    by_models = by_people + np.maximum(moved("similar_items"), 0)
    is_together, is_evident = (together > 0) | picks.on("together"), anchors.visibility >= EVIDENT
    follows = (sequence > 0) & (links.people >= BEYOND_CHANCE) & is_evident & ~is_together
    is_shared &= is_together | (sequence > 0)
    is_due = (links.others != NONE) & (by_models > 0) & ~(is_alike | is_version | shares_one)
    is_due &= is_sayable & ~is_about_items & (picks.scores >= CHANCE)
    is_due &= is_evident | (picks.people >= FEWEST_PEOPLE)  # or the models know little of it
    is_due &= ~(is_odd & picks.filing.weights.any(axis=1))  # the categories would belie it
    bridges, people = bridged(block, picks.rows, anchors, is_due & ~is_shared & ~is_evident)
    is_sole = anchors.items[:, 1] == NONE
    yield [
        Clause(Kind.NEXT_AFTER, is_shared & follows, by_people, links.others),
        Clause(Kind.BOUGHT_TOGETHER, is_shared, by_people, links.others, links.people),
        Clause(Kind.BOUGHT_WITH_SIMILAR, bridges != NONE, by_models, bridges, people),
        Clause(Kind.BASED_ON, is_due & (is_evident | is_sole & ~is_odd), by_models, links.others),
        Clause(Kind.RECENT_CHOICES, is_due & ~is_sole, by_models, links.others),
    ]

    by_text = np.maximum(moved("similar_items"), 0) + ASKED_FOR * (moved("similar") > 0)
    by_taste = np.maximum(moved("interests"), 0) + np.maximum(moved("keywords"), 0)
    by_content = (by_text + by_taste) * ~picks.on("together")
    is_of_interest = (picks.interest != NONE) & ~picks.on("query") & ~picks.on("similar")
    # Another item than the one that mattered most, so it is named second.
    other = picks.lookalikes
    has_lookalike = other.is_alike & (other.text >= 1.25) & (other.others != links.others)
    has_lookalike &= ~picks.on("similar")
    by_lookalike = np.minimum(by_content, by_people)
    yield [
        Clause(Kind.VERSION_OF, is_version, by_content + by_people, links.others),
        Clause(Kind.SIMILAR_ITEM, is_alike, by_content, links.others),
        Clause(Kind.VERSION_OF, has_lookalike & other.is_version, by_lookalike, other.others),
        Clause(Kind.SIMILAR_ITEM, has_lookalike, by_lookalike, other.others),
        Clause(Kind.USUAL_CATEGORY, usual != NONE, np.maximum(by_content, 0.01), usual, choices),
        Clause(Kind.INTEREST, is_of_interest & (by_taste > by_text), by_content, picks.interest),
        Clause(Kind.SAME_CATEGORY, shares_one, by_content, links.others, links.category),
        Clause(Kind.INTEREST, is_of_interest, by_content, picks.interest),
    ]


def _of_the_crowd(picks: Picks) -> list[Clause]:
    block, moved = picks.block, picks.moved
    fans = neighbour_votes(*block.neighbours[1:], picks.shown, len(block.catalogue))[1]
    by_fans, by_crowd = moved("similar_users"), moved("popularity")
    # Where no item is worth naming, they are most of what is particular to this user.
    least = np.where(picks.anchors.visibility < ODD, -NOTICEABLE, np.maximum(by_crowd, 0))
    has_fans = (fans >= FEWEST_PEOPLE) & (by_fans > least) & picks.has_history
    popularity = block.snapshot.popularity
    many = max(
        FEWEST_PEOPLE, popularity.usual_audience[1], popularity.totals[0].max(initial=0) / 10
    )
    is_popular = picks.people > many
    is_new = (block.catalogue.offers.arrivals[picks.rows] > 0) & (picks.people < FEWEST_PEOPLE)
    return [
        Clause(Kind.SIMILAR_USERS, has_fans, by_fans, number=fans),
        Clause(Kind.POPULAR, is_popular & (by_crowd > 0), by_crowd / 2, number=picks.people),
        Clause(Kind.NEW, is_new, 2 * NOTICEABLE),
    ]
