"""Buying again: what a user's own past says of an item, and how others come back to it."""

import numpy as np

from r3rec.signals.numeric.arrays import Columns, Floats, Ints, Mask, Ragged, kernel
from r3rec.signals.paper.timeline import DAY, HALF_LIFE_EVENTS, Timelines, decay
from r3rec.signals.visits import Moments

HABIT_EVENTS = 2000
"""How far back a user's habits are read."""
HALF_LIFE_DAYS = 45
HALF_LIFE_VISITS = 2.0
LONGEST_PAUSE = 365
"""In days. Someone who comes back after longer still has their old tastes."""
MOST_OVERDUE = 4
SHRINKAGE = 5
OF_ITEMS = (
    "repeats",
    "repeat_share",
    "repeat_recent",
    "repeat_lately",
    "repeat_age",
    "repeat_due",
    "repeat_kind",
    "in_this_visit",
)
OF_USERS = ("visit_count", "visit_size", "repeat_habit")


def ages(past: Timelines, moments: Moments) -> Floats:
    """In days before the request. Without times, a step stands for some days."""
    before_last = (past.times[past.starts[1:][past.users] - 1] - past.times) / DAY
    days = (
        np.maximum(before_last, 0)
        + np.fmax(moments.idle_days, 0).clip(max=LONGEST_PAUSE)[past.users]
    )
    return np.where(np.isnan(days), past.steps_back * (HALF_LIFE_DAYS / HALF_LIFE_EVENTS), days)


def own_items(past: Timelines, moments: Moments) -> tuple[Ragged, Floats]:
    """Each user's distinct items, weighed by how often and how lately they chose them."""
    fresh = past.weights * decay(ages(past, moments), HALF_LIFE_DAYS)
    pairs, places = np.unique(past.users << 32 | past.items, return_inverse=True)
    items = Ragged.grouped(pairs >> 32, pairs & 0xFFFFFFFF, len(past.starts) - 1)
    return items, np.sqrt(np.bincount(places, fresh), dtype=np.float32)


def habits(
    past: Timelines, moments: Moments, slates: Ragged, products: Ints, usual_intervals: Floats
) -> Floats:
    """OF_ITEMS and OF_USERS × candidates. Having one variant of a product is having it."""
    events = Ragged(past.starts, products[past.items]), past.visits, past.weights
    offered = Ragged(slates.starts, products[slates.values])
    when = ages(past, moments), moments.is_between_visits
    return _habits(*events, *when, offered, usual_intervals)


@kernel
def _habits(
    past: Ragged,
    visits: Ints,
    weights: Floats,
    days: Floats,
    is_between_visits: Mask,
    slates: Ragged,
    usual_intervals: Floats,
) -> Floats:
    out = np.zeros((len(OF_ITEMS) + len(OF_USERS), len(slates.values)), np.float32)
    for user in range(len(slates.starts) - 1):
        top, end = past.starts[user], past.starts[user + 1]
        if top == end:
            continue
        back, all_recent = np.zeros(end - top, np.int64), 1.0
        for i in range(end - top - 2, -1, -1):
            back[i] = back[i + 1] + (visits[top + i] != visits[top + i + 1])
        for n in range(1, back[0] + 1):
            all_recent += 0.5 ** (n / HALF_LIFE_VISITS)
        order = np.argsort(past.values[top:end], kind="mergesort")
        held, again = past.values[top:end][order], 0
        for i in range(1, len(held)):
            again += held[i] == held[i - 1]
        for j in range(slates.starts[user], slates.starts[user + 1]):
            out[8, j], out[9, j] = np.log1p(back[0] + 1), np.log1p(len(held) / (back[0] + 1))
            out[10, j] = again / (len(held) + SHRINKAGE)
            first = at = np.searchsorted(held, slates.values[j])
            count = times = recent = lately = 0.0
            while at < len(held) and held[at] == slates.values[j]:
                i = order[at]
                count += weights[top + i]
                lately += weights[top + i] * 0.5 ** (days[top + i] / HALF_LIFE_DAYS)
                if at == first or back[i] != back[order[at - 1]]:
                    times += 1
                    recent += 0.5 ** (back[i] / HALF_LIFE_VISITS)
                at += 1
            if times:
                last = order[at - 1]
                age, span = days[top + last], days[top + order[first]] - days[top + last]
                interval = (span + usual_intervals[j]) / times
                out[0, j], out[1, j] = np.log1p(count), times / (back[0] + 2)
                out[2, j], out[3, j] = recent / all_recent, np.log1p(lately)
                out[4, j], out[5, j] = np.log1p(age), min(age / max(interval, 1), MOST_OVERDUE)
                out[6, j] = weights[top + last]
                out[7, j] = back[last] == 0 and not is_between_visits[user]
    return out


def repeat_statistics(chosen: Timelines, item_count: int) -> Columns:
    """For each item, the share of its choices that were repeats, and the days between them."""
    still = Moments(np.zeros(len(chosen.starts) - 1, bool), np.zeros(len(chosen.starts) - 1))
    order = np.argsort(chosen.users << 32 | chosen.items, kind="stable")
    users, items, visits = chosen.users[order], chosen.items[order], chosen.visits[order]
    is_same = (np.diff(users) == 0) & (np.diff(items) == 0)
    is_repeat = is_same & (np.diff(visits) > 0)
    repeated, gaps = items[1:][is_repeat], -np.diff(ages(chosen, still)[order])[is_repeat]
    repeats = np.bincount(repeated, minlength=item_count)
    choices = np.bincount(items, minlength=item_count)
    usual_share = repeats.sum() / max(len(items), 1)
    usual_gap = gaps.mean() if len(gaps) else HALF_LIFE_DAYS
    waited = np.bincount(repeated, gaps, item_count) + SHRINKAGE * usual_gap
    rates = (repeats + SHRINKAGE * usual_share) / (choices + SHRINKAGE)
    intervals = waited / (repeats + SHRINKAGE)
    return {"repeat_rate": rates.astype(np.float32), "interval": intervals.astype(np.float32)}
