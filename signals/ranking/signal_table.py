"""Every signal that the local judge weighs."""

from typing import NamedTuple

from r3rec.signals.items.affinity import KINDS, VIEWS
from r3rec.signals.items.habits import OF_ITEMS, OF_USERS


class Signal(NamedTuple):
    reason: str
    """The kind of evidence that a rationale names for it."""
    weight: float
    """In log-odds, before any learning. Learning cannot change its sign; zero leaves it free."""


PAPER_SIGNALS = {
    "intent_match": Signal("interests", 1.5),
    "intent_cosine": Signal("interests", 0.5),
    "short_polarity": Signal("keywords", 0.5),
    "long_polarity": Signal("keywords", 0.5),
    "query_cosine": Signal("keywords", 0.5),
    "coverage_liked": Signal("keywords", 0.5),
    "coverage_disliked": Signal("dislikes", -0.5),
    "neighbour_votes": Signal("similar_users", 2.0),
}
_AFFINITY = {
    "follows": Signal("chosen_together", 0.5),
    "together": Signal("chosen_together", 0.75),
    "baskets": Signal("chosen_together", 0.5),
    "companions": Signal("chosen_together", 0.25),
    "audience": Signal("chosen_together", 0.1),
    "nearby": Signal("sequence", 0.1),
    "text": Signal("similar_items", 0.75),
    "pairing": Signal("similar_items", 0.05),
    "topics": Signal("similar_items", 0.05),
    "words": Signal("similar_items", 0.5),
    "spelling": Signal("similar_items", 0.25),
    "categories": Signal("similar_items", 0.25),
}
SIGNALS = {
    **PAPER_SIGNALS,
    **{f"{kind}_{view}": _AFFINITY[kind] for view in VIEWS for kind in KINDS},
    "sequence": Signal("sequence", 0.05),
    "linear_history": Signal("chosen_together", 0.5),
    "linear_share": Signal("chosen_together", 0.5),
    "disliked_text": Signal("dislikes", -1.5),
    "popularity": Signal("popularity", 0.3),
    "trend": Signal("popularity", 0.1),
    "buzz": Signal("popularity", 0.05),
    "season": Signal("popularity", 0.05),
    "momentum": Signal("popularity", 0.1),
    "surge": Signal("popularity", 0.1),
    "era": Signal("popularity", 0.2),
    "approval": Signal("popularity", 0.3),
    **dict.fromkeys((*OF_ITEMS, "repeat_buyers"), Signal("repeat", 0.0)),
    **dict.fromkeys((*OF_USERS, "idle_days"), Signal("history", 0.0)),
    "history_length": Signal("history", 0.0),
    "history_support": Signal("history", 0.0),
}
OF_THE_REQUEST = ("next_visit", "repeats_allowed")
"""They are not weighed, but choose the model and its bar for Strong."""
SIGNAL_ROWS = {name: row for row, name in enumerate([*SIGNALS, *OF_THE_REQUEST])}
"""Where each lies in a matrix of evidence."""
