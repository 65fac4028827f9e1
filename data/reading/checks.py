"""Warnings for what can be read, but looks wrong."""

import re

import polars as pl

from r3rec.data.dataset import Dataset
from r3rec.data.feedback import Kind
from r3rec.data.reading.cells import has_words
from r3rec.data.reading.layout import Layout
from r3rec.data.reading.mentions import holds_reviews
from r3rec.data.reading.names import USUAL, matching, plain
from r3rec.data.reading.table import Notes
from r3rec.data.times import looks_like_date

_LOOKS = {
    "rating": ("a rating", r"rating|stars|score|bewertung|^(grade|vote|note)$"),
    "timestamp": ("a time", r"date|datum|fecha|time|epoch"),
    "categories": ("a category", r"[ck]at[eé]gor|genre|department|collection|producttype|aisle"),
    "title": ("the item's name", r"title|name|desc|label"),
}
_TESTS = {
    "rating": re.compile(r"-?\d{1,3}([.,]\d+)?(\s*(/|of|out|star).*)?|★+☆*").fullmatch,
    "timestamp": re.compile(r"\d{8,19}(\.\d+)?").fullmatch,
}


def warn_of_unused(layout: Layout, notes: Notes, has_catalogue: bool) -> None:
    table, is_log = layout.table, layout.kind == "events"
    roles = ["rating", "timestamp"] if is_log else []
    if not (is_log and (has_catalogue or holds_reviews(table))):
        roles += ["title"] if layout["spare_categories"] else ["title", "categories"]
    unused = [name for name in layout.unused if name in layout.undecided]
    for role in roles:
        if not unused or layout[role] or layout.decided(role) is not None:
            continue
        what, pattern = _LOOKS[role]
        found = [name for name in unused if re.search(pattern, plain(name))]
        if role == "title":  # beside events, most names are people's
            usual = matching(found, USUAL["title"] + USUAL["description"])
            found = usual if is_log else found + unused
        found = [name for name in found if table.mostly(name, _TESTS.get(role, has_words))]
        if role == "timestamp":
            found += [name for name in unused if table.mostly(name, looks_like_date)]
        for name in found[:1]:
            choice = f"{role}={name}"
            notes.warn(f"the column {name} is unused; if it is {what}, give --column {choice!r}")


def doubts(dataset: Dataset) -> list[str]:
    """What only the whole log shows."""
    events, found = dataset.events, []
    if events.height >= 20:
        user, count = events["user_id"].value_counts(sort=True).row(0)
        if count > events.height / 2:
            share = f"{count / events.height:.0%}"
            found.append(f"the user {user!r} has {share} of the events; is it a guest or a robot?")
        for role in ("user_id", "item_id"):
            if events[role].n_unique() == events.height:
                found.append(f"no {role} occurs twice; does that column only number the rows?")
    if events.height and not any(Kind(kind).sign > 0 for kind in dataset.kinds().unique()):
        found.append("no event is a like; see --polarity and --rating-scale")
    if dataset.items.height and not dataset.items.select((pl.col("title") != "").any()).item():
        found.append("no item has any text, so only behaviour can tell which are alike")
    return found
