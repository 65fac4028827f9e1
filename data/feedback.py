"""What a rating or an event type says of an item."""

import re
import unicodedata
from collections.abc import Mapping
from enum import IntEnum
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, field_validator, model_validator

from r3rec.data.errors import InputError
from r3rec.data.text import MISSING

Sign = Literal[-1, 0, 1]
Scale = tuple[float, float]

LIKED_FROM = 0.6
DISLIKED_UP_TO = 0.45


class Kind(IntEnum):
    """What an event says of its item. Generations store these numbers."""

    NEUTRAL = 0  # an impression or a failed payment: the user chose nothing
    VIEW = 1
    CART = 2
    PURCHASE = 3
    LIKE = 4
    MIDDLING = 5
    DISLIKE = 6
    RETURN = 7
    UNCART = 8

    @property
    def sign(self) -> int:
        """The paper's y."""
        return -1 if self >= Kind.DISLIKE else int(Kind.VIEW <= self <= Kind.LIKE)


_VOCABULARY = {
    Kind.VIEW: """browse click clicked detail detailview open pageview pv select selectpromotion
        tap view viewcontent viewed visit""",
    Kind.CART: """add addcart added addedtocart addpaymentinfo addshippinginfo addtobag addtobasket
        addtocart addtolist addtowishlist basket begincheckout bookmark cart cartadd checkout
        checkoutstarted collect save saved viewcart wish wishlist""",
    Kind.PURCHASE: """book booked booking bought buy checkoutcompleted complete completed conversion
        download install listen order ordercompleted ordered paid play played purchase purchased
        read rent reorder sale sold stream subscribe transaction watch watched""",
    Kind.LIKE: """comment fav favorite favourite follow like liked love positive rate rated rating
        review reviewed share shared star thumbsup thumbup upvote""",
    Kind.DISLIKE: """block dislike disliked dismiss dismissed downvote hate hidden hide negative
        notinterested reject rejected report skip skipped thumbdown thumbsdown unfavorite
        unfavourite unfollow uninstall unlike unsubscribe""",
    Kind.RETURN: """cancel canceled cancellation cancelled chargeback refund refunded return
        returned""",
    Kind.UNCART: """cartremove remove removecart removed removedfromcart removefrombasket
        removefromcart removefromwishlist""",
    Kind.NEUTRAL: """failed ignore ignored impression neutral scroll search seen shown viewlist
        viewpromotion viewsearchresults voided""",
}
_KINDS = {name: kind for kind, names in _VOCABULARY.items() for name in names.split()}
_PLAIN_KINDS = {1: Kind.LIKE, 0: Kind.NEUTRAL, -1: Kind.DISLIKE}
_OBJECT = re.compile(r"products?|items?")
_NUMBER = re.compile(
    r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d\d?)?) ?(?:%|(?:/|of|out of) ?\d+)? ?(?:stars?|★)?"
)
_VERDICTS = {"true": "like", "yes": "like", "false": "dislike", "no": "dislike"}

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

    def mended(self, scale: Scale | None, meanings: Mapping[str, Sign]) -> FeedbackRule:
        events = self.events | FeedbackRule(events=dict(meanings)).events
        if scale:
            return FeedbackRule(low=scale[0], high=scale[1], events=events)
        return self.model_copy(update={"events": events})

    def kind(
        self,
        rating: float | None,
        event: str | None,
        low: float | None = None,
        high: float | None = None,
    ) -> Kind:
        """A rating outranks any type but a negative one. `low` and `high` are a file's own."""
        by_type = self.meaning(event) if event and event.strip() else Kind.PURCHASE
        if by_type is None:
            raise InputError(f"{str(event)[:60]!r} {unknown_type(str(event))}")
        if by_type.sign < 0 or rating is None or (rating == self.unrated and low is None):
            return by_type
        if low is None or high is None:
            low, high = self.low, self.high
        position = round((rating - low) / (high - low), 9)
        if position >= LIKED_FROM:
            return Kind.LIKE
        return Kind.DISLIKE if position <= DISLIKED_UP_TO else Kind.MIDDLING

    def meaning(self, event: str) -> Kind | None:
        """The kind of an event type, or None for an unknown one."""
        name = event_name(event)
        usual = _KINDS.get(_OBJECT.sub("", name))
        if name not in self.events:
            return usual
        sign = self.events[name]
        # `return=dislike` still undoes a purchase, and `view=like` makes a view count in full.
        is_kept = usual in (Kind.PURCHASE, Kind.RETURN, Kind.UNCART) and usual.sign == sign
        return usual if is_kept else _PLAIN_KINDS[sign]

    def is_far_off(self, rating: float) -> bool:
        """Whether a rating must belong to another scale. Counts, on 0 to 1, have no upper end."""
        is_count = self.high == 1 and rating > 1
        return not (self.low - 1 <= rating <= self.high or rating == self.unrated or is_count)


def read_rating(text: str) -> float | str | None:
    """The number that a rating spells, or else the event type that it stands for.

    >>> [read_rating(text) for text in ("4,5", "4/5", "★★★☆☆", "True", "n/a")]
    [4.5, 4.0, 3.0, 'like', None]
    """
    plain = unicodedata.normalize("NFKC", text).strip().lower().replace("−", "-")
    if re.fullmatch("★+☆*", plain):
        return float(plain.count("★"))
    if match := _NUMBER.fullmatch(plain):
        return round(float(match[1].replace(",", ".")), 4)
    return None if plain in ("", *MISSING) else _VERDICTS.get(plain, text)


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
