"""Event tables, stacked into one log."""

from typing import Any

import polars as pl

from r3rec.data import limits
from r3rec.data.errors import InputError
from r3rec.data.feedback import FeedbackRule
from r3rec.data.reading.categories import joined, read_categories
from r3rec.data.reading.event_columns import ACTORS, EVENT_ROLES
from r3rec.data.reading.feedback import check_scale, read_feedback, rule_for
from r3rec.data.reading.ids import name_as_id, read_ids, with_users
from r3rec.data.reading.keys import event_keys
from r3rec.data.reading.layout import Layout
from r3rec.data.reading.table import ROW, Origins
from r3rec.data.reading.timestamps import read_times


def read_events(
    rows: pl.DataFrame, layouts: list[Layout], origins: Origins, known: FeedbackRule | None
) -> tuple[pl.DataFrame, FeedbackRule]:
    """The usable rows, with times, feedback and keys, and the rule by which they were read."""
    options, rows = layouts[0].options, _usable(rows, origins)
    orders = {layout.day_first for layout in layouts}
    earlier = orders.pop() if len(orders) == 1 else None
    times, day_first = read_times(rows, origins, options.day_first, earlier)
    for layout in layouts if day_first is not None else ():
        layout.day_first = day_first
    rows = rows.with_columns(times)
    if times.count():
        origins.count(rows, times.is_null(), "Events without a time, kept in file order")
    net = [n for n, layout in enumerate(layouts) if layout.platform.zero_is_refund]
    rows = read_feedback(rows, origins, rule_for(None, known or FeedbackRule(), options), net)
    rule = rule_for(rows["rating"], known, options)
    check_scale(rows, origins, rule)
    rows = rows.with_columns(event_keys(rows))
    if len(layouts) > 1:
        first = rows["key"].is_first_distinct()
        origins.count(rows, ~first, "Events that an earlier file already holds, merged")
        rows = rows.filter(first)
    return rows, rule


def identified_rows(
    layouts: list[Layout], origins: Origins, memory: dict[str, Any]
) -> pl.DataFrame:
    """The tables' cells by role, with each row's user and item as far as it has them."""
    rows = pl.concat((_cells(n, layout) for n, layout in enumerate(layouts)), how="diagonal")
    if any(layout["child_row"] for layout in layouts):
        is_part = rows["child_row"].replace(["0", "NULL", "\\N"], None).is_not_null()
        origins.count(rows, is_part, "Lines that are part of another line, skipped")
        rows = rows.filter(~is_part)
    for role in (*ACTORS, "item_id"):
        rows = read_ids(rows, role, origins)
    if "name" in rows and rows["item_id"].has_nulls():
        names = name_as_id(rows["name"])
        is_named = rows["item_id"].is_null() & names.is_not_null()
        origins.count(rows, is_named, "Events without an item id, kept under the item's name")
        rows = rows.with_columns(rows["item_id"].fill_null(names))
    if any(layout.platform.zero_is_guest for layout in layouts):
        memory.setdefault("zero_is_guest", True)
    return with_users(rows, origins, memory)


def _cells(file: int, layout: Layout) -> pl.DataFrame:
    table = layout.table
    cells = dict.fromkeys(EVENT_ROLES, pl.lit(None, pl.String))
    for role, (column, *_) in layout.columns.items():
        table.refuse_long(column, limits.ID_LENGTH if role in EVENT_ROLES else limits.FIELD_LENGTH)
        if role in EVENT_ROLES and table.frame[column].dtype == pl.List:
            raise InputError(f"{table.name}, column {column}: it holds lists; give one event a row")
        cells[role] = pl.lit(table.text(column))
    if layout["categories"]:
        cells["categories"] = joined(read_categories(layout, layout["categories"]))
    if layout["clock"]:
        date, clock = cells["timestamp"], cells.pop("clock")
        day = date.str.replace(r"[ T]00:00:00(\.0+)?$", "")
        is_whole = day.str.contains(":") | clock.is_null()
        cells["timestamp"] = pl.when(is_whole).then(date).otherwise(day + " " + clock)
    rows = table.frame.select_seq(row=ROW, file=pl.lit(file, pl.UInt32), **cells)
    order = pl.coalesce("order_id", "session_id")
    for role in ("status", "cancelled", *layout.platform.order_fields):
        if layout[role] and rows[role].has_nulls():  # it stands on the order's first line only
            filled = pl.col(role).forward_fill().over(order)
            rows = rows.with_columns(pl.when(order.is_null()).then(role).otherwise(filled))
    return rows


def _usable(rows: pl.DataFrame, origins: Origins) -> pl.DataFrame:
    no_item, no_user = rows["item_id"].is_null(), rows["user_id"].is_null()
    if not (no_item | no_user).any():
        return rows
    origins.count(rows, no_item, "Rows without an item, skipped")
    origins.count(rows, ~no_item & no_user, "Rows without a user or a session, skipped")
    if (no_item | no_user).all():
        file, row, first_item = rows.select("file", "row", "item_id").row(0)
        role = "user_id" if first_item else "item_id"
        what = "empty or marks a guest" if first_item else "empty"
        raise InputError(
            f"{origins.place(file, row, role)}: the cell is {what}, "
            "and no other row has both a user and an item"
        )
    return rows.filter(~no_item & ~no_user)
