"""What the stages learn about a user, and the self-contained case that an LLM judges."""

from typing_extensions import TypedDict

from r3rec.data.result import Recommendation

Weights = dict[str, float]
"""Words and their weights, heaviest first."""

SLATE_SIZE = 20


class Keywords(TypedDict):
    liked: Weights
    disliked: Weights


class Polarity(TypedDict):
    short: Keywords
    long: Keywords


class PastItem(TypedDict):
    title: str
    polarity: int
    """+1 liked, -1 disliked, 0 a middling rating."""


class Case(TypedDict):
    """The paper's evidence set (§2.4) for one slate. It holds no user id."""

    history: list[PastItem]
    """Oldest first."""
    intents: Weights
    polarity: Polarity
    sketches: list[str]
    """Of the similar users, in MMR order."""
    candidates: list[Recommendation]
    """As the local judge ranked and explained them, best first."""


class FrozenSlate(TypedDict):
    """A case that was judged before the models saw its answer."""

    case: Case
    target: str
    cluster: int
    """Slates of one user share this number, which is not an id."""
