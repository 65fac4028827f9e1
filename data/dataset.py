"""The two tables that an index is built from, after reading."""

from dataclasses import dataclass

import polars as pl

EVENT_SCHEMA = pl.Schema(
    {
        "user_id": pl.String(),  # or the session, for a row without a user
        "item_id": pl.String(),
        "timestamp": pl.Float64(),  # epoch seconds; null where unknown
        "polarity": pl.Int8(),  # the paper's y, or 0 for a middling rating
        "key": pl.Int64(),  # a hash of the row's content and its occurrence number in its file
    }
)
ITEM_SCHEMA = pl.Schema(
    {
        "item_id": pl.String(),
        "title": pl.String(),
        "categories": pl.List(pl.String()),
        "description": pl.String(),  # all other text; empty where there is none
    }
)


@dataclass(frozen=True)
class Dataset:
    """Events in file order, and one row for each item, every event's item among them."""

    events: pl.DataFrame
    items: pl.DataFrame

    def in_time_order(self) -> pl.DataFrame:
        """The events, oldest first. Ties, and events without a time, keep file order."""
        time = pl.col("timestamp").forward_fill().backward_fill()
        return self.events.sort(time, maintain_order=True)
