"""A log as an index reads it: in order, with each event's sign and visit."""

import numpy as np
import polars as pl

from r3rec.data.dataset import Dataset
from r3rec.data.feedback import Kind
from r3rec.data.text import person_id
from r3rec.signals.events import EVENT, arrived, by_user, log_order
from r3rec.signals.visits import visit_keys, visit_numbers


def choices_in_order(dataset: Dataset) -> pl.DataFrame:
    """The events with their `sign` and `visit`, and without impressions and fees."""
    products = dataset.items.filter(~pl.col("is_fee"))
    given = (
        dataset.events.with_columns(kind=dataset.kinds())
        .filter(pl.col("kind") != Kind.NEUTRAL)
        .join(products, "item_id", "semi", maintain_order="left")
    )
    people = {id: person_id(id) for id in given["user_id"].unique() if id != person_id(id)}
    given = given.with_columns(pl.col("user_id").replace(people)) if people else given
    events = np.zeros(given.height, EVENT)
    events["user"] = given["user_id"].rank("dense").to_numpy()
    events["time"] = given["timestamp"].to_numpy()
    events["visit"] = visit_keys(given)
    times = pl.Series(arrived(events)["time"].copy()).fill_nan(None)
    events["item"] = np.arange(given.height)  # so that each can be found after the sorting
    grouped, visits = by_user(events), np.zeros(given.height, np.int64)
    visits[grouped["item"]] = visit_numbers(grouped)
    sign = pl.col("kind").replace_strict(
        {kind.value: kind.sign for kind in Kind}, return_dtype=pl.Int8
    )
    return given.with_columns(timestamp=times, sign=sign, visit=visits)[log_order(events)]


def has_visits(choices: pl.DataFrame) -> bool:
    """Without times, orders or sessions, nothing tells a user's visits apart."""
    return choices["timestamp"].n_unique() > 1 or any(
        choices[name].count() for name in ("order_id", "session_id")
    )
