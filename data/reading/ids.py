"""Ids as they were typed, less what a spreadsheet did to them."""

import polars as pl

from r3rec.data.reading.table import Origins, is_missing
from r3rec.data.text import SESSION_PREFIX, SPREADSHEET_INTEGER

_GUESTS = ("guest", "anonymous", "(not set)", "unknown")


def restored(ids: pl.Series) -> pl.Series:
    """`="007"` is 007 and 17850.0 is 17850, unless ids such as 2.1 show that decimals count."""
    if not ids.str.contains_any([".", ",", "="]).any():
        return ids
    ids = ids.str.replace(r'^="(.+)"$', "$1")
    if ids.str.contains(r"^\d+[.,]\d*[1-9]\d*$").any():
        return ids
    return ids.str.replace(SPREADSHEET_INTEGER, "$1")


def read_ids(rows: pl.DataFrame, role: str, origins: Origins) -> pl.DataFrame:
    rounded = pl.col(role).str.contains(r"^\d(?:[.,]\d+)?[Ee]\+\d\d$")
    reason = "is an id that was rounded as a number; export the column as text"
    origins.refuse(rows, rounded, role, reason)
    origins.refuse(rows, pl.col(role).str.contains(r"[\x00-\x1f]"), role, "has a control character")
    return rows.with_columns(restored(rows[role]))


def with_users(rows: pl.DataFrame, origins: Origins) -> pl.DataFrame:
    """Rows whose user_id is the user, or else the session, or else null."""
    user, session = pl.col("user_id"), pl.coalesce("session_id", "order_id")
    # "NA" could be somebody's name, but not among numbers or where a session can stand in.
    nobody = is_missing("user_id") | user.str.to_lowercase().is_in(_GUESTS)
    is_number = user.str.contains(r"^\d+$")
    doubtful = session.is_not_null() | ((nobody | is_number).all() & is_number.any())
    nobody = (nobody & doubtful) | user.is_in(["NULL", "\\N", "#N/A"])
    if _zero_is_guest(rows):
        nobody |= user == "0"
    rows = rows.with_columns(
        pl.when(~nobody).then(user).alias("user_id"),
        *(pl.when(~is_missing(role)).then(role) for role in ("order_id", "session_id")),
    )
    has_users = [n for n, columns in enumerate(origins.columns) if "user_id" in columns]
    by_session = user.is_null() & session.is_not_null() & pl.col("file").is_in(has_users)
    origins.count(rows, by_session, "Events without a user, kept under their session or order")
    return rows.with_columns(pl.coalesce(user, SESSION_PREFIX + session).alias("user_id"))


def _zero_is_guest(rows: pl.DataFrame) -> bool:
    """WooCommerce and others file every guest's order under customer 0."""
    if not (rows["user_id"] == "0").any():
        return False
    known = rows.select("user_id", pl.coalesce("session_id", "order_id")).drop_nulls()
    orders = dict(known.group_by("user_id").agg(pl.col("session_id").n_unique()).iter_rows())
    return orders.pop("0", 0) > 2 * max(orders.values(), default=1)
