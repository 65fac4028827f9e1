"""Which column of an event table fills which role."""

import re
from collections.abc import Callable

from r3rec.data.errors import InputError
from r3rec.data.feedback import FeedbackRule
from r3rec.data.reading.names import AMBIGUOUS_TEXT, candidates, matching, plain
from r3rec.data.reading.options import ReadOptions, Role
from r3rec.data.reading.table import Table
from r3rec.data.times import CLOCK, parse_time

EVENT_ROLES: tuple[Role, ...] = (
    "user_id", "order_id", "session_id", "item_id", "timestamp", "rating", "event", "quantity",
    "status",
)  # fmt: skip
_NOT_EVENT_TYPE = re.compile("categ|genre|title|name|desc|tag|product|item|text|summ|comm|status")
_ASIN = re.compile(r"B[\dA-Z]{9}|\d{9}[\dX]")


def holds_events(table: Table, options: ReadOptions) -> bool:
    columns = _by_name(table, options)
    return "item_id" in columns and bool({"user_id", "order_id", "session_id"} & set(columns))


def event_columns(table: Table, options: ReadOptions) -> dict[str, str]:
    """Besides the roles, `clock` is a time of day, and `name` stands in for a missing item id."""
    columns = _by_name(table, options)
    if not table.has_header:
        guessed = _by_content(table, options).items()
        free = {role: name for role, name in guessed if "" not in options.columns_for(role)}
        columns = {r: name for r, name in free.items() if name not in columns.values()} | columns
    if not {"user_id", "order_id", "session_id"} & set(columns):
        raise table.lacks("the user or the session", "user_id")
    if not {"item_id", "name"} & set(columns):
        raise table.lacks("the item", "item_id")
    for name in columns.values():
        for twin in table.columns:
            if twin.startswith(f"{name} (column ") and not table.text(twin).equals(
                table.text(name)
            ):
                raise InputError(f"{table.name}: two different columns are named {name}")
    return columns


def _by_name(table: Table, options: ReadOptions) -> dict[str, str]:
    columns: dict[str, str] = {}
    for role in EVENT_ROLES:
        found = candidates(table.columns, role, options)
        filled = [name for name in found if table.text(name).count()]
        if found:
            columns[role] = (filled or found)[0]
    orders = matching(table.columns, ["name"])  # as Shopify heads the order's number
    if orders and matching(table.columns, ["lineitemname"]) and "session_id" not in options.columns:
        columns["order_id"] = orders[0]
    titles = candidates(table.columns, "title", options) + matching(
        table.columns, ["itemdescription"]
    )
    names = [name for name in titles if plain(name) not in AMBIGUOUS_TEXT]
    if table.has_header and names:
        columns["name"] = names[0]
    for name in matching(table.columns, ["time", "ordertime", "eventtime", "invoicetime"]):
        dates = [date for date in candidates(table.columns, "timestamp", options) if date != name]
        if dates and _mostly(table, name, lambda cell: re.fullmatch(CLOCK, cell)):
            columns |= {"timestamp": dates[0], "clock": name}
    if "event" not in columns and "event" not in options.columns:
        others = [name for name in table.columns if name not in columns.values()]
        typed = [name for name in others if _holds_event_types(table, name, options)]
        if typed:
            columns["event"] = typed[0]
    return columns


def _holds_event_types(table: Table, column: str, options: ReadOptions) -> bool:
    """A column of any name that says "view" and "dislike" must not go unread."""
    rule = FeedbackRule(events=options.polarity)
    if _NOT_EVENT_TYPE.search(plain(column)):
        return False
    if plain(column) in ("type", "kind", "activity"):
        return any(
            map(rule.meaning, table.text(column).drop_nulls().unique(maintain_order=True)[:50])
        )
    return _mostly(table, column, lambda cell: len(cell) < 40 and rule.meaning(cell) is not None)


def _by_content(table: Table, options: ReadOptions) -> dict[Role, str]:
    """Published logs without a header are user, item, rating, with a time somewhere."""
    left = list(table.columns)
    columns: dict[Role, str] = {}
    dated = [name for name in left if _mostly(table, name, _is_date)]
    counted = [name for name in left[:1:-1] if _mostly(table, name, _is_epoch)]
    if dated or counted or len(left) == 4:
        columns["timestamp"] = (dated or counted or left[3:])[0]
        left.remove(columns["timestamp"])
        if not (dated or counted or _mostly(table, columns["timestamp"], str.isdigit)):
            left.append(columns.pop("timestamp"))
    if len(left) < 2:
        return columns
    user, item = left[:2]
    if _is_item_first(table, user, item):
        user, item = item, user
    columns |= {"user_id": user, "item_id": item}
    typed = [name for name in left[2:] if _holds_event_types(table, name, options)]
    if typed:
        columns["event"] = typed[0]
    elif left[2:] and _is_rating(table, left[2]):
        columns["rating"] = left[2]
    return columns


def _is_rating(table: Table, column: str) -> bool:
    """Any number right after the ids is one. Further on it could be a price or a category."""
    pattern = r"-?\d{1,6}([.,]\d+)?" if column == "3" else r"[1-5]([.,][05])?|0[.,]5"
    return _mostly(table, column, re.compile(pattern).fullmatch)


def _is_item_first(table: Table, first: str, second: str) -> bool:
    """Amazon's ratings-only files of 2018 begin with the item. A book's id is all digits."""
    if not _mostly(table, first, _ASIN.fullmatch) or _mostly(table, second, _ASIN.fullmatch):
        return False
    is_reviewer = re.compile(r"A[\dA-Z]{9,}").fullmatch
    return not _mostly(table, first, str.isdigit) or _mostly(table, second, is_reviewer)


def _mostly(table: Table, column: str, test: Callable[[str], object]) -> bool:
    cells = table.text(column).head(200).drop_nulls().to_list()
    return sum(bool(test(cell)) for cell in cells) > 0.7 * len(cells)


def _is_epoch(cell: str) -> bool:
    return bool(re.fullmatch(r"\d{9,19}(\.\d+)?", cell))


def _is_date(cell: str) -> bool:
    if re.match(r"\d\d?[-/.]\d\d?[-/.]\d\d", cell):
        return True
    try:
        return bool(re.search(r"\d[-/: ]", cell) and parse_time(cell))
    except InputError:
        return False
