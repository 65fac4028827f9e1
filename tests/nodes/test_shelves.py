import random

import numpy as np
import pytest
from shop import ids

from r3rec import Recommender

DAY = 86_400
PRICES = {"Doormat": 8, "Mug": 2.5, "Apron": 6, "Boot Scraper": 30, "Candle": 1, "Lunch Bag": 1.7}
PATTERNS = ["Red Retrospot", "Union Flag", "English Rose", "Blue Stripe", "Hearts", "Woodland"]


@pytest.fixture(scope="module")
def gifts(tmp_path_factory):
    """Every sort of thing comes in every pattern, and people buy several of one sort."""
    items = [
        {"item_id": f"{sort}/{pattern}", "title": f"{pattern} {sort}", "price": price}
        for sort, price in PRICES.items()
        for pattern in PATTERNS
    ]
    draw, lines = random.Random(0), []
    for order in range(240):
        sort = draw.choice(list(PRICES))
        bought = [f"{sort}/{pattern}" for pattern in draw.sample(PATTERNS, 3)]
        bought += ["Boot Scraper/Hearts"] * (sort == "Doormat" and order % 2)
        bought += ["Candle/Woodland"] * (order > 215 and sort != "Candle")
        when = 1_700_000_000 + order * DAY // 4
        lines += [
            {
                "user_id": f"c{order}",
                "order_id": order,
                "item_id": id,
                "timestamp": when,
                "quantity": 1,
            }
            for id in bought
        ]
    return Recommender.build(lines, items, index=tmp_path_factory.mktemp("gifts") / "index")


def sorts(result):
    return [item.partition("/")[0] for item in ids(result)]


def test_similar_gives_doormats_and_together_what_goes_with_one(gifts):
    page = {"history": ["Doormat/Red Retrospot"], "k": 5}
    for user in (None, "c1", "c2"):
        similar = gifts.recommend(**page, shelf="similar", user_id=user, allow_repeats=False)
        assert sorts(similar)[:2] == ["Doormat"] * 2
        assert similar["recommendations"][0]["because"][0]["kind"] == "similar_item"
    assert sorts(gifts.recommend(**page, shelf="similar")) == ["Doormat"] * 5
    together = gifts.recommend(**page, shelf="together")
    assert ids(together)[0] == "Boot Scraper/Hearts" and "Doormat" not in sorts(together)
    assert together["recommendations"][0]["rationale"].startswith(
        "People who bought “Red Retrospot Doormat” also bought this"
    )


def test_a_page_is_about_its_item_whatever_the_user_did_before(recommender):
    for shelf in ("similar", "together"):
        found = recommender.recommend(user_id="u1", history=["p1"], shelf=shelf, k=3)
        for item in found["recommendations"]:
            assert "Coffee" in item["evidence"]["categories"]
            assert item["because"][0]["item_id"] == "p1"


def test_a_page_never_offers_its_own_item(recommender):
    for shelf in ("similar", "together"):
        found = ids(recommender.recommend(history=["p77"], shelf=shelf, allow_repeats=True))
        assert not {"p77", "p323"} & set(found)


def test_variety_spreads_a_shelf_over_families(gifts):
    page = {"history": ["Doormat/Hearts"], "k": 5}
    assert sorts(gifts.recommend(**page, variety=0)).count("Doormat") >= 4
    assert sorts(gifts.recommend(**page, variety=1)).count("Doormat") == 1


def test_trending_is_what_has_risen(gifts):
    result = gifts.recommend(shelf="trending")
    first = result["recommendations"][0]
    assert (first["item_id"], first["because"][0]) == ("Candle/Woodland", {"kind": "trending"})
    assert result["warnings"] == []


def test_again_is_the_users_own_items_with_the_due_ones_first(recommender):
    def bought(item, *days, **more):
        return [
            {"item_id": item, "timestamp": 1_720_000_000 + d * DAY, "order_id": f"o{d}", **more}
            for d in days
        ]

    history = bought("p9", 0, 30, 60) + bought("p192", 29, 59, 89) + bought("p1", 0)
    history += bought("p3", 0, rating=1) + bought("p4", 1, event="view")
    request = {"history": history, "shelf": "again", "now": 1_720_000_000 + 90 * DAY}
    result = recommender.recommend(**request)
    assert ids(result)[0] == "p9" and set(ids(result)) == {"p9", "p192", "p1"}
    first = result["recommendations"][0]
    assert first["because"][0] == {
        "kind": "bought_before",
        "times": 3,
        "days_ago": 30,
        "every_days": 30,
    }
    assert first["rationale"].startswith("You chose it 3 times, most recently 4 weeks ago")
    (soon,) = recommender.recommend(**request, candidates=["p192"])["recommendations"]
    assert soon["because"][-1] == {"kind": "not_due", "against": True}


@pytest.mark.parametrize(("shelf", "size"), [("similar", 10), ("together", 10), ("again", 0)])
def test_a_shelf_without_a_history_says_so(recommender, shelf, size):
    result = recommender.recommend(shelf=shelf)
    assert len(ids(result)) == size and result["warnings"]


@pytest.mark.parametrize("asked", [{"shelf": "similar"}, {"shelf": "trending"}, {"query": "tea"}])
def test_contributions_add_up_on_every_shelf(recommender, asked):
    boost = [{"where": {"price": {"$lt": 20}}, "by": 2}]
    found = recommender.recommend(history=["p1"], avoid=["glass"], boost=boost, **asked)
    gaps = [
        np.log(item["score"] / (1 - item["score"]))
        - sum(item["evidence"]["contributions"].values())
        for item in found["recommendations"]
    ]
    assert np.ptp(gaps) < 0.02
