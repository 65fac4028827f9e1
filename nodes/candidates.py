"""The slate: the caller's, or one retrieved from the whole catalogue. Filters apply to both."""

from collections.abc import Iterator

import numpy as np

from r3rec.data.request import DEFAULT_K, Request
from r3rec.nodes.context import Context, for_each
from r3rec.nodes.state import State
from r3rec.nodes.user_vectors import user_vectors
from r3rec.signals.items.affinity import recency_weights
from r3rec.signals.numeric.arrays import Floats, Mask, top, unit
from r3rec.stores.items.catalogue import Catalogue

RECENT_ITEMS = 10
Source = tuple[Floats, int, float]
"""A score for each item, how many to take for a top 10, and the score that they must beat."""


@for_each
def candidates(state: State, context: Context) -> State:
    request, catalogue = state["request"], context.catalogue(state)
    warnings = [*state["warnings"], *_unknown_categories(request, catalogue)]
    allowed = _passing_filters(request, catalogue)
    if (given := request.get("candidates")) is not None:
        slate = [str(id) for id in given if allowed[catalogue.rows[str(id)]]]
    else:
        if not request.get("allow_repeats"):
            allowed[catalogue.rows_of(_seen(request, context))] = False
        slate = _retrieve(state, context, allowed)
    if not slate:
        warnings.append("No item is left to recommend.")
    return {"slate": slate, "warnings": warnings}


def _passing_filters(request: Request, catalogue: Catalogue) -> Mask:
    allowed = catalogue.available.copy()
    if included := request.get("include_categories"):
        allowed &= _within(included, catalogue)
    if barred := request.get("exclude_categories"):
        allowed &= ~_within(barred, catalogue)
    if excluded := request.get("exclude_ids"):
        allowed[catalogue.rows_of(map(catalogue.find, excluded))] = False
    return allowed


def _within(categories: list[str], catalogue: Catalogue) -> Mask:
    inside = np.zeros(len(catalogue.ids), bool)
    for category in set(categories):
        inside[catalogue.in_category(category)] = True
    return inside


def _unknown_categories(request: Request, catalogue: Catalogue) -> list[str]:
    named = [*(request.get("include_categories") or ()), *(request.get("exclude_categories") or ())]
    unknown = [name for name in named if not len(catalogue.in_category(name))]
    return [f"No item is in the category {name[:80]!r}." for name in unknown[:10]]


def _seen(request: Request, context: Context) -> list[str]:
    """All that the user has ever seen, not only the last H_max events."""
    stored = context.snapshot.log.history(request.get("user_id"))
    return [*map(str, request.get("history") or ()), *(item_id for item_id, _, _ in stored)]


def _retrieve(state: State, context: Context, allowed: Mask) -> list[str]:
    k = state["request"].get("k") or DEFAULT_K
    barred = np.flatnonzero(~allowed)
    rows: set[int] = set()
    for scores, quota, floor in _sources(state, context, allowed):
        scores[barred] = -np.inf
        rows.update(top(scores, max(k, quota * k // DEFAULT_K, quota), floor).tolist())
    ids = context.snapshot.catalogue.ids
    return sorted(ids[row] for row in rows)


def _sources(state: State, context: Context, allowed: Mask) -> Iterator[Source]:
    snapshot, taste = context.snapshot, user_vectors(state, context)
    catalogue, search = snapshot.catalogue, snapshot.search
    if steered := [name for name, gain in taste.intent_edits.items() if gain > 0]:
        yield np.where(_within(steered, catalogue), catalogue.demand, -np.inf), 40, -np.inf
    # With no floor, so that there are k items if the filters leave as many.
    yield catalogue.demand.copy(), 10, -np.inf
    yield _neighbours_votes(state, catalogue), 10, 1.0

    text_query = unit(taste.interests).mean(axis=0)
    if taste.next_item is not None:
        yield catalogue.nearness("sequence", search.sequence, taste.next_item, allowed), 40, -np.inf
        recent = catalogue.take(taste.chosen[-RECENT_ITEMS:], ["text"])
        weights = recency_weights(len(taste.chosen))[-RECENT_ITEMS:]
        for table in (snapshot.counts.follows, snapshot.counts.together):
            yield catalogue.padded(table.weighted_sum(recent["row"], weights)), 15, 0.0
        text_query = text_query / 2 + unit(weights @ recent["text"])
    if text_query.any():
        yield catalogue.nearness("text", search.text, text_query, allowed), 20, -np.inf


def _neighbours_votes(state: State, catalogue: Catalogue) -> Floats:
    votes = np.zeros(len(catalogue.ids), np.float32)
    for neighbour in state["neighbours"]:
        votes[catalogue.rows_of(neighbour["liked"])] += 1
    return votes
