"""Ids as they were typed, less what a spreadsheet did to them."""

from typing import Any

import polars as pl

from r3rec.data import limits
from r3rec.data.reading.table import Origins, is_missing
from r3rec.data.text import SESSION_PREFIX, SPREADSHEET_INTEGER

NO_ID = ["NULL", "\\N", "#N/A", "(not set)"]
GUESTS = ("guest", "anonymous", "unknown")


def restored(ids: pl.Series) -> pl.Series:
    """`="007"` is 007 and 17850.0 is 17850, unless ids such as 2.1 show that decimals count."""
    if not ids.str.contains_any([".", ",", "="]).any():
        return ids
    ids = ids.str.replace(r'^="(.+)"$', "$1")
    if ids.str.contains(r"^\d+[.,]\d*[1-9]\d*$").any():
        return ids
    return ids.str.replace(SPREADSHEET_INTEGER, "$1")


def unquoted(ids: pl.Series) -> pl.Series:
    """Without the apostrophe by which an export keeps a spreadsheet from reading '0012 as 12."""
    return ids.str.replace(r"^'(\d[\w.-]*)$", "$1") if ids.str.starts_with("'").any() else ids


def name_as_id(names: pl.Series) -> pl.Series:
    return names.str.replace_all(r"\s+", " ").str.head(limits.ID_LENGTH).replace(NO_ID, None)


def read_ids(rows: pl.DataFrame, role: str, origins: Origins) -> pl.DataFrame:
    ids = rows[role]
    if not ids.count():
        return rows
    reason = "is an id that was rounded as a number; export the column as text"
    origins.refuse(rows, ids.str.contains(r"^\d(?:[.,]\d+)?[Ee]\+\d\d$"), role, reason)
    origins.refuse(rows, ids.str.contains(r"[\x00-\x1f]"), role, "has a control character")
    is_none = ids.is_in(NO_ID)
    return rows.with_columns(restored(ids.set(is_none, None) if is_none.any() else ids))


def with_users(rows: pl.DataFrame, origins: Origins, memory: dict[str, Any]) -> pl.DataFrame:
    """Rows whose user_id is the user, or else the visitor, the session or the order, or null."""
    for role in ("order_id", "session_id"):
        if rows[role].count():
            rows = rows.with_columns(pl.when(~is_missing(role)).then(role))
    user, visit = pl.col("user_id"), pl.coalesce("session_id", "order_id")
    # "NA" could be somebody's name, but not among numbers or where a session can stand in.
    nobody = is_missing("user_id") | user.str.to_lowercase().is_in(GUESTS)
    is_number = user.str.contains(r"^\d+$")
    has_other = pl.coalesce(visit, "visitor").is_not_null()
    nobody &= has_other | ((nobody | is_number).all() & is_number.any())
    if "zero_is_guest" not in memory and (is_guest := _zero_is_guest(rows)) is not None:
        memory["zero_is_guest"] = is_guest
    if memory.get("zero_is_guest"):
        nobody |= user == "0"
    rows = rows.with_columns(user_id=pl.coalesce(pl.when(~nobody).then(user), "visitor"))
    if not rows["user_id"].has_nulls():
        return rows
    has_users = [n for n, columns in enumerate(origins.columns) if "user_id" in columns]
    by_visit = user.is_null() & visit.is_not_null() & pl.col("file").is_in(has_users)
    origins.count(rows, by_visit, "Events without a user, kept under their session or order")
    return rows.with_columns(pl.coalesce(user, SESSION_PREFIX + visit))


def _zero_is_guest(rows: pl.DataFrame) -> bool | None:
    """Shops file every guest's order under customer 0. None where the rows cannot tell."""
    users, has_orders = rows["user_id"], rows["order_id"].count() > 0
    if not (users == "0").any():  # and no customer who comes later will be given that number
        return True if has_orders and users.count() else None
    known = rows.select("user_id", pl.coalesce("session_id", "order_id")).drop_nulls()
    visits = dict(known.group_by("user_id").agg(pl.col("session_id").n_unique()).iter_rows())
    own, most = visits.pop("0", 0), max(visits.values(), default=1)
    # A log that numbers its users from 0 has a user 1 too.
    return own > most or "1" not in visits if has_orders else own > 2 * most
