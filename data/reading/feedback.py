"""Ratings, quantities, statuses and event types."""

import polars as pl

from r3rec.data.errors import InputError
from r3rec.data.feedback import FeedbackRule, Kind, event_name, read_rating, unknown_type
from r3rec.data.reading.cells import amounts, mapped
from r3rec.data.reading.options import ReadOptions
from r3rec.data.reading.table import Origins, is_missing

_FAILED = r"""(?ix)^(wc-)?((payment.)?failed|voided|expired|declined|fraud|trash|(checkout-)?draft
    |pending.payment)$|^wc-pending$"""


def read_feedback(
    rows: pl.DataFrame, origins: Origins, rule: FeedbackRule, net_files: list[int]
) -> pl.DataFrame:
    """Rows with numbers and known types. In `net_files`, a quantity is what is left of a refund."""
    rows = _with_ratings(rows, origins, rule)
    if rows["event"].count():
        rows = rows.with_columns(pl.when(~is_missing("event")).then("event"))
    for name in rows["event"].drop_nulls().unique(maintain_order=True):
        if rule.meaning(name) is None:
            origins.refuse(rows, pl.col("event") == name, "event", unknown_type(name))
    cells, quantity = rows["quantity"], amounts(rows, "quantity", origins)
    if cells.count() > quantity.count():
        no_number = ~pl.col("quantity").str.contains(r"\d") & ~is_missing("quantity")
        origins.refuse(rows, no_number, "quantity", "is not a number")
    rows = rows.with_columns(quantity)

    # These two rules, and no others, shape the keys of format 1.
    if rows["status"].count():
        undone = mapped(rows["status"], _is_undone, pl.Boolean)
        rows = _retyped(rows, undone, "refund", "Lines of refunded or cancelled orders", origins)
    rows = _retyped(rows, quantity < 0, "return", "Negative quantities", origins)
    rows = _without_filler(rows, origins)
    rows = rows.with_columns(bare_event="event", is_sale=rows["event"].ne_missing("return"))
    if rows["cancelled"].count():
        cancelled = rows["cancelled"].str.contains("[1-9]")
        rows = _retyped(rows, cancelled, "cancelled", "Lines of cancelled orders", origins)
    if rows["status"].count():
        failed = rows["status"].str.contains(_FAILED)
        rows = _retyped(rows, failed, "failed", "Lines of failed or voided orders", origins)
    if (quantity == 0).any():
        empty = (quantity == 0) & rows["event"].is_null() & rows["rating"].is_null()
        is_net = rows["file"].is_in(net_files)
        rows = _retyped(rows, empty & is_net, "refund", "Lines that were refunded in full", origins)
        rows = _retyped(rows, empty & ~is_net, "neutral", "Quantities of 0", origins)
    return rows


def _retyped(
    rows: pl.DataFrame, which: pl.Series, event: str, what: str, origins: Origins
) -> pl.DataFrame:
    if not which.any():
        return rows
    origins.count(rows, which, f"{what}, read as {event!r}")
    return rows.with_columns(event=pl.when(which).then(pl.lit(event)).otherwise("event"))


def _is_undone(status: str) -> bool:
    return (FeedbackRule().meaning(status.removeprefix("wc-")) or Kind.NEUTRAL).sign < 0


def rule_for(
    ratings: pl.Series | None, known: FeedbackRule | None, options: ReadOptions
) -> FeedbackRule:
    """The rule for these events: on the user's scale, the index's, or their own."""
    events = (known.events if known else {}) | FeedbackRule(events=options.polarity).events
    if options.rating_scale:
        return FeedbackRule(
            low=options.rating_scale[0], high=options.rating_scale[1], events=events
        )
    if known and not known.is_assumed:
        return known.model_copy(update={"events": events})
    counts = {} if ratings is None else dict(ratings.drop_nulls().value_counts().iter_rows())
    if known and set(counts) == {1}:
        raise InputError(
            "the index has no rating scale yet, and a rating of 1 may be a like or one star; "
            "say which with --rating-scale LOW HIGH"
        )
    return FeedbackRule.fit(counts, events)


def check_scale(rows: pl.DataFrame, origins: Origins, rule: FeedbackRule) -> None:
    """Report the scale and its strays. Many strays mean that it is the wrong scale."""
    rating, rated = pl.col("rating"), rows["rating"].count()
    if not rated:
        if rows.height and not rows["event"].count():
            origins.notes.say("No ratings or event types, so every event is a like")
        return
    bare = rating.is_null() & pl.col("event").is_null()
    origins.count(rows, bare, "Events without a rating, read as a like")
    if rule.high == 1 and (rows["rating"] > 1).any():
        origins.notes.say("Ratings are read as counts: 1 or more is a like")
        return
    scale = f"{rule.low:g} to {rule.high:g}"
    origins.notes.say(f"Ratings are read on a scale of {scale}")
    unrated = rating.eq_missing(rule.unrated) & rating.is_not_null()
    origins.count(rows, unrated, f"Ratings of {rule.unrated or 0:g}, read as no rating")
    far = rating.is_in([r for r in rows["rating"].drop_nulls().unique() if rule.is_far_off(r)])
    strays = rows.filter(far).height
    if strays > 0.2 * rated and (strays > 1 or rated < 3):
        reason = f"is outside the scale of {scale}; give this file's with --rating-scale LOW HIGH"
        origins.refuse(rows, far, "rating", reason)
    outside = ~rating.is_between(rule.low, rule.high) & ~unrated
    origins.count(rows, outside, "Ratings outside the scale, read as its nearer end")


def _with_ratings(rows: pl.DataFrame, origins: Origins, rule: FeedbackRule) -> pl.DataFrame:
    values = rows["rating"].cast(pl.Float64, strict=False)
    if not rows["rating"].count():
        return rows.with_columns(values)
    odd = rows["rating"].filter(~values.is_finite().fill_null(False)).drop_nulls()
    spelled: dict[str, float | None] = {}
    words: dict[str, str] = {}
    for text in odd.unique(maintain_order=True):
        word = read_rating(text)
        spelled[text] = None if isinstance(word, str) else word
        if not isinstance(word, str):
            continue
        if rule.meaning(word) is None:
            origins.refuse(rows, pl.col("rating") == text, "rating", "is not a number")
        words[text] = word
    if words:
        verdict = pl.col("rating").replace_strict(words, default=None)
        rows = rows.with_columns(event=pl.coalesce(verdict, "event"))
    if spelled:
        values = rows["rating"].replace_strict(spelled, default=values, return_dtype=pl.Float64)
    # Rounded, so that a 32-bit 0.6 is the 0.6 of a text file.
    return rows.with_columns(rating=values.round(4) + 0.0)


def _without_filler(rows: pl.DataFrame, origins: Origins) -> pl.DataFrame:
    """Where every view has a rating of 0, that 0 only fills the column."""
    if not (rows["event"].count() and (rows["rating"] == 0).any()):
        return rows
    zero = pl.col("rating") == 0
    name = pl.col("event").replace({e: event_name(e) for e in rows["event"].drop_nulls().unique()})
    filler = zero & zero.all().over(name) & ~name.str.contains("^rat|review")
    origins.count(rows, filler, "Ratings of 0 on types that are never rated, read as no rating")
    return rows.with_columns(pl.when(~filler.fill_null(False)).then("rating"))
