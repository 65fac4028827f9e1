"""Whether a model's rationale keeps to the evidence. Shoppers will take it for a fact."""

import re
from collections.abc import Iterable

from r3rec.data.case import Case
from r3rec.data.result import Recommendation
from r3rec.signals.paper.keyphrases import STOP_WORDS

_WORD = re.compile(r"\w+(?:['’]\w+)?")
# What could be a title, a figure or an address: quoted, capitalised within a sentence, or coded.
_SPECIFIC = re.compile(
    r"""["“][^"”]+["”] | (?<!\w)['‘].+?['’](?!\w)
    | (?<=[^.!?]\s)[A-Z]\w* | \S*(?:\d|\w[.@/]\w)\S*""",
    re.VERBOSE,
)


def is_grounded(reason: str, candidate: Recommendation, case: Case) -> bool:
    """It speaks of this item or this user's likes, of no dislike, and names nothing else."""
    horizons = case["polarity"]["short"], case["polarity"]["long"]
    evidence = candidate["evidence"]
    in_favour = _words(
        [candidate["title"], *evidence["categories"], *evidence["keyphrases"], *case["intents"]],
        (past["title"] for past in case["history"] if past["polarity"] >= 0),
        *(horizon["liked"] for horizon in horizons),
    )
    against = _words(
        (past["title"] for past in case["history"] if past["polarity"] < 0),
        *(horizon["disliked"] for horizon in horizons),
    )
    said = _words([reason])
    return (
        not said.isdisjoint(in_favour)
        and said.isdisjoint(against - in_favour)
        and _words(_SPECIFIC.findall(reason)) <= in_favour
    )


def _words(*groups: Iterable[str]) -> set[str]:
    """Content words, whatever their case and number."""
    text = " ".join(text for group in groups for text in group).casefold().replace("’", "'")
    content = (word for word in _WORD.findall(text) if word not in STOP_WORDS)
    return {word.removesuffix("'s").removesuffix("s") for word in content}
