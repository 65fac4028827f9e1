"""What a template may print. Every text is one short line, and no id is among them."""

import hashlib
import re
from collections.abc import Iterable, Sequence

from r3rec.data.case import SLATE_SIZE, Case, Keywords, Repeat
from r3rec.data.request import Item
from r3rec.data.result import Recommendation

TITLE_LENGTH = 120
PHRASE_LENGTH = 40
SKETCH_LENGTH = 200
DESCRIPTION_LENGTH = 400
QUERY_LENGTH = 300
PHRASES = 8
AVOIDED = 20


def shown_order(case: Case) -> list[Recommendation]:
    """The local judge's best 20, shuffled by a hash of their ids.

    So neither the caller's order nor the local ranking reaches a model that favours a position.
    """
    slate = case["candidates"][:SLATE_SIZE]
    salt = repr(sorted(candidate["item_id"] for candidate in slate))
    return sorted(slate, key=lambda c: hashlib.sha256(f"{salt}{c['item_id']!r}".encode()).digest())


def judge_variables(case: Case, citations: bool = True) -> dict[str, object]:
    return {
        "history": [
            {"title": one_line(past["title"], TITLE_LENGTH), "polarity": past["polarity"]}
            for past in case["history"]
        ],
        "intents": [
            {"name": one_line(name, TITLE_LENGTH), "weight": round(weight, 2)}
            for name, weight in case["intents"].items()
        ],
        "short_term": _keywords(case["polarity"]["short"]),
        "long_term": _keywords(case["polarity"]["long"]),
        "sketches": [one_line(sketch, SKETCH_LENGTH) for sketch in case["sketches"]],
        "candidates": [
            _candidate(key, c, case.get("repeats", {}).get(c["item_id"]))
            for key, c in enumerate(shown_order(case), 1)
        ],
        "question": case.get("question", "this_visit"),
        "query": one_line(case.get("query", ""), QUERY_LENGTH),
        "avoid": [one_line(text, TITLE_LENGTH) for text in case.get("avoid", [])[:AVOIDED]],
        "citations": citations,
    }


def tag_variables(texts: Sequence[dict[str, object]]) -> dict[str, object]:
    return {"items": [{"key": key, **text} for key, text in enumerate(texts, 1)]}


def item_text(item: Item) -> dict[str, object]:
    categories = item.get("categories") or []
    return {
        "title": one_line(item["title"], TITLE_LENGTH),
        "categories": _phrases(
            categories.split("|") if isinstance(categories, str) else categories
        ),
        "description": one_line(item.get("description") or "", DESCRIPTION_LENGTH),
    }


def one_line(text: str, length: int) -> str:
    """At most that many characters, without line breaks or control characters."""
    visible = "".join(c if c.isprintable() else " " for c in text.strip()[: 4 * length])
    line = " ".join(visible.split())
    return line if len(line) <= length else line[: length - 1].rsplit(" ", 1)[0] + "…"


def _candidate(key: int, candidate: Recommendation, repeat: Repeat | None) -> dict[str, object]:
    days = repeat["days_ago"] if repeat else None
    evidence = candidate["evidence"]
    title = one_line(candidate["title"], TITLE_LENGTH)
    keyphrases = _phrases(evidence["keyphrases"])
    return {
        "key": key,
        "title": title,
        "categories": _phrases(evidence["categories"]),
        "keyphrases": keyphrases,
        "new_keyphrases": _adding_words(keyphrases, title),
        "coverage_liked": _percent(evidence["signals"].get("coverage_liked", 0)),
        "coverage_disliked": _percent(evidence["signals"].get("coverage_disliked", 0)),
        "times": repeat["times"] if repeat else 0,
        "days_ago": None if days is None else round(days),
    }


def _adding_words(phrases: Sequence[str], title: str) -> list[str]:
    """The phrases that say something which the title does not."""
    said = set(re.findall(r"\w+", title.casefold()))
    return [phrase for phrase in phrases if not said >= set(re.findall(r"\w+", phrase.casefold()))]


def _keywords(keywords: Keywords) -> dict[str, list[str]]:
    return {"liked": _phrases(keywords["liked"]), "disliked": _phrases(keywords["disliked"])}


def _phrases(phrases: Iterable[str]) -> list[str]:
    return [one_line(phrase, PHRASE_LENGTH) for phrase in list(phrases)[:PHRASES]]


def _percent(cosine: float) -> int:
    return round(100 * cosine) if cosine > 0 else 0
