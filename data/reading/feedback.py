"""Ratings, quantities, statuses and event types, and the polarity that they add up to."""

import re
import unicodedata

import polars as pl

from r3rec.data.errors import InputError
from r3rec.data.feedback import FeedbackRule, event_name, unknown_type
from r3rec.data.reading.options import ReadOptions
from r3rec.data.reading.table import MISSING, Origins, is_missing

_NUMBER = re.compile(
    r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d\d?)?) ?(?:%|(?:/|of|out of) ?\d+)? ?(?:stars?|★)?"
)
_VERDICTS = {"true": "like", "yes": "like", "false": "dislike", "no": "dislike"}


def read_feedback(rows: pl.DataFrame, origins: Origins, rule: FeedbackRule) -> pl.DataFrame:
    """Rows whose `rating` is a number and whose `event` is a known type's plain name."""
    rows = _with_ratings(rows, origins, rule)
    event = pl.when(~is_missing("event")).then("event")
    rows = rows.with_columns(event)
    for name in rows["event"].drop_nulls().unique(maintain_order=True):
        if rule.meaning(name) is None:
            origins.refuse(rows, pl.col("event") == name, "event", unknown_type(name))
    rows = _with_returns(_with_refunds(rows, origins), origins)
    names = {name: event_name(name) for name in rows["event"].drop_nulls().unique()}
    if not names:
        return rows
    return _without_filler(rows.with_columns(pl.col("event").replace(names)), origins)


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


def polarities(rows: pl.DataFrame, rule: FeedbackRule) -> pl.Series:
    pairs = rows.select("rating", "event")
    distinct = pairs.unique()
    signs = pl.Series("polarity", [rule.sign(*pair) for pair in distinct.iter_rows()], pl.Int8)
    signed = distinct.with_columns(signs)
    joined = pairs.join(
        signed, ["rating", "event"], "left", nulls_equal=True, maintain_order="left"
    )
    return joined["polarity"]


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
    far = ~rating.is_between(rule.low - 1, rule.high) & ~unrated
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
        spelled[text] = _spelled_number(text)
        word = _VERDICTS.get(text.lower(), text)
        if spelled[text] is not None or text.lower() in MISSING:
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


def _spelled_number(text: str) -> float | None:
    """4,5 and 4/5 and "4 stars" and ★★★★☆."""
    text = unicodedata.normalize("NFKC", text).lower().replace("−", "-")
    if re.fullmatch("★+☆*", text):
        return float(text.count("★"))
    match = _NUMBER.fullmatch(text)
    return float(match[1].replace(",", ".")) if match else None


def _without_filler(rows: pl.DataFrame, origins: Origins) -> pl.DataFrame:
    """Where every view has a rating of 0, that 0 only fills the column."""
    if not (rows["rating"] == 0).any():
        return rows
    zero = pl.col("rating") == 0
    filler = zero & zero.all().over("event") & ~pl.col("event").str.contains("^rat|review")
    origins.count(rows, filler, "Ratings of 0 on types that are never rated, read as no rating")
    return rows.with_columns(pl.when(~filler.fill_null(False)).then("rating"))


def _with_refunds(rows: pl.DataFrame, origins: Origins) -> pl.DataFrame:
    statuses = rows["status"].drop_nulls().unique()
    undone = [name for name in statuses if FeedbackRule().meaning(name.removeprefix("wc-")) == -1]
    if not undone:
        return rows
    # Shopify writes an order's status on its first line only.
    of_order = pl.col("status").forward_fill().over("file", "session_id")
    rows = rows.with_columns(
        status=pl.when(pl.col("session_id").is_null()).then("status").otherwise(of_order)
    )
    refund = pl.col("status").is_in(undone)
    origins.count(rows, refund, "Lines of refunded or cancelled orders, read as 'refund'")
    return rows.with_columns(event=pl.when(refund).then(pl.lit("refund")).otherwise("event"))


def _with_returns(rows: pl.DataFrame, origins: Origins) -> pl.DataFrame:
    if not rows["quantity"].count():
        return rows
    quantity = pl.col("quantity")
    no_number = ~quantity.str.contains(r"\d") & ~is_missing("quantity")
    origins.refuse(rows, no_number, "quantity", "is not a number")
    negative = quantity.str.contains(r"^'?[-−–(].*[1-9]|[1-9].*-$")
    origins.count(rows, negative, "Negative quantities, read as 'return'")
    return rows.with_columns(event=pl.when(negative).then(pl.lit("return")).otherwise("event"))
