import numpy as np
from shop import CASES, ids

from r3rec.signals.items.newcomers import Newcomers

NEW = CASES / "new-items-unseen" / "items.csv"


def shown_to(recommender, item_ids):
    results = recommender.recommend_many([{"user_id": f"u{n}"} for n in range(1, 301)])
    return [sum(item_id in ids(result) for result in results) for item_id in item_ids]


def test_a_new_item_is_shown_where_it_fits_before_and_after_a_refit(sample):
    sample.add(items=NEW)
    sample.add(items=[{"item_id": "odd", "title": "Hydraulic Excavator Track Bolt"}])
    for _ in range(2):
        *counts, unfit = shown_to(sample, ["n1", "n2", "n3", "n4", "n5", "odd"])
        assert sum(count > 0 for count in counts) >= 4 and max(counts) < 75 and unfit == 0
        result = sample.recommend(history=["p1", "p3"])
        (grinder,) = (item for item in result["recommendations"] if item["item_id"] == "n1")
        assert "people" not in grinder["rationale"].lower()
        assert result == sample.graph.invoke({"history": ["p1", "p3"]})
        assert "n1" not in ids(sample.recommend(history=["p185"]))
        if sample.info()["items_since_fit"]:
            sample.refit()


def test_an_item_that_came_with_the_build_or_long_ago_borrows_nothing():
    arrivals = np.array([0, 1, 90_000, 100_001])
    shares = Newcomers.of(np.zeros(4, int), np.full(4, 0.9), arrivals, 100_000).shares
    assert shares[0] == shares[1] == 0 < shares[2] < shares[3] == 1
