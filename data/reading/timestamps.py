"""A column of times. Dates and times of day are parsed apart, once for each distinct value."""

from collections.abc import Callable

import polars as pl

from r3rec.data import times
from r3rec.data.reading.table import Origins, is_missing

_ISO_FORMATS = ("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f%#z")
_SERIAL_DAYS = (30_000, 60_000)  # 1982 to 2064, as spreadsheets count days
_SERIAL_EPOCH = 25_569


def read_times(
    rows: pl.DataFrame, origins: Origins, day_first: bool | None, earlier: bool | None
) -> tuple[pl.Series, bool | None]:
    """Epoch seconds for the `timestamp` column, and whether days come first, if that is known.

    `earlier` is the order of earlier files, which holds unless these dates show another.
    """
    if not rows["timestamp"].count():
        return rows["timestamp"].cast(pl.Float64), day_first
    text = pl.col("timestamp")
    rows = rows.select("file", "row", pl.when(~is_missing("timestamp")).then(text))
    rows = rows.with_columns(pl.when(~text.str.starts_with("0000-00-00")).then(text))
    rounded = text.str.contains(r"^\d[.,]\d{1,5}E\+\d\d$")
    origins.refuse(rows, rounded, "timestamp", "was rounded by a spreadsheet; export it as text")
    seconds = _from_numbers(rows, origins)
    for layout in (*_ISO_FORMATS, None):
        left = seconds.is_null() & rows["timestamp"].is_not_null()
        if not left.any():
            break
        rest = rows.filter(left)
        if not layout and day_first is None:
            day_first = _day_order(rest, origins, earlier)
        found = _from_iso(rest, layout) if layout else _from_spellings(rest, day_first is not False)
        seconds = seconds.scatter(left.arg_true(), found)
    reason = "is not a time; write it like 2024-03-01T14:30:00"
    origins.refuse(rows, seconds.is_null() & rows["timestamp"].is_not_null(), "timestamp", reason)
    return seconds.alias("timestamp"), day_first


def _from_numbers(rows: pl.DataFrame, origins: Origins) -> pl.Series:
    text = rows["timestamp"]
    if text.str.contains(r"^[\d,.\s']+$").any() and text.str.contains(r"[,\s']|\..*\.").any():
        grouped = text.str.contains(r"^\d{1,3}(?:[,.\s']\d{3}){2,}$")
        text = text.str.replace_all(r"\D", "").zip_with(grouped, text.str.replace(",", "."))
    count = pl.col("count")
    counts = rows.select("file", "row", "timestamp", count=text.cast(pl.Float64, strict=False))
    seconds = count
    for start, parts in reversed(times.EPOCH_UNITS):
        seconds = pl.when(count.abs() >= start).then(count / parts).otherwise(seconds)
    # One number could be anything: only a file that is all serials or all 20240301 means dates.
    files = [n for n, table in enumerate(origins.tables) if table.is_file]
    serial = count.is_between(*_SERIAL_DAYS).all().over("file") & pl.col("file").is_in(files)
    compact = pl.col("timestamp").str.contains(times.COMPACT).all().over("file")
    counts = counts.with_columns(serial=serial & count.is_not_null())
    origins.count(counts, pl.col("serial"), "Times read as a spreadsheet's day numbers")
    from_serial = ((count - _SERIAL_EPOCH) * 86_400).round()
    usable = ~compact & (count.abs() < times.LARGEST_EPOCH)
    return counts.select(pl.when("serial").then(from_serial).when(usable).then(seconds)).to_series()


def _from_iso(rows: pl.DataFrame, layout: str) -> pl.Series:
    # Polars would read 01-02-03 as a day in the year 1.
    text = pl.when(pl.col("timestamp").str.contains(r"^\d{4}-")).then("timestamp")
    parsed = text.str.to_datetime(layout, strict=False, time_unit="us", cache=False)
    return rows.select(parsed.dt.epoch("us") / 1e6).to_series()


def _from_spellings(rows: pl.DataFrame, first: bool) -> pl.Series:
    text = rows["timestamp"]
    compact = text.str.contains(times.COMPACT)
    if compact.all():
        return _each(text, times.parse_time)
    days = text.str.replace(times.CLOCK, " ")
    clocks = text.str.extract(times.CLOCK, 0).fill_null("0:00")
    seconds = _each(days, lambda day: times.day_seconds(day, first)) + _each(
        clocks, times.clock_seconds
    )
    if compact.any():
        seconds.scatter(compact.arg_true(), _each(text.filter(compact), times.parse_time))
    return seconds


def _day_order(rows: pl.DataFrame, origins: Origins, earlier: bool | None) -> bool | None:
    """Whether the day comes first, as far as all the dates together show."""
    days = rows["timestamp"].str.replace(times.CLOCK, " ")
    orders = {day: times.day_orders(day) for day in days.unique(maintain_order=True)}
    open_days = [day for day, allowed in orders.items() if allowed[1:] and _is_ambiguous(day)]
    proofs = {day: allowed[0] for day, allowed in orders.items() if not allowed[1:]}
    fix = "give --day-first or --month-first"
    if not proofs:
        reason = f"is ambiguous: day and month cannot be told apart; {fix}"
        if earlier is None:
            origins.refuse(rows, days.is_in(open_days), "timestamp", reason)
        return earlier
    example, day_first = next(iter(proofs.items()))
    contrary = [day for day, first in proofs.items() if first != day_first]
    reason = f"has day and month in another order than {example.strip()!r}"
    origins.refuse(rows, days.is_in(contrary), "timestamp", reason)
    order = "day" if day_first else "month"
    origins.notes.say(f"Dates are read {order} first, as in {example.strip()!r}")
    return day_first


def _is_ambiguous(day: str) -> bool:
    try:
        return times.day_seconds(day, True) != times.day_seconds(day, False)
    except ValueError:
        return False


def _each(texts: pl.Series, parse: Callable[[str], float]) -> pl.Series:
    """`parse` over a column. It stops at the first failure, and leaves null from there on."""
    seconds: dict[str, float] = {}
    for text in texts.unique(maintain_order=True):
        try:
            seconds[text] = parse(text)
        except ValueError:
            break
    if not seconds:
        return pl.Series([None] * len(texts), dtype=pl.Float64)
    return texts.replace_strict(seconds, default=None, return_dtype=pl.Float64)
