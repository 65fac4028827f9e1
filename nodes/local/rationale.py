"""From each pick's clauses to `because` and its sentence."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from r3rec.data.feedback import Kind as EventKind
from r3rec.data.result import Reason
from r3rec.nodes.local.clauses import Kind, clauses
from r3rec.nodes.local.picks import Picks
from r3rec.signals.numeric.arrays import NONE

TITLE_LENGTH = 70
SAMPLED_EVENTS = 64

# {0} is the subject, {1} the number or category, and {2} "bought" or "chose".
WORDINGS = {
    Kind.QUERY: "it matches {0}",
    Kind.NEAR_QUERY: "it is related to {0}",
    Kind.TRENDING: "more people than usual {2} it lately",
    Kind.BOUGHT_TOGETHER: "people who {2} {0} also {2} this",
    Kind.NEXT_AFTER: "it is a likely next pick after {0}",
    Kind.SIMILAR_ITEM: "it is similar to {0}",
    Kind.SAME_CATEGORY: "it is in {1}, like {0}",
    Kind.INTEREST: "it matches your interest in {0}",
    Kind.SIMILAR_USERS: "{1} people with tastes like yours {2} it",
    Kind.POPULAR: "it is a popular choice ({1:,} people)",
    Kind.NEW: "it is new here",
    Kind.BOOSTED: "it is a featured item",
    Kind.HISTORY: "it fits your choices so far, taken together",
    Kind.CHOSEN_BY: "{1:,} people {2} it",
    Kind.UNKNOWN: "little is known that speaks for or against it",
    Kind.DISLIKED: "you did not like it before",
    Kind.AVOIDED: "you asked for less of {0}",
    Kind.DISLIKED_CATEGORY: "you did not like your last few in {0}",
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
    Kind.SAME_CATEGORY: "both are in {1}",
}
"""Where the clause before has named the same item."""
_OF_ITEMS = frozenset({*SECOND_MENTIONS, Kind.LIKE_DISLIKED, Kind.SUBSTITUTE})
_OF_PEOPLE = frozenset({Kind.BOUGHT_TOGETHER, Kind.SIMILAR_USERS, Kind.POPULAR, Kind.CHOSEN_BY})
_OF_WISHES = frozenset({Kind.QUERY, Kind.NEAR_QUERY, Kind.OFF_QUERY, Kind.AVOIDED})
_OF_PHRASES = frozenset({Kind.INTEREST, Kind.DISLIKED_CATEGORY, Kind.DISLIKED_KEYWORD})
_NAMES = [kind.name.lower() for kind in Kind]
_SAME_CATEGORY, _BOUGHT_BEFORE, _WEAK = map(
    int, (Kind.SAME_CATEGORY, Kind.BOUGHT_BEFORE, Kind.WEAK)
)


def rationales(picks: Picks) -> Iterator[tuple[str, list[Reason]]]:
    block, words, verb = picks.block, picks.block.catalogue.words, _verb(picks)
    phrases: dict[int, str] = {}

    def phrase(row: int) -> str:
        if row not in phrases:
            phrases[row] = block.catalogue.spelled(block.catalogue.phrases(np.array([row]))[0])
        return phrases[row]

    for place, (row, own) in enumerate(
        zip(picks.rows.tolist(), clauses(picks).tolist(), strict=True)
    ):
        sentence, because, named = "", [], NONE
        for turn, (kind, subject, number) in enumerate(own):
            if kind == NONE:
                continue
            reason: Any = {"kind": _NAMES[kind]}
            wording, name = WORDINGS.get(kind, ""), ""
            if kind in _OF_ITEMS:
                reason["item_id"], reason["title"] = item_id, title = words(subject)[:2]
                if subject == named and kind in SECOND_MENTIONS:
                    wording = SECOND_MENTIONS[kind]
                elif title == words(row).title:
                    name = "your earlier item of the same name"
                else:
                    name = _quoted(title)
                named = subject
                if kind == _SAME_CATEGORY:
                    number = reason["category"] = phrase(number)
            elif kind in _OF_PHRASES:
                name = phrase(subject)
                if kind == Kind.DISLIKED_KEYWORD:
                    reason["text"], name = name, _quoted(name)
                else:
                    reason["category"] = name
            elif kind in _OF_WISHES:
                wishes = block.wishes[picks.owners[place]]
                reason["text"] = (wishes.avoided if kind == Kind.AVOIDED else wishes.wanted)[
                    subject
                ].text
                name = _quoted(reason["text"])
            elif kind == _BOUGHT_BEFORE:
                wording = _habit(picks, place, reason)
            elif kind == _WEAK and sentence:
                wording = "little else points to it"
            if kind in _OF_PEOPLE:
                reason["people"] = number
            if turn == 2:
                reason["against"] = True
            clause = wording.format(name, number, verb)
            sentence = (
                f"{sentence}, {'but' if turn == 2 else 'and'} {clause}" if sentence else clause
            )
            because.append(reason)
        yield f"{sentence[0].upper()}{sentence[1:]}.", because


def _habit(picks: Picks, place: int, reason: Reason) -> str:
    times, ago, every = (own[place].item() for own in picks.habits)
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
    if len(text) > TITLE_LENGTH:
        cut = text[:TITLE_LENGTH]
        text = (cut.rpartition(" ")[0] if " " in cut[TITLE_LENGTH // 2 :] else cut[:-1]).rstrip(
            " ,;:-(&|/"
        ) + "…"
    return f"“{text}”"


def _verb(picks: Picks) -> str:
    """A rating or a view is no purchase, and a row without an order or a quantity may be neither."""
    events = picks.block.snapshot.log.fitted.events
    events = events[:: max(len(events) // SAMPLED_EVENTS, 1)]
    kinds = events["kind"]
    is_sale = (kinds == EventKind.PURCHASE) & (
        (events["quantity"] > 0) | (events["visit"] & 1 == 1)
    )
    return (
        "bought"
        if len(events)
        and (is_sale | (kinds == EventKind.RETURN) | (kinds == 0)).all()
        and is_sale.any()
        else "chose"
    )
