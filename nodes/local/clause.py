"""One thing that can be said of a pick."""

from enum import IntEnum, auto
from typing import Any, NamedTuple

from r3rec.signals.numeric.arrays import NONE, Floats, Mask

NOTICEABLE = 0.1
"""In log-odds."""
ASKED_FOR = 100.0
"""What the request is about is said first."""
PARTICULAR = 10.0
"""Then what is true of this user, and only then what is true of everyone."""
DOUBTFUL = 0.2
"""A listed candidate with a lower score is always told what it lacks."""


class Kind(IntEnum):
    """In lower case, the `kind` of an entry of `because`."""

    QUERY = 0
    NEAR_QUERY = auto()
    TRENDING = auto()
    BOUGHT_BEFORE = auto()
    BOUGHT_TOGETHER = auto()
    NEXT_AFTER = auto()
    BOUGHT_WITH_SIMILAR = auto()
    BASED_ON = auto()
    RECENT_CHOICES = auto()
    VERSION_OF = auto()
    SIMILAR_ITEM = auto()
    SAME_CATEGORY = auto()
    USUAL_CATEGORY = auto()
    INTEREST = auto()
    SIMILAR_USERS = auto()
    POPULAR = auto()
    NEW = auto()
    BOOSTED = auto()
    HISTORY = auto()
    CHOSEN_BY = auto()
    UNKNOWN = auto()

    DISLIKED = auto()
    AVOIDED = auto()
    DISLIKED_CATEGORY = auto()
    DISLIKED_KEYWORD = auto()
    LIKE_DISLIKED = auto()
    ALREADY_CHOSEN = auto()
    OFF_QUERY = auto()
    BURIED = auto()
    SUBSTITUTE = auto()
    NOT_CHOSEN_BEFORE = auto()
    NOT_DUE = auto()
    NOT_TRENDING = auto()
    UNLIKE = auto()
    SELDOM_TOGETHER = auto()
    OUTSIDE_INTERESTS = auto()
    OBSCURE = auto()
    WEAK = auto()


class Clause(NamedTuple):
    """For each pick."""

    kind: Kind
    holds: Mask
    strength: Floats | float = 0.0
    subject: Any = NONE
    """An item's row, a phrase's, or a place among the request's wishes."""
    number: Any = 0
