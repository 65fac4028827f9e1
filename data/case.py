"""What the stages learn about a user, and the self-contained case that an LLM judges."""

from typing import Literal, NotRequired, TypedDict

from r3rec.data.result import Recommendation

Weights = dict[str, float]
"""Words and their weights, heaviest first."""

Question = Literal["this_visit", "next_visit", "similar", "together", "again", "trending"]
"""What the judge is asked: the request's shelf, or for `for_you`, which visit it is about."""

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


class Repeat(TypedDict):
    times: int
    """In how many visits the user chose it."""
    days_ago: float | None
    """The last time, where the log has times."""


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
    question: NotRequired[Question]
    query: NotRequired[str]
    avoid: NotRequired[list[str]]
    """Words and categories. An item stands here by its title."""
    repeats: NotRequired[dict[str, Repeat]]
    """By item id, the candidates that the user has chosen before."""
    private: NotRequired[list[str]]
    """Titles of the history that a rationale may name only where the local one does."""


class FrozenSlate(TypedDict):
    """A case that was judged before the models saw its answer."""

    case: Case
    target: str
    others: NotRequired[list[str]]
    """Further candidates that were chosen in the same visit."""
    cluster: int
    """Slates of one user share this number, which is not an id."""
