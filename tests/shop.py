"""A corner of the sample that builds in a second or two, and ways to look at results."""

import polars as pl

from r3rec.data.sample import sample_events, sample_items


def tiny_items():
    return sample_items().gather_every(6)


def tiny_events():
    events = sample_events().filter(pl.col("item_id").is_in(tiny_items()["item_id"].to_list()))
    users = events["user_id"].unique(maintain_order=True).head(40).to_list()
    renamed = ("shopper-" + pl.col("user_id") + "-x").alias("user_id")
    return events.filter(pl.col("user_id").is_in(users)).with_columns(renamed)


def ids(result):
    return [item["item_id"] for item in result["recommendations"]]


def scores(result):
    return {item["item_id"]: item["score"] for item in result["recommendations"]}


def files_holding(folder, needle):
    return [path for path in folder.rglob("*") if path.is_file() and needle in path.read_bytes()]
