"""Ratings, quantities, statuses and event types, and the polarity that they add up to."""

import polars as pl

from r3rec.data.errors import InputError
from r3rec.data.feedback import FeedbackRule, Kind, event_name, read_rating, unknown_type
from r3rec.data.reading.options import ReadOptions
from r3rec.data.reading.table import Origins, is_missing


def read_feedback(rows: pl.DataFrame, origins: Origins, rule: FeedbackRule) -> pl.DataFrame:
    """Rows whose `rating` is a number and whose `event` is a known type's plain name."""
    rows = _with_ratings(rows, origins, rule)
    event = pl.when(~is_missing("event")).then("event")
    rows = rows.with_columns(event)
    for name in rows["event"].drop_nulls().unique(maintain_order=True):
        if rule.meaning(name) is None:
            origins.refuse(rows, pl.col("event") == name, "event", unknown_type(name))
    rows = _with_returns(_with_refunds(rows, origins), origins)
    return _without_filler(rows, origins) if rows["event"].count() else rows


def rule_for(rows: pl.DataFrame, known: FeedbackRule | None, options: ReadOptions) -> FeedbackRule:
    """The rule for these events: on the user's scale, the index's, or their own."""
    events = (known.events if known else {}) | FeedbackRule(events=options.polarity).events
    if options.rating_scale:
        return FeedbackRule(
            low=options.rating_scale[0], high=options.rating_scale[1], events=events
        )
    if known and not known.is_assumed:
        return known.model_copy(update={"events": events})
    ratings = rows.get_column("rating", default=pl.Series(dtype=pl.Float64)).drop_nulls()
    counts = dict(ratings.value_counts().iter_rows()) if ratings.dtype.is_numeric() else {}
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
    numbers = rows["rating"].cast(pl.Float64, strict=False)
    odd = rows["rating"].filter(~numbers.is_finite().fill_null(False)).drop_nulls()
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
        numbers = rows["rating"].replace_strict(spelled, default=numbers, return_dtype=pl.Float64)
    # Rounded, so that a 32-bit 0.6 is the 0.6 of a text file.
    return rows.with_columns(rating=numbers.round(4) + 0.0)


def _without_filler(rows: pl.DataFrame, origins: Origins) -> pl.DataFrame:
    """Where every view has a rating of 0, that 0 only fills the column."""
    if not (rows["rating"] == 0).any():
        return rows
    zero = pl.col("rating") == 0
    name = pl.col("event").replace({e: event_name(e) for e in rows["event"].drop_nulls().unique()})
    filler = zero & zero.all().over(name) & ~name.str.contains("^rat|review")
    origins.count(rows, filler, "Ratings of 0 on types that are never rated, read as no rating")
    return rows.with_columns(pl.when(~filler.fill_null(False)).then("rating"))


def _with_refunds(rows: pl.DataFrame, origins: Origins) -> pl.DataFrame:
    statuses = rows["status"].drop_nulls().unique()
    kinds = {name: FeedbackRule().meaning(name.removeprefix("wc-")) for name in statuses}
    undone = [name for name, kind in kinds.items() if kind and kind.sign < 0]
    failed = [name for name, kind in kinds.items() if kind == Kind.NEUTRAL]
    if not undone and not failed:
        return rows.with_columns(bare_event="event")
    # Shopify writes an order's status on its first line only.
    order = pl.coalesce("order_id", "session_id")
    of_order = pl.col("status").forward_fill().over("file", order)
    rows = rows.with_columns(status=pl.when(order.is_null()).then("status").otherwise(of_order))
    refund, failure = pl.col("status").is_in(undone), pl.col("status").is_in(failed)
    origins.count(rows, refund, "Lines of refunded or cancelled orders, read as 'refund'")
    origins.count(rows, failure, "Lines of failed orders, read as 'failed'")
    bare = pl.when(refund).then(pl.lit("refund")).otherwise("event")
    event = pl.when(failure).then(pl.lit("failed")).otherwise(bare)
    return rows.with_columns(event=event, bare_event=bare)


def _with_returns(rows: pl.DataFrame, origins: Origins) -> pl.DataFrame:
    if not rows["quantity"].count():
        return rows.cast({"quantity": pl.Float64})
    quantity = pl.col("quantity")
    no_number = ~quantity.str.contains(r"\d") & ~is_missing("quantity")
    origins.refuse(rows, no_number, "quantity", "is not a number")
    negative = quantity.str.contains(r"^'?[-−–(].*[1-9]|[1-9].*-$")
    origins.count(rows, negative, "Negative quantities, read as 'return'")
    size = quantity.str.extract(r"(\d+(?:[.,]\d+)?)").str.replace(",", ".").cast(pl.Float64)
    return rows.with_columns(
        *(
            pl.when(negative).then(pl.lit("return")).otherwise(c).alias(c)
            for c in ("event", "bare_event")
        ),
        quantity=pl.when(negative).then(-size).otherwise(size),
    )
