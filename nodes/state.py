"""The state of one request, as a person reads and edits it in Studio: words and their weights."""

from typing import Literal, NotRequired, TypedDict

from r3rec.data.case import Polarity, Weights
from r3rec.data.request import Item, Request
from r3rec.data.result import JudgeName, Recommendation, Usage


class PastEvent(TypedDict):
    item_id: str
    title: str
    polarity: int
    weight: NotRequired[float]
    """1 for a purchase, a like or a dislike, and less for a view or a middling rating."""
    timestamp: float | None
    visit: NotRequired[int]
    in_order: NotRequired[bool]
    """Whether it is a line of an order."""


class EarlierChoices(TypedDict):
    """Column by column, since there may be thousands."""

    item_id: list[str]
    weight: list[float]
    timestamp: list[float | None]
    visit: list[int]
    in_order: list[bool]


class Neighbour(TypedDict):
    similarity: float
    sketch: str
    liked: list[str]


class CandidateEvidence(TypedDict):
    signals: dict[str, float]


class State(Request, total=False):
    request: Request
    """The input once it is checked. The input's own keys are then cleared, so that the next run
    on the same thread does not inherit them."""
    revision: str
    """The version of the index that the whole request reads."""
    events: list[PastEvent]
    earlier: EarlierChoices
    """What the user chose before `events`, which shows what they buy again."""
    question: Literal["this_visit", "next_visit"]
    idle_days: float | None
    seen: list[str]
    """What a search leaves out, by all of the user's events."""
    new_items: list[Item]
    keyphrases: dict[str, list[str]]
    intents: Weights
    polarity: Polarity
    neighbours: list[Neighbour]
    slate: list[str]
    evidence: dict[str, CandidateEvidence]

    recommendations: list[Recommendation]
    judge: JudgeName
    warnings: list[str]
    usage: Usage
