"""The slates: the callers' own, or retrieved from the whole catalogue. Filters apply to both."""

import json
from collections.abc import Callable, Hashable, Iterable, Iterator

import numpy as np

from r3rec.nodes.block import Block
from r3rec.nodes.resolve import named
from r3rec.nodes.rules.arrangement import first_within_caps, groups_of
from r3rec.nodes.rules.boosts import log_boosts
from r3rec.nodes.rules.filters import filter_key, filter_warnings, passing
from r3rec.nodes.shelves import SHELVES, subjects
from r3rec.nodes.sources import quotas, usual_sources
from r3rec.signals.numeric.arrays import NONE, Floats, Ints, Mask, Ragged, padded
from r3rec.signals.numeric.selection import Allowed, best_of_all

WANTED_QUOTA = 40
WIDER = 3
"""A cap or a high variety passes over many candidates, so there must be more of them."""
Found = Iterator[Ints]
"""Each is `request << 32 | row`."""


def candidates(block: Block) -> Ragged:
    catalogue, requests = block.catalogue, block.requests
    excluded = Ragged.of([catalogue.known_rows(own.get("exclude_ids") or ()) for own in requests])
    masks, mask_rows = _masks(map(filter_key, requests), lambda n: passing(requests[n], catalogue))
    given = Ragged.of([catalogue.known_rows(own.get("candidates") or ()) for own in requests])  # type: ignore[arg-type]
    found = given.owners << 32 | given.values
    if len(found):
        passes = masks[mask_rows[given.owners], given.values]
        passes &= ~np.isin(found, excluded.owners << 32 | excluded.values)
        found = found[passes]
        _name_the_filtered(block, given, given.where(~passes))
    sizes = np.array([own["k"] * (own.get("candidates") is None) for own in requests])  # type: ignore[operator]
    if sizes.any():
        if len(catalogue.unnamed):  # they are ranked only where a request names them
            masks = masks.copy()
            masks[:, catalogue.unnamed] = False
        allowed = Allowed(masks, mask_rows, catalogue.offers.products, _barred(block, excluded))
        found = np.concatenate([found, *_retrieved(block, allowed, sizes)])
    found.sort()
    found = found[np.diff(found, prepend=NONE) > 0]
    slates = Ragged.grouped(found >> 32, found & 0xFFFFFFFF, len(block))
    for place, size in enumerate(np.diff(slates.starts).tolist()):
        warnings = block.warnings[place]
        warnings += filter_warnings(requests[place], catalogue)
        for text in block.wishes[place].unmatched[:10] if place in block.wishes else ():
            warnings.append(f"Nothing on offer matches {text[:80]!r}, so it does not steer.")
        if not size:
            warnings.append("No item is left to recommend.")
    return slates


def _retrieved(block: Block, filtered: Allowed, sizes: Ints) -> Found:
    requests, demand = (
        block.requests,
        padded(block.snapshot.popularity.demand, len(block.catalogue)),
    )
    is_wide = [bool(own.get("max_per")) or (own.get("variety") or 0) > 0.3 for own in requests]
    wide = np.where(is_wide, WIDER * np.maximum(sizes, 10) * (sizes > 0), sizes)
    allowed = _without_avoided(block, filtered)
    yield from _from_sources(block, allowed, wide)

    def boosted(place: int) -> Mask:
        amounts = log_boosts(requests[place], block.catalogue, slice(None))
        return amounts > amounts.min()

    keys = [json.dumps(own["boost"]) if own.get("boost") else None for own in requests]
    if any(keys):
        is_boosted = np.array(list(map(bool, keys)))
        yield from _from_sources(block, _narrowed(allowed, keys, boosted), sizes * is_boosted)

    # Every item has a demand, so there are k items if the filters leave as many.
    may_fill = sizes > 0
    may_fill[block.shelves.get("again", [])] = False
    if block.shelves or block.wishes:
        is_special = np.logical_or.reduce([sizes < 0, *block.shelves.values()])
        is_special[list(block.wishes)] = True
        yield _keys(best_of_all(demand, filtered, sizes * may_fill * is_special))
    if capped := [n for n, own in enumerate(requests) if own.get("max_per") and may_fill[n]]:
        yield from _within_caps(block, allowed, sizes, capped, demand)


def _from_sources(block: Block, allowed: Allowed, sizes: Ints) -> Found:
    usual, open_to_wishes = sizes.copy(), sizes.copy()
    for name, applies in block.shelves.items():
        if (own := sizes * applies).any():
            yield from map(_keys, SHELVES[name].sources(block, allowed, own))
        usual[applies] *= SHELVES[name].has_usual_sources
        open_to_wishes[applies] *= name != "again"

    # With a query, a user's taste only finds more of what matches it.
    exact: list[tuple[str, ...] | None] = [None] * len(block)
    for place, wishes in block.wishes.items():
        if wishes.wanted and open_to_wishes[place]:
            alone = allowed._replace(
                mask_rows=allowed.mask_rows[[place]],
                barred=allowed.barred.select(np.array([place])),
            )
            quota = quotas(max(WANTED_QUOTA // len(wishes.wanted), 10), sizes[[place]])
            for wish in wishes.wanted:
                yield from (_keys(rows) | place << 32 for rows in wish.match.sources(alone, quota))
            if wishes.share > 0.9:
                exact[place] = tuple(wish.match.phrase for wish in wishes.wanted)
                usual[place] *= _matches(block, place).sum() > WANTED_QUOTA // 2
    if usual.any():
        narrowed = _narrowed(allowed, exact, lambda place: _matches(block, place))
        yield _keys(np.hstack(list(usual_sources(block, narrowed, usual))))


def _within_caps(
    block: Block, allowed: Allowed, sizes: Ints, capped: list[int], demand: Floats
) -> Found:
    """However alike a user's candidates are, these fill the shelf."""
    order, known = np.argsort(-demand, kind="stable"), dict[str, tuple[Ints, Ints]]()
    for place in capped:
        request, barred = block.requests[place], allowed.barred.row(place)
        key = json.dumps([request.get(name) for name in ("max_per", "include_categories", "query")])
        if key not in known:
            known = {key: groups_of(request, block.catalogue, order)}
        is_open = allowed.masks[allowed.mask_rows[place]] & ~np.isin(allowed.products, barred)
        is_open[~barred[barred < 0]] = False
        yield (
            order[first_within_caps(is_open[order], *known[key], WIDER * sizes[place])]
            | place << 32
        )


def _matches(block: Block, place: int) -> Mask:
    return np.any([wish.match.exact for wish in block.wishes[place].wanted], axis=0)


def _without_avoided(block: Block, allowed: Allowed) -> Allowed:
    """A user's candidates could otherwise all be of the sort that they now want less of."""
    keys: list[Hashable] = [None] * len(block)
    for place, wishes in block.wishes.items():
        keys[place] = tuple((w.match.phrase, w.match.item) for w in wishes.avoided) or None

    def others(place: int) -> Mask:
        return ~np.any([wish.match.exact for wish in block.wishes[place].avoided], axis=0)

    return _narrowed(allowed, keys, others)


def _narrowed(
    allowed: Allowed, keys: Iterable[Hashable], mask_for: Callable[[int], Mask]
) -> Allowed:
    """With a further filter for each request whose key is not None."""
    if not any(keys := list(keys)):
        return allowed

    def both(place: int) -> Mask:
        mask: Mask = allowed.masks[allowed.mask_rows[place]]
        return mask & mask_for(place) if keys[place] else mask

    masks, mask_rows = _masks(zip(allowed.mask_rows.tolist(), keys, strict=True), both)
    return allowed._replace(masks=masks, mask_rows=mask_rows)


def _masks(keys: Iterable[Hashable], mask_for: Callable[[int], Mask]) -> tuple[Mask, Ints]:
    """One for each distinct key, and each request's row among them."""
    firsts: dict[Hashable, int] = {}
    own = np.array([firsts.setdefault(key, place) for place, key in enumerate(keys)])
    places = list(firsts.values())
    return np.array(list(map(mask_for, places))), np.searchsorted(places, own)


def _keys(rows: Ints) -> Ints:
    return (np.arange(len(rows))[:, None] << 32 | rows)[rows != NONE]


def _barred(block: Block, excluded: Ragged) -> Ragged:
    """Having one variant of a product is having it."""
    pages = [own for name, own in block.shelves.items() if name in ("similar", "together")]
    had = [block.seen, *(subjects(block, applies) for applies in pages)]
    products = [block.catalogue.offers.products[own.values] for own in had]
    values = np.concatenate([*products, ~excluded.values])
    owners = np.concatenate([own.owners for own in (*had, excluded)])
    return Ragged.sorted(owners, values, len(block))


def _name_the_filtered(block: Block, given: Ragged, dropped: Ragged) -> None:
    """Where all candidates were expected back, as when someone asks "why not this one?"."""
    for place in np.flatnonzero(np.diff(dropped.starts)).tolist():
        if len(given.row(place)) <= (block.requests[place].get("k") or 0):
            ids = [block.catalogue.ids[row] for row in dropped.row(place).tolist()]
            block.warnings[place].append(f"Left out by the request's filters: {named(ids)}.")
