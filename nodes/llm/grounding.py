"""Whether a model's rationale rests on the evidence. Shoppers will take it for a fact."""

import re
from collections.abc import Iterable

from r3rec.data.case import Case
from r3rec.data.result import Recommendation
from r3rec.nodes.discretion import private_terms
from r3rec.prompts.replies import Rationale
from r3rec.signals.paper.keyphrases import STOP_WORDS

_WORD = re.compile(r"\w+(?:['’]\w+)?")
# What could be a title, a figure or an address: quoted, capitalised within a sentence, or coded.
_SPECIFIC = re.compile(
    r"""["“][^"”]+["”] | (?<!\w)['‘].+?['’](?!\w)
    | (?<=[^.!?]\s)[A-Z]\w* | \S*(?:\d|\w[.@/]\w)\S*""",
    re.VERBOSE,
)
REPEAT_KEY = "B"


def is_grounded(rationale: Rationale, candidate: Recommendation, case: Case) -> bool:
    """Each key that it cites is linked to this item, and it speaks of nothing but the two.

    Under a prompt without keys, it may draw on any evidence that is linked.
    """
    facts = _facts(candidate, case)
    links = {key: [t for t in own if _is_linked(t, candidate, case)] for key, own in facts.items()}
    if repeat := case.get("repeats", {}).get(candidate["item_id"]):
        times, days = repeat["times"], round(repeat["days_ago"] or 0)
        links[REPEAT_KEY] = [f"bought chose chosen ordered {times}x {times} times {days} days"]
    cited = [key for key in links if links[key]] if rationale.cites is None else rationale.cites
    if not cited or not all(map(links.get, cited)):
        return False
    evidence = candidate["evidence"]
    supported = _words(
        [candidate["title"], *evidence["categories"], *evidence["keyphrases"]],
        *(links[key] for key in cited),
    )
    of_the_user = _words(
        *facts.values(),
        (past["title"] for past in case["history"]),
        *(case["polarity"][horizon]["disliked"] for horizon in ("short", "long")),
        case.get("avoid", ()),
        case["sketches"],
    ) - _words(["like"])
    said = _words([rationale.why])
    return (
        not said.isdisjoint(supported)
        and said.isdisjoint(of_the_user - supported)
        and _words(_SPECIFIC.findall(rationale.why), private_terms(rationale.why)) <= supported
    )


def _facts(candidate: Recommendation, case: Case) -> dict[str, list[str]]:
    """What speaks for an item, by the keys that a prompt shows. H1 is the latest item."""
    latest = enumerate(reversed(case["history"]), 1)
    return {
        "Q": [case.get("query", "")],
        "I": list(case["intents"]),
        "R": list(case["polarity"]["short"]["liked"]),
        "O": list(case["polarity"]["long"]["liked"]),
        **{f"H{n}": [past["title"]] for n, past in latest if past["polarity"] > 0},
    }


def _is_linked(fact: str, candidate: Recommendation, case: Case) -> bool:
    """The local judge gave it as a reason, or it shares a whole phrase with the item.

    That is too little for a private fact: an acne cream and a hand cream share "cream".
    """
    in_favour = (reason for reason in candidate.get("because", ()) if not reason.get("against"))
    named = {reason.get(key) for reason in in_favour for key in ("title", "category", "text")}
    evidence, words = candidate["evidence"], _words([fact])
    phrases = [_words([phrase]) for phrase in (*evidence["keyphrases"], *evidence["categories"])]
    is_private = fact in case.get("private", ()) or private_terms(fact)
    if is_private and fact != case.get("query"):
        phrases = [own for own in phrases if own == words]
    is_in_title = bool(words) and words <= _words([candidate["title"]])
    return fact in named or is_in_title or any(own and own <= words for own in phrases)


def _words(*groups: Iterable[str]) -> set[str]:
    """Content words, whatever their case and number."""
    text = " ".join(text for group in groups for text in group).casefold().replace("’", "'")
    content = (word for word in _WORD.findall(text) if word not in STOP_WORDS)
    return {word.removesuffix("'s").removesuffix("s") for word in content}
