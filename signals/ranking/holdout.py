"""Cuts in time, and the held-out trials after each, from which the local judge learns."""

from typing import NamedTuple

import numpy as np

from r3rec.signals.events import Events, by_user, is_positive, with_orders_whole
from r3rec.signals.items.habits import HABIT_EVENTS
from r3rec.signals.numeric.arrays import Floats, Ints, Mask, round_robin_turns
from r3rec.signals.paper.timeline import Timelines
from r3rec.signals.visits import PAUSE, is_order, visit_numbers

HELD_OUT_EVENTS = 25_000
CUTS = 3
FEWEST_RETURNS = 300
"""Visits that are not their user's first. With fewer, a log is cut once."""
THIS_VISIT_TRIALS = 12_000
NEXT_VISIT_TRIALS = 4_500
EVENTS_PER_USER = 120
VISITS_PER_USER = 4
LINES_PER_ORDER = 4
LARGEST_CART = 30
VISITOR_SHARE = 0.4
BLANK_SHARE = 0.05
"""Of first events and of carts. They teach the judge what to do with an empty history."""


class Question(NamedTuple):
    """One held-out trial: what a request would have known, and what the user chose then."""

    user: int
    history: Ints
    """Places in the log."""
    targets: Ints
    """Items."""
    now: float
    is_between_visits: bool = False
    has_times: bool = True


class HeldOut(NamedTuple):
    events: Events
    """The whole log, user by user."""
    questions: list[Question]

    def histories(self, questions: list[Question]) -> Events:
        """With each question's number in place of its user."""
        events = self.events[np.concatenate([own.history for own in questions])]
        sizes = [len(own.history) for own in questions]
        events["user"] = np.arange(len(questions)).repeat(sizes)
        events["time"][~np.repeat([own.has_times for own in questions], sizes)] = np.nan
        return events


def cut_points(log: Events) -> list[int]:
    """How many events come before each cut. Where users come back, trends matter and change, so
    the log is cut several times."""
    events, count = with_orders_whole(by_user(log)), len(log)
    returns = len(np.unique(visit_numbers(events))) - len(np.unique(events["user"]))
    cuts, largest = (CUTS, 0.36) if returns >= FEWEST_RETURNS else (1, 0.3)
    held_out = np.clip(cuts * HELD_OUT_EVENTS, 0.1 * count, largest * count)
    return [count - int(held_out * n / cuts) for n in range(cuts, 0, -1)]


def held_out_questions(
    log: Events, span: range, share: float, outcomes: Timelines, random: np.random.Generator
) -> HeldOut:
    """`share` of all trials, for the cut at which `span` starts in a log that is oldest first. It
    stops at the next cut.

    No user's part is large enough to set the weights alone. An item that its user ends up
    disliking, by `outcomes`, is no target.
    """
    events = with_orders_whole(by_user(log))
    users, places = events["user"].astype(np.int64), np.arange(len(events))
    firsts, visits = users.searchsorted(users), visit_numbers(events)
    starts, ends = visits.searchsorted(visits), visits.searchsorted(visits, "right")
    late, later = (
        firsts + np.bincount(log["user"][:cut], minlength=users.max(initial=0) + 1)[users]
        for cut in (span.start, span.stop)
    )
    regretted = (outcomes.users << 32 | outcomes.items)[outcomes.signs < 0]
    is_target = is_positive(events) & ~np.isin(users << 32 | events["item"], regretted)
    is_line = is_order(events["visit"])
    cut_time = np.fmax.reduce(log["time"][: span.start], initial=-np.inf)

    def drawn(is_wanted: Mask, groups: Ints, most: int, count: int) -> list[int]:
        found = random.permutation(np.flatnonzero(is_wanted))
        found = found[round_robin_turns(groups[found]) < most]
        found = found[round_robin_turns(users[found]) < EVENTS_PER_USER]
        return found[: round(share * count)].tolist()

    def this_visit(place: int) -> Question:
        """Some histories are cut short and lose their times, as a new visitor's would be."""
        history = places[max(firsts[place], place - HABIT_EVENTS) : place]
        is_visitor, is_untimed, size = random.random(3)
        if is_line[place]:
            lines = places[starts[place] : ends[place]]
            lines = lines[is_line[lines] & (events["item"][lines] != events["item"][place])]
            cart = random.permutation(lines)[: int((min(len(lines), LARGEST_CART) + 1) ** size)]
            cart = cart[:0] if is_visitor < BLANK_SHARE else cart
            history = np.append(history[(history < starts[place]) | ~is_line[history]], cart)
        if is_visitor < VISITOR_SHARE:
            history = history[history >= starts[place]]
            history = history if is_line[place] else history[-int(101**size) :]
        now, target = float(events["clock"][place]), events["item"][place, None]
        has_times = is_visitor >= VISITOR_SHARE or is_untimed > 0.5
        return Question(int(users[place]), history, target, now, has_times=has_times)

    def next_visit(place: int) -> Question:
        """It is asked at some moment between the two visits, and never before the cut."""
        visit = slice(place, ends[place])
        before, then = events["clock"][place - 1] + PAUSE, events["clock"][place]
        now = max(cut_time, before + random.random() * max(then - before, 0))
        now = cut_time if place == late[place] and np.isfinite(cut_time) else now
        history = places[max(firsts[place], place - HABIT_EVENTS) : place]
        targets = np.unique(events["item"][visit][is_target[visit]])
        return Question(int(users[place]), history, targets, float(now), is_between_visits=True)

    is_held_out = np.where(is_line, starts, places) >= late
    has_company = np.where(is_line, ends - starts > 1, places > starts)
    has_company |= (places == firsts) & ~is_line & (random.random(len(events)) < BLANK_SHARE)
    groups = np.where(is_line, starts, places)
    within = drawn(
        is_held_out & is_target & has_company, groups, LINES_PER_ORDER, THIS_VISIT_TRIALS
    )
    # A user's first visit after the cut counts, however late it comes.
    is_return = (
        (places == starts) & (places > firsts) & is_held_out & ((places < later) | (places == late))
    )
    is_return &= np.bincount(visits, is_target)[visits] > 0
    between = drawn(is_return, users, VISITS_PER_USER, NEXT_VISIT_TRIALS)
    return HeldOut(events, [*map(this_visit, within), *map(next_visit, between)])


class Sample(NamedTuple):
    """The candidates from which the judge learns one trial."""

    items: Ints
    is_target: Mask
    is_retrieved: Mask
    offsets: Floats
    """The logQ correction: the log-odds that undo the sampling of targets and of other items.
    With it the judge learns one chance, right for retrieved items and for any other."""


def sampled_candidates(
    targets: Ints,
    retrieved: Ints,
    items: Ints,
    counts: tuple[int, int],
    random: np.random.Generator,
) -> Sample:
    """`counts` say how many other items to draw from the retrieved ones, and from all `items`."""
    pool, wanted = set(retrieved.tolist()), set(targets.tolist())
    others, missed = sorted(pool - wanted), sorted(wanted - pool)
    hard = random.permutation(others)[: counts[0]].tolist()
    drawn = items[random.choice(len(items), min(counts[1], len(items)), replace=False)].tolist()
    easy = [item for item in drawn if item not in pool and item not in wanted]
    found, kept = sorted(wanted & pool), random.permutation(missed)[: counts[1] // 4].tolist()
    inside = np.log(max(len(others), 1) / max(len(hard), 1))
    outside = np.log(max(len(kept), 1) / max(len(missed), 1) * len(items) / len(drawn))
    sizes = list(map(len, (found, hard, kept, easy)))
    return Sample(
        np.array([*found, *hard, *kept, *easy], np.int64),
        np.repeat([True, False, True, False], sizes),
        np.repeat([True, True, False, False], sizes),
        np.repeat([inside, inside, outside, outside], sizes),
    )
