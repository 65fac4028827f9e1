"""Events as they were given, in arrays: their order, and what they come to for each item."""

import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from r3rec.data.feedback import Kind
from r3rec.signals.numeric.arrays import Floats, Ints, Mask, kernel, round_robin_turns
from r3rec.signals.paper.timeline import DAY, Timelines, filled_times
from r3rec.signals.visits import NO_KEY, is_order, visit_numbers

EVENT = np.dtype(
    [
        ("user", np.int32),
        ("item", np.int32),
        ("kind", np.int32),
        ("quantity", np.float32),  # NaN where it is not given, as is the time
        ("time", np.float64),
        ("clock", np.float64),  # the time, or else just after all that arrived before it
        ("visit", np.int64),  # the `visit_key` of its order or session
    ]
)
Events = NDArray[np.void]

WEIGHTS = {Kind.VIEW: 0.4, Kind.CART: 0.7, Kind.MIDDLING: 0.3}
"""Against a purchase or a like."""
CLOCK_SKEW = 2 * DAY
REPEATS_LEARNED = 10
LARGEST_SHARE = 0.02
_VOID, _VIEW, _CART, _PURCHASE, _LIKE, _MIDDLING, _DISLIKE, _RETURN, _UNCART = map(int, Kind)
_SCATTER = np.uint32(2_654_435_761)
_SIGNS = np.array([kind.sign for kind in Kind], np.int8)
_STANDING = np.dtype(
    [
        *((name, np.int64) for name in ("owner", "counts_from", "middling_until")),
        *((name, np.float32) for name in ("held", "last_bought", "carted")),
        ("is_disliked", np.int32),
    ]
)


def is_in_the_future(times: Any) -> Any:
    """Such a time would make all else that its user does look old, for good."""
    return times > time.time() + CLOCK_SKEW


def arrived(events: Events, newest: float = 0.0) -> Events:
    """Sets the clocks of events in order of arrival. A time in the future counts as none."""
    events["time"][is_in_the_future(events["time"])] = np.nan
    is_untimed = np.isnan(events["time"])
    ticks = is_untimed.cumsum() * 1e-3
    latest = np.maximum.accumulate(np.fmax(events["time"] - ticks, newest))
    events["clock"] = np.where(is_untimed, latest + ticks, events["time"])
    return events


def by_user(events: Events) -> Events:
    """User by user, and oldest first. Ties keep their order of arrival."""
    grouped = events[np.argsort(events["user"], kind="stable")]
    grouped["time"] = filled_times(grouped["user"].astype(np.int64), grouped["time"].copy())
    return grouped[np.lexsort((grouped["time"], grouped["user"]))]


def with_orders_whole(events: Events) -> Events:
    """Of events `by_user`. An order's lines have no order of their own, so they stand together at
    the time of its first, sorted by a hash of their items. A later return is no part of it."""
    if not (is_line := is_order(events["visit"])).any():
        return events
    is_undone = is_line & (_SIGNS[events["kind"]] < 0)
    events["visit"][is_undone] = NO_KEY
    lines, firsts = np.flatnonzero(is_line & ~is_undone), np.arange(len(events))
    keys = events["visit"][lines] ^ events["user"][lines].astype(np.int64) << 1
    _, first_lines, orders = np.unique(keys, return_index=True, return_inverse=True)
    firsts[lines] = lines[first_lines[orders]]
    for name in ("time", "clock"):
        events[name] = events[name][firsts]
    return events[np.lexsort((events["item"].astype(np.uint32) * _SCATTER, firsts))]


def log_order(events: Events) -> Ints:
    """The places of all users' events, oldest first, with each user's as in `by_user`."""
    order, times = np.argsort(events["user"], kind="stable"), np.empty(len(events))
    times[order] = filled_times(events["user"][order].astype(np.int64), events["time"][order])
    return np.argsort(np.where(np.isnan(times), events["clock"], times), kind="stable")


def kind_weights(events: Events) -> Floats:
    """A weight for each `Kind`. In a log of views alone, a view is as much as anyone does."""
    weights = np.array([WEIGHTS.get(kind, 1.0) for kind in Kind], np.float32)
    positive = events["kind"][_SIGNS[events["kind"]] > 0]
    return np.minimum(weights / (weights[positive].max() if len(positive) else 1), 1)


def net_timelines(events: Events, user_count: int, weights: Floats) -> Timelines:
    """What each user's events come to, without those that a later one has overruled."""
    ordered = with_orders_whole(by_user(events))
    kinds = _net_kinds(ordered, int(ordered["item"].max(initial=0)) + 1)
    kept, kinds = ordered[kinds != _VOID], kinds[kinds != _VOID]
    return Timelines(
        np.searchsorted(kept["user"], np.arange(user_count + 1)),
        kept["item"].astype(np.int64),
        _SIGNS[kinds],
        weights[kinds],
        kept["time"].copy(),
        kept["clock"].copy(),
        visit_numbers(kept),
        is_order(kept["visit"]),
    )


@kernel
def _net_kinds(events: Events, item_count: int) -> Ints:
    """A dislike, or a return of all that was bought, voids what went before it, until the user
    chooses the item again. A middling rating makes all before it middling."""
    kinds, standings = np.empty(len(events), np.int64), np.zeros(item_count, _STANDING)
    first = 0
    for place, event in enumerate(events):
        item, kind, quantity = standings[event["item"]], event["kind"], abs(event["quantity"])
        if item["owner"] != event["user"] + 1:
            item["owner"], item["held"], item["carted"] = event["user"] + 1, 0, 0
            item["last_bought"], item["is_disliked"] = 0, 0
        amount = quantity if quantity > 0 else 1
        if kind == _CART:
            item["carted"] += amount
        elif kind == _PURCHASE:
            item["held"] += amount
            item["last_bought"], item["carted"] = amount, 0
        elif kind in (_LIKE, _MIDDLING):
            item["held"] = max(item["held"], amount)
        elif kind == _RETURN:
            item["held"] -= quantity if quantity > 0 else item["last_bought"] or item["held"]
            kind = _VOID if item["held"] > 1e-4 else _DISLIKE
        elif kind == _UNCART:
            item["carted"] -= quantity if quantity > 0 else item["carted"]
            kind = _VOID if item["held"] > 0 or item["carted"] > 0 else _DISLIKE
        elif kind == _VIEW and item["is_disliked"]:
            kind = _VOID
        if kind == _DISLIKE:
            item["counts_from"], item["is_disliked"], item["held"], item["carted"] = place, 1, 0, 0
        elif kind != _VOID and item["is_disliked"]:
            item["counts_from"], item["is_disliked"] = place, 0
        if kind == _MIDDLING:
            item["middling_until"] = place
        kinds[place] = kind
        if place + 1 == len(events) or events[place + 1]["user"] != event["user"]:
            for earlier in range(first, place + 1):
                item = standings[events[earlier]["item"]]
                if earlier < item["counts_from"]:
                    kinds[earlier] = _VOID
                elif earlier < item["middling_until"] and kinds[earlier] != _VOID:
                    kinds[earlier] = _MIDDLING
            first = place + 1
    return kinds


def learnable(events: Events) -> Events:
    """The choices that models learn from, oldest first, with no one user's large enough to sway
    them: their last few of each item, and a small share of the log in all."""
    newest_first = events[events["kind"] != _VOID]
    newest_first = newest_first[log_order(newest_first)[::-1]]
    pairs = newest_first["user"].astype(np.int64) << 32 | newest_first["item"]
    kept = newest_first[round_robin_turns(pairs) < REPEATS_LEARNED]
    if len(kept):
        sizes, most = np.unique(kept["user"], return_counts=True)[1], np.inf
        for _ in range(3):  # the share is of what is left, or a flood would raise its own limit
            most = max(LARGEST_SHARE * np.minimum(sizes, most).sum(), 5 * np.median(sizes))
        kept = kept[round_robin_turns(kept["user"]) < most]
    return kept[::-1].copy()


def is_positive(events: Events) -> Mask:
    return _SIGNS[events["kind"]] > 0
