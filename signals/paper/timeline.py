"""A user's events in time: their order, the decay kernel ρ and the two horizons."""

from collections.abc import Sequence
from typing import NamedTuple

from r3rec.data.settings import Settings

Past = tuple[str, int, float | None]
"""An event as its item, its polarity y and its time in epoch seconds."""

DAY = 86_400
HALF_LIFE_EVENTS = 10
SHORT_EVENTS = 5


class Aged(NamedTuple):
    item_id: str
    polarity: int
    decay: float
    is_short_term: bool
    is_long_term: bool


def decay(age: float, half_life: float) -> float:
    """ρ of Eq. 1."""
    return 0.5 ** (age / half_life)


def filled_times(events: Sequence[Past]) -> list[float] | None:
    """An event without a time takes that of the one before it. None if no event has a time."""
    now = next((time for _, _, time in events if time is not None), None)
    if now is None:
        return None
    return [now := now if time is None else time for _, _, time in events]


def in_time_order(events: Sequence[Past]) -> list[Past]:
    """Oldest first. Ties keep their order."""
    times = filled_times(events)
    if times is None:
        return list(events)
    return [events[place] for place in sorted(range(len(events)), key=times.__getitem__)]


def aged(events: Sequence[Past], settings: Settings) -> list[Aged]:
    """Each event as seen from the last one: in days, or in events where there are no times."""
    if times := filled_times(events):
        ages = [max(times[-1] - time, 0) / DAY for time in times]
        half_life, short, long = settings.half_life_days, settings.short_days, settings.long_days
    else:
        ages = list(range(len(events) - 1, -1, -1))
        half_life, short, long = HALF_LIFE_EVENTS, SHORT_EVENTS - 1, len(events)
    return [
        Aged(item_id, polarity, decay(age, half_life), age <= short, age <= long)
        for (item_id, polarity, _), age in zip(events, ages, strict=True)
    ]


def split_by_polarity(events: Sequence[Past]) -> tuple[list[str], list[str]]:
    """The items that were chosen, and those that were disliked. A later event overrules."""
    latest = {item_id: polarity for item_id, polarity, _ in events}
    chosen = [item for item, polarity, _ in events if polarity >= 0 and latest[item] >= 0]
    return chosen, [item for item, polarity in latest.items() if polarity < 0]
