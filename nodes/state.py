"""The state of one request, as a person reads and edits it in Studio: words and their weights."""

from collections.abc import Mapping
from typing import Any

from typing_extensions import TypedDict

from r3rec.data.case import Keywords, Polarity, Weights
from r3rec.data.request import Item, Request
from r3rec.data.result import JudgeName, Recommendation, Usage
from r3rec.signals.paper.timeline import Past


class PastEvent(TypedDict):
    item_id: str
    title: str
    polarity: int
    timestamp: float | None


class Neighbour(TypedDict):
    similarity: float
    sketch: str
    liked: list[str]


class CandidateEvidence(TypedDict):
    signals: dict[str, float]
    closest: dict[str, str]
    """For each kind of likeness, the closest item of the history."""


class State(Request, total=False):
    request: Request
    """The input once it is checked. The input's own keys are then cleared, so that the next run
    on the same thread does not inherit them."""
    revision: str
    """The version of the index that the whole request reads."""
    events: list[PastEvent]
    new_items: list[Item]
    keyphrases: dict[str, list[str]]
    intents: Weights
    polarity: Polarity
    neighbours: list[Neighbour]
    slate: list[str]
    evidence: Mapping[str, CandidateEvidence]

    recommendations: list[Recommendation]
    judge: JudgeName
    warnings: list[str]
    usage: Usage


def timeline(state: State) -> list[Past]:
    return [(e["item_id"], e["polarity"], e["timestamp"]) for e in state["events"]]


def horizons(state: State) -> Polarity:
    """The polarity in full. An edit may leave out a horizon or a side, which then has no words."""
    given: Any = state["polarity"]
    short, long = given.get("short", {}), given.get("long", {})
    return {
        "short": {"liked": short.get("liked", {}), "disliked": short.get("disliked", {})},
        "long": {"liked": long.get("liked", {}), "disliked": long.get("disliked", {})},
    }


def keywords(state: State) -> Keywords:
    """Those of both horizons."""
    polarity = horizons(state)
    short, long = polarity["short"], polarity["long"]
    return {
        "liked": short["liked"] | long["liked"],
        "disliked": short["disliked"] | long["disliked"],
    }
