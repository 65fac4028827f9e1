"""The split by time that gives the local judge its training rows, and their negatives."""

from typing import NamedTuple

import numpy as np

from r3rec.data.case import SLATE_SIZE
from r3rec.signals.events import Events, by_user, is_positive
from r3rec.signals.numeric.arrays import Ints, round_robin_turns, spans
from r3rec.signals.paper.timeline import Timelines

HELD_OUT_EVENTS = 25_000
MAX_TARGETS = 12_000
TARGETS_PER_USER = 120
RANDOM_NEGATIVES = SLATE_SIZE - 1
HARD_NEGATIVES = 12


class HeldOut(NamedTuple):
    """Events to predict, each from all that its user did before it."""

    events: Events
    """The whole log, user by user."""
    firsts: Ints
    """Where each target's user begins in it."""
    places: Ints

    @property
    def targets(self) -> Events:
        return self.events[self.places]

    def select(self, which: slice | Ints) -> "HeldOut":
        return HeldOut(self.events, self.firsts[which], self.places[which])

    def histories(self) -> Events:
        """With each target's number in place of its user."""
        events = self.events[spans(self.firsts, self.places)]
        events["user"] = np.arange(len(self.places)).repeat(self.places - self.firsts)
        return events


def cut_point(event_count: int) -> int:
    """How many events come before the held-out part, which is 10% to 30% of the log."""
    return event_count - int(np.clip(HELD_OUT_EVENTS, 0.1 * event_count, 0.3 * event_count))


def held_out_events(
    log: Events, cut: int, outcomes: Timelines, random: np.random.Generator
) -> HeldOut:
    """Positive events past the cut, with no user's share large enough to set the weights alone.

    `log` is oldest first. An item that its user ends up disliking, by `outcomes`, is no target.
    """
    events, is_late = by_user(log), np.argsort(log["user"], kind="stable") >= cut
    firsts = np.searchsorted(events["user"], events["user"])
    regretted = (outcomes.users << 32 | outcomes.items)[outcomes.signs < 0]
    is_kept = ~np.isin(events["user"].astype(np.int64) << 32 | events["item"], regretted)
    # A few first events teach the judge what to do with an empty history.
    wanted = (np.arange(len(events)) > firsts) | (random.random(len(events)) < 0.05)
    places = random.permutation(np.flatnonzero(is_late & is_positive(events) & is_kept & wanted))
    places = random.permutation(places[round_robin_turns(firsts[places]) < TARGETS_PER_USER])
    return HeldOut(events, firsts[places[:MAX_TARGETS]], places[:MAX_TARGETS])


def random_negatives(items: Ints, target: int, random: np.random.Generator) -> Ints:
    drawn = items[random.choice(len(items), min(SLATE_SIZE, len(items)), replace=False)]
    return drawn[drawn != target][:RANDOM_NEGATIVES]


def logq_correction(pool_size: int, hard_count: int, item_count: int) -> float:
    """The log-odds that undo the oversampling of an item among the retrieved ones.

    With them the judge learns one quantity, right for random slates and for the whole catalogue.
    """
    return -float(np.log1p(hard_count / max(pool_size, 1) * item_count / RANDOM_NEGATIVES))
