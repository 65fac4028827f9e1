"""Times as people write them. A time without a zone is taken as UTC."""

import math
import re
from datetime import UTC, date, datetime

from r3rec.data.errors import InputError

# These patterns also run in Polars, over whole columns.
CLOCK = (
    r"(?i)(?:T|\bat )?(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\b\.?)?"
    r"\s*(Z\b|[A-Z]{2,3}T\b|UTC)?\s*(?:([+-])(\d\d?):?(\d\d)?\b)?"
)
COMPACT = r"^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-2]\d|3[01])(?:T?([0-2]\d)([0-5]\d)([0-5]\d)?Z?)?$"

# An epoch count at or above a threshold is in that many parts of a second.
EPOCH_UNITS = ((1e17, 1e9), (1e14, 1e6), (1e11, 1e3))
LARGEST_EPOCH = 1e20

_YEAR_FIRST = re.compile(r"(\d{4})\D{1,2}(\d\d?)\D{1,2}(\d\d?)\D?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)[-/., ] ?(\d{4}|\d\d)\.?")
_ZONE_HOURS = {
    "Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3,
    "JST": 9, "AEST": 10, "AEDT": 11, "EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6,
    "MST": -7, "PDT": -7, "PST": -8,
}  # fmt: skip


def parse_time(value: str | float) -> float:
    """Epoch seconds for one time: an epoch count, ISO 8601 or a local spelling.

    >>> parse_time("2024-03-01T00:00:00Z") == parse_time(1709251200000) == parse_time("1 Mar 2024")
    True
    """
    text = str(value).strip()
    shown = repr(text[:60])
    try:
        if len(text) > 100:
            raise ValueError(text)
        if compact := re.match(COMPACT, text):
            return compact_seconds(compact)
        if re.fullmatch(r"[-+]?[\d.]+(e[-+]?\d+)?", text, re.IGNORECASE) and text.count(".") < 2:
            return _epoch_seconds(float(text))
        clock = re.search(CLOCK, text)
        day = re.sub(CLOCK, " ", text, count=1)
        readings = {day_seconds(day, first) for first in day_orders(day)}
        seconds = clock_seconds(clock[0]) if clock else 0
    except ValueError:
        raise InputError(f"{shown} is not a time; write it like 2024-03-01T14:30:00") from None
    if len(readings) > 1:
        raise InputError(f"day and month cannot be told apart in {shown}; write it like 2024-03-01")
    return readings.pop() + seconds


def looks_like_date(text: str) -> bool:
    if re.match(r"\d\d?[-/.]\d\d?[-/.]\d\d", text):
        return True
    try:
        return bool(re.search(r"\d[-/: ]", text) and parse_time(text))
    except InputError:
        return False


def day_orders(text: str) -> tuple[bool, ...]:
    """The values of `day_first` that a date allows. Dates with dots put the day first."""
    match = _YEAR_LAST.fullmatch(text.strip(" ,"))
    if not match:
        return True, False
    if int(match[3]) > 12:
        return (False,)
    return (True,) if int(match[1]) > 12 or match[2] == "." else (True, False)


def day_seconds(text: str, day_first: bool) -> float:
    """Epoch seconds at the start of a date. Raises ValueError for anything else."""
    text = text.strip(" ,")
    if match := _YEAR_FIRST.fullmatch(text):
        day = date(*map(int, match.groups()))
    elif match := _YEAR_LAST.fullmatch(text):
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        if year < 100:
            year += 2000 if year < 69 else 1900
        day = date(year, second, first) if day_first else date(year, first, second)
    else:
        day = _date_in_words(text)
    return (day - date(1970, 1, 1)).total_seconds()


def clock_seconds(text: str) -> float:
    """Seconds from midnight UTC for a time of day, with its zone if it has one."""
    match = re.fullmatch(CLOCK, text)
    if not match:
        raise ValueError(text)
    hour, minute, second = int(match[1]), int(match[2]), float((match[3] or "0").replace(",", "."))
    zone = _ZONE_HOURS.get((match[5] or "Z").upper())
    if zone is None or hour > (12 if match[4] else 24) or minute > 59 or second >= 61:
        raise ValueError(text)
    if match[4]:
        hour = hour % 12 + (12 if match[4] in "pP" else 0)
    offset = int(match[7] or 0) * 3600 + int(match[8] or 0) * 60
    return (hour - zone) * 3600 + minute * 60 + second + (offset if match[6] == "-" else -offset)


def compact_seconds(match: re.Match[str]) -> float:
    year, month, day, hour, minute, second = (int(part or 0) for part in match.groups())
    return datetime(year, month, day, hour, minute, second, tzinfo=UTC).timestamp()


def _epoch_seconds(count: float) -> float:
    if not math.isfinite(count) or abs(count) >= LARGEST_EPOCH:
        raise ValueError(count)
    return count / next((parts for start, parts in EPOCH_UNITS if abs(count) >= start), 1)


def _date_in_words(text: str) -> date:
    from dateutil import parser

    if len(text) > 60 or not re.search(r"(?i)jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec", text):
        raise ValueError(text)
    try:
        # Whatever the text leaves out comes from the default, so two defaults reveal it.
        days = {parser.parse(text, default=datetime(year, 1, year - 1999)) for year in (2000, 2004)}
    except OverflowError:
        raise ValueError(text) from None
    if len(days) > 1:
        raise ValueError(text)
    return days.pop().date()
