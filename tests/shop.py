"""A corner of the sample that builds in a second or two, and ways to look at results."""

from pathlib import Path

import numpy as np
import polars as pl

from r3rec.data.sample import sample_events, sample_items

CASES = Path(__file__).with_name("cases")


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


def history(recommender, user):
    """A user's net events, each as its item and its sign."""
    snapshot = recommender.index.settled()
    _, row = snapshot.log.find(user) or (None, -1)
    events = snapshot.log.timelines(np.array([row]), snapshot.catalogue.offers.removed)
    return [
        (snapshot.catalogue.ids[item], y)
        for item, y in zip(events.items, events.signs, strict=True)
    ]


def state_of(recommender, **request):
    keys = list(recommender.graph.builder.channels)
    *_, state = recommender.graph.stream(request, stream_mode="values", output_keys=keys)
    return state


def signal(recommender, item, name, **request):
    (found,) = recommender.recommend(candidates=[item], **request)["recommendations"]
    return found["evidence"]["signals"][name]


def stored_item(recommender, item_id):
    with recommender.index.reading() as database:
        return next(iter(database.items([item_id])), None)


def during(step, action):
    """A progress callback that runs `action` once, in the middle of a rewrite."""
    waiting = [action]
    return lambda name, done: name == step and waiting and waiting.pop()()
