"""Event tables, stacked into one log."""

from dataclasses import dataclass

import polars as pl

from r3rec.data import limits
from r3rec.data.errors import InputError
from r3rec.data.feedback import FeedbackRule
from r3rec.data.reading.event_columns import EVENT_ROLES, event_columns
from r3rec.data.reading.event_text import text_columns
from r3rec.data.reading.feedback import check_scale, read_feedback, rule_for
from r3rec.data.reading.ids import read_ids, with_users
from r3rec.data.reading.keys import event_keys
from r3rec.data.reading.options import ReadOptions
from r3rec.data.reading.table import ROW, Notes, Origins, Table
from r3rec.data.reading.timestamps import read_times

_ROLES = (*EVENT_ROLES, "title", "categories", "description")
_SHORT_ROLES = (
    "user_id",
    "order_id",
    "session_id",
    "item_id",
    "timestamp",
    "rating",
    "event",
    "quantity",
)


@dataclass(frozen=True)
class Log:
    rows: pl.DataFrame  # the events' schema, their origin, and any text about their items
    origins: Origins
    rule: FeedbackRule


def read_log(
    tables: list[Table], options: ReadOptions, known: FeedbackRule | None, notes: Notes, alone: bool
) -> Log:
    """`alone` says that no catalogue comes with these events."""
    columns = [event_columns(table, options) for table in tables]
    columns = [c | text_columns(t, c, options, alone) for t, c in zip(tables, columns, strict=True)]
    origins = Origins(tables, columns, notes)
    rows = _identified(pl.concat(_role_cells(n, origins) for n in range(len(tables))), origins)
    rows = rows.with_columns(read_times(rows, origins, options.day_first))
    if rows["timestamp"].count():
        origins.count(
            rows, pl.col("timestamp").is_null(), "Events without a time, kept in file order"
        )
    rows = read_feedback(rows, origins, rule_for(rows, known or FeedbackRule(), options))
    rule = rule_for(rows, known, options)
    check_scale(rows, origins, rule)
    rows = rows.with_columns(event_keys(rows))
    if len(tables) > 1:
        first = rows["key"].is_first_distinct()
        origins.count(rows, ~first, "Events that an earlier file already holds, merged")
        rows = rows.filter(first)
    return Log(rows, origins, rule)


def _role_cells(file: int, origins: Origins) -> pl.DataFrame:
    table, columns = origins.tables[file], origins.columns[file]
    origins.notes.layout("Events", table, _as_told(columns))
    for role, column in columns.items():
        table.refuse_long(column, limits.ID_LENGTH if role in _SHORT_ROLES else limits.FIELD_LENGTH)
        if role in _SHORT_ROLES and table.frame[column].dtype == pl.List:
            raise InputError(f"{table.name}, column {column}: it holds lists; give one event a row")
    cells = {role: pl.lit(table.text(column)) for role, column in columns.items()}
    nothing = pl.lit(None, pl.String)
    if "categories" in columns and table.frame[columns["categories"]].dtype == pl.List:
        cells["categories"] = pl.lit(table.frame[columns["categories"]].list.join("|"))
    if "clock" in cells:
        cells["timestamp"] = _with_clock(cells["timestamp"], cells["clock"])
    return table.frame.select(
        pl.lit(file, pl.UInt32).alias("file"),
        pl.col(ROW).alias("row"),
        *(cells.get(role, nothing).alias(role) for role in (*_ROLES, "name")),
    )


def _with_clock(date: pl.Expr, clock: pl.Expr) -> pl.Expr:
    day = date.str.replace(r"[ T]00:00:00(\.0+)?$", "")
    return pl.when(day.str.contains(":") | clock.is_null()).then(date).otherwise(day + " " + clock)


def _as_told(columns: dict[str, str]) -> dict[str, list[str]]:
    told: dict[str, list[str]] = {
        role: [column] for role, column in columns.items() if role in _ROLES
    }
    if "clock" in columns:
        told["timestamp"].append(columns["clock"])
    return told if "item_id" in told else told | {"item_id": [columns["name"]]}


def _identified(rows: pl.DataFrame, origins: Origins) -> pl.DataFrame:
    """The rows that have both a user and an item."""
    item, user = pl.col("item_id"), pl.col("user_id")
    if rows["name"].count():
        named = item.is_null() & pl.col("name").is_not_null()
        origins.count(rows, named, "Events without an item id, kept under the item's name")
        name = pl.col("name").str.replace_all(r"\s+", " ").str.head(limits.ID_LENGTH)
        title = pl.col("title").fill_null(pl.when(named).then(name))
        rows = rows.with_columns(item.fill_null(name), title)
    for role in ("user_id", "order_id", "session_id", "item_id"):
        if rows[role].count():
            rows = read_ids(rows, role, origins)
    rows = with_users(rows, origins)
    origins.count(rows, item.is_null(), "Rows without an item, skipped")
    origins.count(
        rows, item.is_not_null() & user.is_null(), "Rows without a user or a session, skipped"
    )
    usable = rows.drop_nulls(["user_id", "item_id"])
    if rows.height and not usable.height:
        file, row, first_item = rows.select("file", "row", "item_id").row(0)
        role = "user_id" if first_item else "item_id"
        raise InputError(
            f"{origins.tables[file].place(row)}, column {origins.columns[file].get(role, role)}: "
            "the cell is empty, and no other row has both a user and an item"
        )
    return usable
