"""Whom the measures of shelves.py ask for."""

import random

SEED = 0


def top_ids(rec, requests):
    answers = rec.recommend_many({"detail": "brief", **own} for own in requests)
    return [[item["item_id"] for item in own["recommendations"]] for own in answers]


def some_users(rec, count, seed=SEED):
    users = sorted(rec.index.snapshot().log.user_ids())
    users = [user for user in users if not user.startswith("session:")]
    return random.Random(seed).sample(users, min(count, len(users)))
