"""The last step: one variant of a product, `max_per`, `variety`, and the cut to k.

Rules choose which items come back. They change no score, and the best still comes first.
"""

import numpy as np

from r3rec.data.request import Request
from r3rec.nodes.block import Block
from r3rec.nodes.rules.filters import CATEGORY
from r3rec.signals.items.families import Families, bag_kinship, weigh_bag
from r3rec.signals.numeric.arrays import NONE, Floats, Ints, Mask, Ragged, kernel, padded
from r3rec.stores.items.catalogue import Catalogue

DEFAULT_VARIETY = 0.08
VARIED_SHELVES = ("for_you", "together", "trending")
DISTANT_KIN, CLOSE_KIN = 0.2, 0.7
SAME_TEXT = 0.95


def arranged(block: Block, slates: Ragged, scores: Floats, counts: Ints) -> Ragged:
    """Each request's places among the candidates, best first."""
    catalogue, ranked = block.catalogue, _ranked(block, slates, scores)
    varieties = np.array([_variety(block, request) for request in range(len(block))])
    offered = Ragged(ranked.starts, slates.values[ranked.values])
    groups, limits = _all_groups(block, offered)
    columns, places = catalogue.columns_for(offered.values, ["words", "text"])
    own = scores[ranked.values].clip(1e-300, 1 - 1e-16)
    return ranked.where(
        _chosen(
            Ragged(ranked.starts, places),
            np.log(own / (1 - own)),
            counts,
            2 * varieties / (1 - 0.9 * varieties),  # in log-odds, for each relative on the shelf
            _is_repeat(block, offered),
            groups,
            limits,
            catalogue.lookups.families,
            columns["words"],
            columns["text"],
        )
    )


def groups_of(request: Request, catalogue: Catalogue, rows: Ints) -> tuple[Ints, Ints]:
    """Items × the groups that `max_per` puts each in, padded with NONE, and each group's limit.

    A category that holds most of the catalogue, or that the request asks for, is no group.
    """
    parts, limits = [], list[int]()
    for name, limit in (request.get("max_per") or {}).items():
        if name == CATEGORY and name not in catalogue.attributes:
            keys = catalogue.take(rows, "category_rows").astype(float)
            asked = [*(request.get("include_categories") or ()), request.get("query") or ""]
            free = [NONE, *catalogue.broad_categories, *catalogue.phrase_rows(asked)]
            keys[np.isin(keys, free)] = np.nan
        else:
            keys = catalogue.attributes[name].keys[rows, None]
        distinct, numbers = np.unique(keys, return_inverse=True)
        parts.append(np.where(np.isnan(keys), NONE, numbers.reshape(keys.shape) + len(limits)))
        limits += [min(limit, len(catalogue))] * len(distinct)
    return np.hstack(parts), np.array(limits, np.int64)


@kernel
def first_within_caps(is_open: Mask, groups: Ints, limits: Ints, count: int) -> Ints:
    """The places of the first items that are open and break no cap."""
    room, found, size = limits.copy(), np.empty(count, np.int64), 0
    for place in range(len(groups)):
        if size < count and is_open[place] and _has_room(groups[place], room):
            _take_room(groups[place], room)
            found[size] = place
            size += 1
    return found[:size]


def _variety(block: Block, place: int) -> float:
    """Whoever asks for one sort of thing, or lists the candidates, expects near-duplicates."""
    request = block.requests[place]
    if (stated := request.get("variety")) is not None:
        return stated
    is_open = (
        request.get("candidates") is None and (request.get("shelf") or "for_you") in VARIED_SHELVES
    )
    return DEFAULT_VARIETY * (
        is_open and not (place in block.wishes and block.wishes[place].wanted)
    )


def _ranked(block: Block, slates: Ragged, scores: Floats) -> Ragged:
    """A product appears once, unless its variants were given."""
    owners, products = slates.owners, block.catalogue.offers.products[slates.values]
    # Ties go by a hash, so that neither the caller's order nor the look of an id decides.
    order = np.lexsort((block.catalogue.take(slates.values, "fingerprint"), -scores, owners))
    ranked = Ragged(slates.starts, order)
    if (products == slates.values).all():
        return ranked
    is_listed = np.array([own.get("candidates") is not None for own in block.requests])
    products = np.where(is_listed[owners], slates.values, products)[order]
    together = np.lexsort((products, owners))
    is_first = np.ones(len(order), bool)
    is_first[together[1:]] = (np.diff(products[together]) != 0) | (np.diff(owners) != 0)
    return ranked.where(is_first)


def _all_groups(block: Block, offered: Ragged) -> tuple[Ints, Ints]:
    groups, limits = np.zeros((len(offered.values), 0), np.int64), np.zeros(0, np.int64)
    for place, request in enumerate(block.requests):
        if request.get("max_per"):
            own, more = groups_of(request, block.catalogue, offered.row(place))
            groups = padded(groups, own.shape[1], NONE)
            own = np.where(own == NONE, NONE, own + len(limits))
            groups[slice(*offered.starts[place : place + 2]), : own.shape[1]] = own
            limits = np.append(limits, more)
    return groups, limits


def _is_repeat(block: Block, offered: Ragged) -> Mask:
    """Someone who keeps buying five kinds of bag wants all five."""
    if not block.may_repeat.any():
        return np.zeros(len(offered.values), bool)
    had = (block.past.users << 32 | block.past.items)[block.may_repeat[block.past.users]]
    return np.isin(offered.owners << 32 | offered.values, had)


@kernel
def _chosen(
    ranked: Ragged,
    log_odds: Floats,
    counts: Ints,
    costs: Floats,
    is_exempt: Mask,
    groups: Ints,
    limits: Ints,
    families: Families,
    bags: Ints,
    texts: Floats,
) -> Mask:
    """Greedily, as in MMR. A cost only grows, so it is brought up to date for the leader alone."""
    is_chosen, room, worth = np.zeros(len(log_odds), np.bool_), limits.copy(), log_odds.copy()
    compared = np.zeros(len(log_odds), np.int64)
    for request, count in enumerate(counts):
        first, past = ranked.starts[request], ranked.starts[request + 1]
        cost = costs[request] if past - first > count else 0.0
        picks, size, reached = np.empty(count, np.int64), 0, first
        weights = np.empty((past - first if cost else 0, bags.shape[1]), np.float32)
        while size < count and first < past:
            # No candidate beyond the first untouched one can lead.
            leader = first + np.argmax(worth[first : min(reached + 1, past)])
            if worth[leader] == -np.inf:
                break
            row = ranked.values[leader]
            if leader == reached:
                reached += 1
                if cost:
                    weigh_bag(families, bags[row], weights[leader - first])
            if not _has_room(groups[leader], room):
                worth[leader] = -np.inf
            elif cost and compared[leader] < size and not is_exempt[leader]:
                for pick in picks[compared[leader] : size]:
                    other, own = ranked.values[pick], weights[leader - first]
                    kin = bag_kinship(bags[row], own, bags[other], weights[pick - first])
                    closeness = min(max((kin - DISTANT_KIN) / (CLOSE_KIN - DISTANT_KIN), 0), 1)
                    is_twin = _dot(texts[row], texts[other]) > SAME_TEXT
                    worth[leader] -= cost * (1 if is_twin else closeness)
                compared[leader] = size
            else:
                _take_room(groups[leader], room)
                picks[size], is_chosen[leader], worth[leader] = leader, True, -np.inf
                size += 1
    return is_chosen


@kernel
def _dot(left: Floats, right: Floats) -> np.float32:
    total = np.float32(0)
    for n in range(len(left)):
        total += left[n] * right[n]
    return total


@kernel
def _has_room(groups: Ints, room: Ints) -> bool:
    for group in groups:  # noqa: SIM110
        if group != NONE and room[group] <= 0:
            return False
    return True


@kernel
def _take_room(groups: Ints, room: Ints) -> None:
    for group in groups:
        if group != NONE:
            room[group] -= 1
