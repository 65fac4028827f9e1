"""What is added to the sample counts rightly both before and after a refit.

A refit of the sample is long, so these tests share one.
"""

import shutil

import numpy as np
import polars as pl
import pytest
from shop import CASES, ids

from r3rec import Recommender

VIEWED = "p186"
NOW = 1_767_225_600  # 2026-01-01


@pytest.fixture(scope="module", params=["added", pytest.param("refitted", marks=pytest.mark.slow)])
def grown(request, sample_index, tmp_path_factory):
    folder = shutil.copytree(sample_index, tmp_path_factory.mktemp("grown") / "sample.index")
    views = {"user_id": "bot", "item_id": VIEWED, "event": "view"}
    with Recommender.open(folder) as shop:
        shop.add(pl.DataFrame(views | {"timestamp": NOW + np.arange(50_000)}))
        shop.add(items=CASES / "new-items-unseen" / "items.csv")
        shop.add(items=[{"item_id": "odd", "title": "Hydraulic Excavator Track Bolt"}])
        if request.param == "refitted":
            shop.refit()
        yield shop


def shown_to(recommender, item_ids, users):
    results = recommender.recommend_many([{"user_id": f"u{n + 1}"} for n in range(users)])
    return [sum(item_id in ids(result) for result in results) for item_id in item_ids]


def test_a_new_item_is_shown_where_it_fits(grown):
    *counts, unfit = shown_to(grown, ["n1", "n2", "n3", "n4", "n5", "odd"], 300)
    assert sum(count > 0 for count in counts) >= 4 and max(counts) < 75 and unfit == 0
    result = grown.recommend(history=["p1", "p3"])
    (grinder,) = (item for item in result["recommendations"] if item["item_id"] == "n1")
    assert "people" not in grinder["rationale"].lower()
    assert result == grown.graph.invoke({"history": ["p1", "p3"]})
    assert "n1" not in ids(grown.recommend(history=["p185"]))


def test_no_one_user_moves_the_others_results(grown, recommender):
    (before,), (after,) = (shown_to(shop, [VIEWED], 200) for shop in (recommender, grown))
    assert after <= before + 5
