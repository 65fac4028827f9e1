"""What sinking a run of dislikes costs on ml-latest-small, judged on each user's later ratings."""

from unittest.mock import patch

import numpy as np
import polars as pl

from r3rec import Recommender
from r3rec.nodes.local import steering

KNOWN_SHARE = 0.7
LIKED = 4


def _ratings(data):
    ratings = pl.read_csv(data / "ml-latest-small" / "ratings.csv")
    ratings = ratings.sample(fraction=1, shuffle=True, seed=0)  # ties in time are in id order
    place = pl.int_range(pl.len()).over("userId") / pl.len().over("userId")
    return ratings.sort("timestamp", maintain_order=True).with_columns(known=place < KNOWN_SHARE)


def build_on_earlier_ratings(data, index):
    known = _ratings(data).filter("known").drop("known")
    return Recommender.build(known, items=data / "ml-latest-small" / "movies.csv", index=index)


def dislike_cost(rec, data):
    """Each later rating of four stars or more is a target, after all that came before it."""
    requests, targets, users = [], [], []
    for (user,), own in _ratings(data).filter(~pl.col("known")).group_by("userId"):
        events = [
            {"item_id": str(film), "rating": rating, "timestamp": time}
            for film, rating, time in own["movieId", "rating", "timestamp"].rows()
        ]
        for place, event in enumerate(events):
            if event["rating"] >= LIKED:
                history = events[:place]
                requests.append({"user_id": str(user), "history": history, "detail": "brief"})
                targets.append(event["item_id"])
                users.append(user)

    def gains():
        shelves = (
            [item["item_id"] for item in answer["recommendations"]]
            for answer in rec.recommend_many(requests)
        )
        return [
            1 / np.log2(2 + shelf.index(target)) if target in shelf else 0.0
            for shelf, target in zip(shelves, targets, strict=True)
        ]

    with patch.object(steering, "PER_DISLIKE", 0):
        without = gains()
    trials = pl.DataFrame({"user": users, "without": without, "default": gains()})
    changes = trials.group_by("user").agg((pl.col("default") - pl.col("without")).sum())["default"]
    margin = 1.96 * changes.std() * len(changes) ** 0.5 / sum(without)
    print(
        f"{len(trials)} targets: NDCG@10 {np.mean(without):.4f} without the rule,",
        f"{trials['default'].mean():.4f} with it:",
        f"{changes.sum() / sum(without):+.1%} ± {margin:.1%}",
    )
