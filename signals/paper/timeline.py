"""Users' events in time: the decay kernel ρ and the two horizons."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from r3rec.data.settings import Settings
from r3rec.signals.numeric.arrays import Floats, Ints, Mask, Ragged, kernel, owners_of, starts_of

DAY = 86_400
HALF_LIFE_EVENTS = 10
SHORT_EVENTS = 5


class Aged(NamedTuple):
    starts: Ints
    decays: Floats
    signed: Floats
    """y · ρ, where y is an event's sign times its weight."""
    is_short_term: Mask
    is_long_term: Mask


@dataclass(frozen=True)
class Timelines:
    """Several users' events, user by user and oldest first."""

    starts: Ints
    items: Ints
    signs: Ints
    """+1 liked, -1 disliked, 0 a middling rating."""
    weights: Floats
    """Up to 1, for a purchase, a like or a dislike."""
    times: Floats
    """Epoch seconds, or NaN for all of a user's events."""
    clocks: Floats
    """Where each lies among all users' events."""
    visits: Ints
    """Ascending numbers."""
    in_order: Mask
    """Whether it is a line of an order."""

    @cached_property
    def users(self) -> Ints:
        return owners_of(self.starts)

    @cached_property
    def places_back(self) -> Ints:
        """How many of its user's events come after each."""
        return self.starts[1:][self.users] - 1 - np.arange(len(self.items))

    @cached_property
    def steps(self) -> Ints:
        """Numbers from zero. An order is one step, and any other event is a step of its own."""
        steps = np.arange(len(self.items))
        if self.in_order.any():
            goes_on = self.in_order[1:] & self.in_order[:-1] & (np.diff(self.visits) == 0)
            steps[1:] = (~goes_on).cumsum()
        return steps

    @cached_property
    def step_sizes(self) -> Ints:
        return np.bincount(self.steps)[self.steps]

    @cached_property
    def steps_back(self) -> Ints:
        return self.steps[self.starts[1:][self.users] - 1] - self.steps

    @property
    def rows(self) -> Ragged:
        return Ragged(self.starts, self.items)

    @property
    def chosen(self) -> Timelines:
        """Without dislikes, which must never make a similar item look wanted."""
        return self._without_dislikes or self

    @cached_property
    def _without_dislikes(self) -> Timelines | None:
        """None where that is itself, since a cycle would keep the arrays for the collector."""
        return self.where(self.signs >= 0) if self.signs.min(initial=0) < 0 else None

    def where(self, kept: Mask) -> Timelines:
        if kept.all():
            return self
        return self._at(kept, starts_of(kept)[self.starts])

    def last(self, count: int | Ints) -> Timelines:
        """`count` is one number, or one for each user."""
        return self.where(
            self.places_back < (count if isinstance(count, int) else count[self.users])
        )

    def shuffled(self, random: np.random.Generator) -> Timelines:
        """With each order's lines in a random order, so that a model learns none."""
        if not self.in_order.any():
            return self
        return self._at(np.argsort(self.steps + random.random(len(self.items))), self.starts)

    def _at(self, places: Mask | Ints, starts: Ints) -> Timelines:
        columns: tuple[Any, ...] = self.items, self.signs, self.weights, self.times, self.clocks
        columns += self.visits, self.in_order
        return Timelines(starts, *(column[places] for column in columns))

    def aged(self, settings: Settings) -> Aged:
        """Each event as seen from its user's last: in days, or else in steps."""
        steps = self.steps_back
        days = np.maximum(self.times[self.starts[1:][self.users] - 1] - self.times, 0) / DAY
        is_untimed = np.isnan(days)
        decays = np.where(
            is_untimed, decay(steps, HALF_LIFE_EVENTS), decay(days, settings.half_life_days)
        )
        return Aged(
            self.starts,
            decays,
            self.signs * self.weights * decays,
            np.where(is_untimed, steps < SHORT_EVENTS, days <= settings.short_days),
            is_untimed | (days <= settings.long_days),
        )


def decay(ages: Floats | Ints, half_life: float) -> Floats:
    """ρ of Eq. 1."""
    return np.exp2(ages / -half_life)


@kernel
def filled_times(users: Ints, times: Floats) -> Floats:
    """Of events grouped by user, in order of arrival. One without a time follows all that its
    user did before it, or else goes with their first that has a time."""
    filled, first, newest = times.copy(), 0, np.nan
    for place, time in enumerate(times):
        if users[place] != users[first]:
            first, newest = place, np.nan
        if np.isnan(time):
            filled[place] = newest
        elif np.isnan(newest):
            newest = time
            for earlier in range(first, place):
                filled[earlier] = time
        else:
            newest = max(newest, time)
    return filled
