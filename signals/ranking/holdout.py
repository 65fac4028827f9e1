"""The split by time that gives the local judge its training rows, and their negatives."""

from typing import NamedTuple

import numpy as np

from r3rec.data.case import SLATE_SIZE
from r3rec.signals.items.behaviour import EventArrays
from r3rec.signals.numeric.arrays import Floats, Ints, round_robin_turns

HELD_OUT_EVENTS = 25_000
MAX_TARGETS = 12_000
TARGETS_PER_USER = 120
RANDOM_NEGATIVES = SLATE_SIZE - 1
HARD_NEGATIVES = 12


class HeldOutEvent(NamedTuple):
    user: int
    history: EventArrays
    """All that the user did before the target."""
    target: int


def cut_point(event_count: int) -> int:
    """How many events come before the held-out part, which is 10% to 30% of the log."""
    return event_count - int(np.clip(HELD_OUT_EVENTS, 0.1 * event_count, 0.3 * event_count))


def held_out_examples(
    events: EventArrays, cut: int, random: np.random.Generator
) -> list[HeldOutEvent]:
    """Positive events past the cut, with no user's share large enough to set the weights alone."""
    order = np.argsort(events.users, kind="stable")
    by_user = events.select(order)
    first = np.searchsorted(by_user.users, by_user.users)
    # A few first events teach the judge what to do with an empty history.
    wanted = (np.arange(len(events)) > first) | (random.random(len(events)) < 0.05)
    places = random.permutation(np.flatnonzero((order >= cut) & (by_user.polarities > 0) & wanted))
    places = places[np.argsort(first[places], kind="stable")]
    places = random.permutation(places[round_robin_turns(first[places]) < TARGETS_PER_USER])[
        :MAX_TARGETS
    ]
    return [
        HeldOutEvent(
            int(by_user.users[p]), by_user.select(slice(first[p], p)), int(by_user.items[p])
        )
        for p in places
    ]


def random_negatives(item_count: int, target: int, random: np.random.Generator) -> Ints:
    drawn = random.choice(item_count - 1, min(RANDOM_NEGATIVES, item_count - 1), replace=False)
    return drawn + (drawn >= target)


def sampling_offsets(rows: Ints, pool: Ints, hard_count: int, item_count: int) -> Floats:
    """Log-odds that undo the oversampling of the retrieved `pool`.

    With them the judge learns one quantity, right for random slates and for the whole catalogue.
    """
    boost = hard_count / max(len(pool), 1) * item_count / RANDOM_NEGATIVES
    return np.where(np.isin(rows, pool), -np.log1p(boost), 0.0)
