"""From each pick's clauses to `because` and its sentence."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from r3rec.data.feedback import Kind as EventKind
from r3rec.data.result import Reason
from r3rec.nodes.local.clause import Kind
from r3rec.nodes.local.clauses import clauses
from r3rec.nodes.local.picks import Picks
from r3rec.signals.numeric.arrays import NONE
from r3rec.signals.visits import is_order

TITLE_LENGTH = 70
SAMPLED_EVENTS = 64

# {0} is the subject, {1} the number or category, and {2} "bought" or "chose".
WORDINGS = {
    Kind.QUERY: "it matches {0}",
    Kind.NEAR_QUERY: "it is related to {0}",
    Kind.TRENDING: "more people than usual {2} it lately",
    Kind.BOUGHT_TOGETHER: "people who {2} {0} also {2} this",
    Kind.NEXT_AFTER: "it is a likely next pick after {0}",
    Kind.BOUGHT_WITH_SIMILAR: "people who {2} items like {0} also {2} this",
    Kind.BASED_ON: "it is based on your choice of {0}",
    Kind.RECENT_CHOICES: "it is based on your recent choices, such as {0}",
    Kind.VERSION_OF: "it is another version of {0}",
    Kind.SIMILAR_ITEM: "it is similar to {0}",
    Kind.SAME_CATEGORY: "like {0}, it is in the {1} category",
    Kind.USUAL_CATEGORY: "it is in the {0} category, like {1} of your recent choices",
    Kind.INTEREST: "it matches your interest in the {0} category",
    Kind.SIMILAR_USERS: "{1} people with tastes like yours {2} it",
    Kind.POPULAR: "it is popular ({1} people {2} it)",
    Kind.NEW: "it is new here",
    Kind.BOOSTED: "it is a featured item",
    Kind.HISTORY: "it fits your choices so far, taken together",
    Kind.CHOSEN_BY: "{1} people {2} it",
    Kind.UNKNOWN: "little is known that speaks for or against it",
    Kind.DISLIKED: "you did not like it before",
    Kind.AVOIDED: "you asked for less of {0}",
    Kind.DISLIKED_CATEGORY: "you did not like your last few in the {0} category",
    Kind.DISLIKED_KEYWORD: "you did not like your last few {0} items",
    Kind.LIKE_DISLIKED: "it resembles {0}, which you did not like",
    Kind.ALREADY_CHOSEN: "you have already chosen it",
    Kind.OFF_QUERY: "it is a poor match for {0}",
    Kind.BURIED: "the shop ranks it lower",
    Kind.SUBSTITUTE: "it would replace {0}, not go with it",
    Kind.NOT_CHOSEN_BEFORE: "you have not had it before",
    Kind.NOT_DUE: "it is not due yet",
    Kind.NOT_TRENDING: "it is no more in demand than usual",
    Kind.UNLIKE: "it has little in common with what you have chosen",
    Kind.SELDOM_TOGETHER: "it is seldom chosen together with your items",
    Kind.OUTSIDE_INTERESTS: "it lies outside your main interests",
    Kind.OBSCURE: "few people have chosen it",
    Kind.WEAK: "little points to it",
}
SECOND_MENTIONS = {
    Kind.BOUGHT_TOGETHER: "people who {2} one also {2} the other",
    Kind.NEXT_AFTER: "it is a likely next pick after that one",
    Kind.SIMILAR_ITEM: "the two are similar",
    Kind.SAME_CATEGORY: "both are in the {1} category",
}
"""Where the clause before has named the same item."""
_FOR_ITEMS = (kind for kind in Kind if Kind.BOUGHT_TOGETHER <= kind <= Kind.SAME_CATEGORY)
_OF_ITEMS = frozenset({*_FOR_ITEMS, Kind.LIKE_DISLIKED, Kind.SUBSTITUTE})
_OF_PAIRS = Kind.BOUGHT_TOGETHER, Kind.BOUGHT_WITH_SIMILAR
_OF_PEOPLE = frozenset({*_OF_PAIRS, Kind.SIMILAR_USERS, Kind.POPULAR, Kind.CHOSEN_BY})
_OF_WISHES = frozenset({Kind.QUERY, Kind.NEAR_QUERY, Kind.OFF_QUERY, Kind.AVOIDED})
_OF_CATEGORIES = frozenset({Kind.USUAL_CATEGORY, Kind.INTEREST, Kind.DISLIKED_CATEGORY})
_NEEDS_ITS_PICK = frozenset({*_OF_WISHES, Kind.BOUGHT_BEFORE})
# Plain lists and numbers, as an enum is slow to look up.
_NAMES = [kind.name.lower() for kind in Kind]
_WORDINGS = [WORDINGS.get(kind, "") for kind in Kind]
_FOLLOWING = [
    (WORDINGS | SECOND_MENTIONS | {Kind.WEAK: "little else points to it"}).get(k, "") for k in Kind
]
_IS_NO_CHOICE = np.array([kind.sign < 0 or kind == 0 for kind in EventKind])
_IS_OF_ITEM = np.array([*(kind in _OF_ITEMS for kind in Kind), False])
_SAME_CATEGORY, _BOUGHT_BEFORE = int(Kind.SAME_CATEGORY), int(Kind.BOUGHT_BEFORE)
_DISLIKED_KEYWORD, _FIRST_AGAINST = int(Kind.DISLIKED_KEYWORD), int(Kind.DISLIKED)
Said = tuple[str, Reason]


def rationales(picks: Picks) -> Iterator[tuple[str, list[Reason]]]:
    """Most clauses recur from pick to pick, so each is worded once."""
    catalogue, verb, chosen = picks.block.catalogue, _verb(picks), clauses(picks)
    known: dict[tuple[int, ...], Said] = {}
    kinds, subjects = chosen[:, :, 0], chosen[:, :, 1]
    of_items = _IS_OF_ITEM[kinds]
    mentions = np.zeros(kinds.shape, np.int64)
    mentions[:, 1] = of_items[:, 0] & of_items[:, 1] & (subjects[:, 0] == subjects[:, 1])
    mentions[:, 2] = kinds[:, 0] != NONE
    places, turns = np.nonzero(kinds != NONE)
    said = zip(*chosen[places, turns].T.tolist(), mentions[places, turns].tolist(), strict=True)
    words = catalogue.words
    for place, (row, count) in enumerate(
        zip(picks.rows.tolist(), np.bincount(places).tolist(), strict=True)
    ):
        sentence, because = "", []
        for key in islice(said, count):
            if (own := known.get(key)) is None:
                own = _clause(picks, place, verb, *key)
                if key[0] not in _NEEDS_ITS_PICK:
                    known[key] = own
            clause, reason = own
            if reason.get("title") == words(row).title and key[0] != Kind.VERSION_OF:
                clause = clause.replace(
                    _quoted(reason["title"]), "your earlier item of the same name"
                )
            if sentence:
                sentence += (", but " if "against" in reason else ", and ") + clause
            else:
                sentence = clause[0].upper() + clause[1:]
            because.append(reason.copy())
        yield sentence + ".", because


def _clause(
    picks: Picks, place: int, verb: str, kind: int, subject: int, number: int, follows: int
) -> Said:
    """`follows` says that a clause before it has named the same item, or speaks for the pick."""
    catalogue, name, detail = picks.block.catalogue, "", f"{number:,}"
    reason: Reason = {"kind": _NAMES[kind]}
    wording = _FOLLOWING[kind] if follows else _WORDINGS[kind]
    if kind in _OF_PEOPLE:
        reason["people"] = number
    if kind in _OF_ITEMS:
        reason["item_id"], reason["title"] = catalogue.words(subject)[:2]
        name = _quoted(reason["title"])
        if kind == _SAME_CATEGORY:
            detail = reason["category"] = catalogue.spelled(catalogue.phrase(number))
    elif kind in _OF_CATEGORIES:
        name = reason["category"] = catalogue.spelled(catalogue.phrase(subject))
        if kind == Kind.USUAL_CATEGORY:
            reason["choices"] = number
    elif kind in _OF_WISHES:
        wishes = picks.block.wishes[picks.owners[place]]
        reason["text"] = (wishes.avoided if kind == Kind.AVOIDED else wishes.wanted)[subject].text
        name = _quoted(reason["text"])
    elif kind == _DISLIKED_KEYWORD:
        reason["text"] = catalogue.phrase(subject)
        name = _quoted(reason["text"])
    elif kind == _BOUGHT_BEFORE:
        wording = _habit(picks, place, reason)
    if kind >= _FIRST_AGAINST:
        reason["against"] = True
    return wording.format(name, detail, verb), reason


def _habit(picks: Picks, place: int, reason: Reason) -> str:
    times, ago, every = (own[place].item() for own in picks.purchases)
    reason["times"] = times
    count = {1: "before", 2: "twice"}.get(times, f"{times} times")
    if math.isnan(ago):
        return f"you {{2}} it {count}"
    reason["days_ago"] = round(ago)
    when = f"{_span(ago)} ago" if ago >= 1 else "in the last day"
    if times == 1:
        return f"you {{2}} it {when}"
    if every >= 1:
        reason["every_days"] = round(every)
    return f"you {{2}} it {count}, most recently {when}"


def _span(days: float) -> str:
    unit, length = next((u, n) for u, n, most in _UNITS if days < most)
    count = round(days / length)
    return f"{count} {unit}s" if count > 1 else f"a {unit}"


_UNITS = (("day", 1, 21), ("week", 7, 70), ("month", 30.4, 730), ("year", 365.25, math.inf))


def _quoted(text: str) -> str:
    """A long one is cut at the end of a phrase, or else of a word, in its second half."""
    if len(text) > TITLE_LENGTH:
        half, cut = TITLE_LENGTH // 2, text[:TITLE_LENGTH]
        ends = max(map(cut.rfind, (", ", " - ", " (", " | "))), cut.rfind(" "), TITLE_LENGTH - 1
        text = cut[: next(end for end in ends if end >= half)].rstrip(" ,;:-(&|/") + "…"
    return f"“{text}”"


def _verb(picks: Picks) -> str:
    """A rating or a view is no purchase, and a row without an order or quantity may be none."""
    events = picks.block.snapshot.log.fitted.events
    events = events[:: len(events) // SAMPLED_EVENTS + 1]
    is_sale = (events["kind"] == EventKind.PURCHASE) & (
        (events["quantity"] > 0) | is_order(events["visit"])
    )
    is_no_choice = _IS_NO_CHOICE[events["kind"]]
    return "bought" if is_sale.any() and (is_sale | is_no_choice).all() else "chose"
