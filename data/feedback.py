"""From a rating or an event type to the paper's y."""

import re
from collections.abc import Mapping
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, field_validator, model_validator

from r3rec.data.errors import InputError

Sign = Literal[-1, 0, 1]
Scale = tuple[float, float]

LIKED_FROM = 0.6
DISLIKED_UP_TO = 0.45

_VOCABULARY: dict[Sign, str] = {
    1: """add addcart added addedtocart addpaymentinfo addshippinginfo addtobag addtobasket
        addtocart addtolist addtowishlist basket begincheckout book booked booking bookmark bought
        browse buy cart cartadd checkout checkoutcompleted checkoutstarted click clicked collect
        comment complete completed conversion detail detailview download fav favorite favourite
        follow install like liked listen love open order ordercompleted ordered pageview paid play
        played positive purchase purchased pv rate rated rating read rent reorder review reviewed
        sale save saved select share shared sold star stream subscribe tap thumbsup thumbup
        transaction upvote view viewcart viewcontent viewed visit watch watched wish wishlist""",
    -1: """block cancel canceled cancellation cancelled cartremove chargeback dislike disliked
        dismiss dismissed downvote hate hidden hide negative notinterested refund refunded reject
        rejected remove removecart removed removedfromcart removefrombasket removefromcart
        removefromwishlist report return returned skip skipped thumbdown thumbsdown unfavorite
        unfavourite unfollow uninstall unlike unsubscribe""",
    0: "ignore ignored impression neutral scroll search seen shown viewlist",
}
_SIGNS = {name: sign for sign, names in _VOCABULARY.items() for name in names.split()}
_OBJECT = re.compile(r"products?|items?")

# Narrowest first: the first that holds a log's ratings is its scale.
_USUAL_SCALES: tuple[Scale, ...] = (
    (0, 1), (-1, 1), (1, 5), (0.5, 5), (0, 5), (-2, 2), (-5, 5),
    (1, 10), (0, 10), (-10, 10), (0, 20), (0, 100), (-100, 100),
)  # fmt: skip


def event_name(event: str) -> str:
    """An event type without its spelling: `Add to cart` and `add_to_cart` are the same."""
    return re.sub(r"[\W_]+", "", event.casefold()) or event.strip()


def unknown_type(event: str) -> str:
    option = f"{event.strip()[:60]}=like"
    return f"is an unknown event type; map it with --polarity {option!r} (or dislike, or neutral)"


class FeedbackRule(BaseModel):
    """A rating scale, and the user's own meanings for event types."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    low: float = 1
    high: float = 5
    unrated: float | None = None  # the value that a log writes for "no rating"
    events: dict[str, Sign] = {}
    is_assumed: bool = False  # no rating has shown the scale yet

    @field_validator("events")
    @classmethod
    def _plain_names(cls, events: dict[str, Sign]) -> dict[str, Sign]:
        return {event_name(name): sign for name, sign in events.items()}

    @model_validator(mode="after")
    def _ascending(self) -> Self:
        if self.low >= self.high:
            raise ValueError("the rating scale must run from a lower to a higher number")
        return self

    @classmethod
    def fit(cls, counts: Mapping[float, int], events: Mapping[str, Sign] | None = None) -> Self:
        """The rule for a log in which each rating occurs `counts[rating]` times."""
        unrated = _unrated_marker(counts)
        rated = {value: n for value, n in counts.items() if value != unrated}
        low, high = _fit_scale(rated) if rated else (1, 5)
        return cls(
            low=low, high=high, unrated=unrated, events=dict(events or {}), is_assumed=not rated
        )

    def sign(self, rating: float | None, event: str | None) -> int:
        """+1, -1 or 0. A rating outranks the event's type, unless that type is negative."""
        by_type = self._type_sign(event) if event and event.strip() else 1
        if by_type < 0 or rating is None or rating == self.unrated:
            return by_type
        position = round((rating - self.low) / (self.high - self.low), 9)
        return 1 if position >= LIKED_FROM else -1 if position <= DISLIKED_UP_TO else 0

    def meaning(self, event: str) -> int | None:
        """The sign of an event type, or None for an unknown one."""
        name = event_name(event)
        return self.events.get(name, _SIGNS.get(_OBJECT.sub("", name)))

    def _type_sign(self, event: str) -> int:
        sign = self.meaning(event)
        if sign is None:
            raise InputError(f"{event[:60]!r} {unknown_type(event)}")
        return sign


def _unrated_marker(counts: Mapping[float, int]) -> float | None:
    """Some logs write 0 or -1 for "not rated": a spike below a scale that starts at 1."""
    if list(counts) == [0] and counts[0] >= 20:
        return 0
    below = [value for value in counts if value < 1]
    if below not in ([0], [-1]) or len(counts) < 4:
        return None
    spike, poor = counts[below[0]], sum(n for value, n in counts.items() if 1 <= value <= 2)
    common = spike >= max(10, 0.1 * sum(counts.values()))
    return below[0] if common and spike > 3 * poor else None


def _fit_scale(counts: Mapping[float, int]) -> Scale:
    low, high = _usual_scale(counts)
    for extreme in (max(counts), min(counts)):
        rest = {value: n for value, n in counts.items() if value != extreme}
        if counts[extreme] == 1 and sum(rest.values()) >= 2:
            narrower = _usual_scale(rest)
            if abs(extreme) > max(5, 2 * narrower[1]):  # one far stray in a short log
                low, high = narrower
    if low >= 0 and high > 1 and _is_long_tail(counts, low, high):
        return 0, 1  # these count plays or purchases, and each is a like
    # A long log shows where its scale ends: 1 to 3 and 1 to 7 exist too.
    if sum(counts.values()) >= 100 and max(counts) in (3, 4, 6, 7) and high > 1 and low >= 0:
        return low, min(high, max(counts))
    return low, high


def _is_long_tail(counts: Mapping[float, int], low: float, high: float) -> bool:
    total = sum(counts.values())
    bottom = sum(n for value, n in counts.items() if value <= low + 0.15 * (high - low))
    return bottom > 0.6 * total and total >= (50 if high <= 10 else 5)


def _usual_scale(counts: Mapping[float, int]) -> Scale:
    """The narrowest usual scale that holds 99% of the ratings, or else their own range."""
    total = sum(counts.values())
    for low, high in _USUAL_SCALES:
        if sum(n for value, n in counts.items() if low <= value <= high) >= 0.99 * total:
            return low, high
    return min(0, *counts), max(1, *counts)
