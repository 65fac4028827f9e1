"""Which columns of an event table say who did what, to which item and when."""

import re

import polars as pl

from r3rec.data.errors import InputError
from r3rec.data.feedback import FeedbackRule
from r3rec.data.reading.layout import Layout
from r3rec.data.reading.names import USUAL, matching, plain
from r3rec.data.reading.table import Table
from r3rec.data.times import CLOCK, looks_like_date

ACTORS = ("user_id", "visitor", "order_id", "session_id")
EVENT_ROLES = (
    *ACTORS, "item_id", "timestamp", "rating", "event", "quantity", "status", "cancelled",
    "child_row",
)  # fmt: skip
# A line without an id goes by such a column, which no customer's name would stand in.
_NAMES = [n for n in USUAL["title"] if re.match("(?!business|post).{3,}(name|title)$", n)]
_NAMES = [name for name in _NAMES if name != "displayname"] + ["itemdescription"]
_NOT_EVENT_TYPE = re.compile("categ|genre|title|name|desc|tag|product|item|text|summ|comm|status")
_ASIN = re.compile(r"B[\dA-Z]{9}|\d{9}[\dX]")


def find_event_columns(layout: Layout) -> Layout:
    """Besides the roles, `clock` is a time of day, and `name` stands in for a missing item id."""
    table = layout.table
    for role in EVENT_ROLES:
        layout[role] = layout.first_filled(layout.offer(role))
    if not layout["order_id"] and matching(layout["session_id"], USUAL["order_id"]):
        layout["order_id"], layout["session_id"] = layout["session_id"], []
    if not table.has_header:
        guesses = _by_content(layout) if not layout.earlier else {}
        for role, name in guesses.items():
            if layout.decided(role) is None and name in layout.undecided:
                layout[role] = [name]
        return layout
    if layout.decided("title") != []:
        names = layout.offer("name", usual=_NAMES) or matching(
            layout.decided("title") or (), _NAMES
        )
        layout["name"] = (names or layout.offer("title", lambda _: False)[: not layout["item_id"]])[
            :1
        ]
    if layout["order_id"] and layout.decided("item_id") is None:
        ids = layout.offer("item_id")
        ids = [name for name in ids if not _numbers_lines(layout, name, ids + layout["name"])]
        layout["item_id"] = layout.first_filled(ids)
    layout["clock"] = layout.decided("clock") or []
    for name in matching(layout.undecided, ["time", "ordertime", "eventtime", "invoicetime"]):
        dates = [date for date in layout.offer("timestamp") if date != name]
        if dates and table.mostly(name, re.compile(CLOCK).fullmatch):
            layout["timestamp"], layout["clock"] = dates[:1], [name]
    if not layout["event"] and "event" not in layout.options.columns:
        others = (name for name in layout.unused if name in layout.undecided)
        layout["event"] = [name for name in others if _holds_event_types(layout, name)][:1]
    return layout


def holds_events(layout: Layout) -> bool:
    return any(layout[role] for role in ACTORS) and bool(layout["item_id"] or layout["name"])


def check_event_columns(layout: Layout) -> None:
    table = layout.table
    if not any(layout[role] for role in ACTORS):
        raise table.lacks("the user or the session", "user_id")
    if not holds_events(layout):
        raise table.lacks("the item", "item_id")
    for name, *_ in layout.columns.values():
        twins = (twin for twin in table.columns if twin.startswith(f"{name} (column "))
        if not all(table.text(twin).equals(table.text(name)) for twin in twins):
            raise InputError(f"{table.name}: two different columns are named {name}")


def _numbers_lines(layout: Layout, column: str, rivals: list[str]) -> bool:
    """In many order exports an `Item ID` counts the lines, of the order or of the whole shop."""
    others = layout.first_filled([name for name in rivals if name != column])
    if not others or plain(column) not in ("item", "itemid", "itemno", "itemnumber"):
        return False
    roles = {"line": column, "product": others[0], "order": layout["order_id"][0]}
    rows = pl.DataFrame(
        {k: layout.table.text(n).head(2_000) for k, n in roles.items()}
    ).drop_nulls()
    place = pl.col("line").cum_count().over("order").cast(pl.String)
    if rows.select((pl.col("line") == place).all()).item():
        return rows.n_unique(["line", "product"]) > rows["line"].n_unique()
    # Two items can share a name or a parent, so that takes many rows to tell. They share no SKU.
    products = rows["product"].n_unique()
    least = products + 1 if "sku" in plain(others[0]) else max(20, 1.5 * products)
    return rows["line"].n_unique() == rows.height >= least


def _holds_event_types(layout: Layout, column: str) -> bool:
    """A column of any name that says "view" and "dislike" must not go unread."""
    table, rule = layout.table, FeedbackRule(events=layout.options.polarity)
    if _NOT_EVENT_TYPE.search(plain(column)):
        return False
    if plain(column) in ("type", "kind", "activity"):
        values = table.text(column).drop_nulls().unique(maintain_order=True)
        return any(map(rule.meaning, values[:50]))
    return table.mostly(column, lambda cell: len(cell) < 40 and rule.meaning(cell) is not None)


def _by_content(layout: Layout) -> dict[str, str]:
    """Published logs without a header are user, item, rating, with a time somewhere."""
    table, left = layout.table, layout.table.columns
    times = [name for name in left if table.mostly(name, looks_like_date)]
    times += [n for n in left[:1:-1] if table.mostly(n, re.compile(r"\d{9,19}(\.\d+)?").fullmatch)]
    times += [name for name in left[3:] if len(left) == 4 and table.mostly(name, str.isdigit)]
    columns = {"timestamp": times[0]} if times else {}
    left = [name for name in left if name not in times[:1]]
    if len(left) < 2:
        return columns
    user, item = left[1::-1] if _is_item_first(table, *left[:2]) else left[:2]
    columns |= {"user_id": user, "item_id": item}
    if typed := [name for name in left[2:] if _holds_event_types(layout, name)]:
        return columns | {"event": typed[0]}
    # Any number right after the ids is a rating. Further on it could be a price or a category.
    rating = re.compile(r"-?\d{1,6}([.,]\d+)?" if "3" in left[2:3] else r"[1-5]([.,][05])?|0[.,]5")
    is_rated = left[2:] and table.mostly(left[2], rating.fullmatch)
    return columns | {"rating": left[2]} if is_rated else columns


def _is_item_first(table: Table, first: str, second: str) -> bool:
    """Amazon's ratings-only files of 2018 begin with the item. A book's id is all digits."""
    if not table.mostly(first, _ASIN.fullmatch) or table.mostly(second, _ASIN.fullmatch):
        return False
    is_reviewer = re.compile(r"A[\dA-Z]{9,}").fullmatch
    return not table.mostly(first, str.isdigit) or table.mostly(second, is_reviewer)
