import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shop import ids, scores

from r3rec import InputError
from r3rec.data.sample import sample_items

ITEMS = {
    row["item_id"]: {**row, "price": float(row["price"]), "stock": float(row["stock"])}
    for row in sample_items().iter_rows(named=True)
}
ON_OFFER = [id for id, item in ITEMS.items() if item["stock"]]
TESTS = {
    "$eq": lambda own, value: own == value,
    "$ne": lambda own, value: own != value,
    "$lt": lambda own, value: own < value,
    "$lte": lambda own, value: own <= value,
    "$gt": lambda own, value: own > value,
    "$gte": lambda own, value: own >= value,
    "$in": lambda own, values: own in values,
    "$nin": lambda own, values: own not in values,
}
numbers, brands = st.sampled_from([8.5, 12, 29, 99]), st.sampled_from(["Torvik", "Brenna", "?"])
conditions = st.recursive(
    st.builds(
        lambda n, o, v: {n: {o: v}},
        st.sampled_from(["price", "stock"]),
        st.sampled_from([*TESTS][:6]),
        numbers,
    )
    | st.builds(lambda o, v: {"brand": {o: v}}, st.sampled_from(["$eq", "$ne"]), brands)
    | st.builds(lambda o, v: {"brand": {o: v}}, st.sampled_from(["$in", "$nin"]), st.lists(brands)),
    lambda inner: st.builds(
        lambda o, own: {o: own},
        st.sampled_from(["$and", "$or"]),
        st.lists(inner, min_size=1, max_size=3),
    ),
    max_leaves=5,
)


def holds(where, item):
    ((name, value),) = where.items()
    if name in ("$and", "$or"):
        return (all if name == "$and" else any)(holds(own, item) for own in value)
    return all(TESTS[operator](item[name], own) for operator, own in value.items())


@given(conditions)
def test_a_filter_keeps_exactly_the_items_that_match(recommender, where):
    found = recommender.recommend(candidates=ON_OFFER, where=where, k=1000, detail="brief")
    assert set(ids(found)) == {id for id in ON_OFFER if holds(where, ITEMS[id])}


@pytest.mark.parametrize("shelf", ["for_you", "similar", "together", "trending"])
@pytest.mark.parametrize("query", [None, "coffee"])
def test_a_narrow_filter_still_fills_the_shelf(recommender, shelf, query):
    where = {"brand": "torvik", "price": {"$gt": "5", "$lt": np.int64(200)}}
    found = ids(recommender.recommend(history=["p1"], where=where, shelf=shelf, query=query, k=8))
    assert len(found) == 8
    assert {ITEMS[id]["brand"] for id in found} == {"Torvik"}


def test_category_and_item_id_can_be_named_like_attributes(recommender):
    where = {"category": "coffee", "item_id": {"$nin": ["p1", "p2"]}}
    assert set(ids(recommender.recommend(where=where))) == {f"p{n}" for n in range(3, 10)}


def test_an_item_without_the_attribute_passes_only_a_negation(recommender):
    def kept(where):
        candidates = [{"item_id": "new", "title": "Tea"}]
        return ids(recommender.recommend(candidates=candidates, where=where))

    assert kept({"price": {"$lt": 1000}}) == kept({"brand": "Brenna"}) == []
    assert kept({"brand": {"$ne": "Brenna"}}) == ["new"]


def test_a_filter_follows_a_price_feed(live):
    cheap = {"where": {"price": {"$lt": 1}}}
    assert ids(live.recommend(**cheap)) == []
    live.add(items={"item_id": "p7", "price": 0.5})
    assert ids(live.recommend(**cheap)) == ["p7"]


@pytest.mark.parametrize(
    ("rule", "named"),
    [
        ({"where": {"colour": "red"}}, "'colour'. This catalogue has: brand, in_stock, price"),
        ({"where": {"price": {"$under": 5}}}, "'$under'. The operators are $eq, $ne, $lt"),
        ({"where": {"$not": []}}, "The operators are"),
        ({"where": {"$lt": 5}}, "belongs under an attribute"),
        ({"where": {"$or": []}}, "list of conditions"),
        ({"where": {"$or": ["price"]}}, "a condition is a dict"),
        ({"where": {"price": "cheap"}}, "is a number, and 'cheap' is not"),
        ({"where": {"price": math.nan}}, "finite number"),
        ({"where": {"price": 10**400}}, "finite number"),
        ({"where": {"brand": ["a"]}}, "goes with $in"),
        ({"where": {"brand": {"$lt": 3}}}, "compares numbers"),
        ({"where": {"$or": [{"price": n} for n in range(999)]}}, "conditions at most"),
        ({"boost": [{"where": {"colour": "red"}, "by": 2}]}, "'colour'"),
        ({"boost": [{"where": {"price": 1}, "by": 0}]}, "boost.0.by"),
        ({"max_per": {"colour": 1}}, "'colour'"),
        ({"max_per": {"brand": 0}}, "max_per.brand"),
        ({"variety": 2}, "variety"),
        ({"shelf": "best"}, "'for_you', 'similar'"),
        ({"avoid": "tea"}, "at avoid"),
        ({"query": "tea " * 1000}, "at query"),
        ({"query": "\ud800"}, "at query"),
    ],
)
def test_a_bad_rule_fails_alone_and_says_what_is_known(recommender, rule, named):
    failure, answer = recommender.recommend_many([rule, {}])
    assert named in failure["error"] and answer["recommendations"]


def test_deep_nesting_is_refused(recommender):
    where = {"price": 1}
    for _ in range(5000):
        where = {"$and": [where]}
    with pytest.raises(InputError, match="nested"):
        recommender.recommend(where=where)


def test_boosts_multiply_the_odds(recommender):
    request = {"user_id": "u1", "candidates": ["p1", "p2", "p300"]}
    boost = [{"where": {"brand": "Brenna"}, "by": 3}, {"where": {"price": {"$gt": 400}}, "by": 0.1}]
    before, after = (scores(recommender.recommend(**request, boost=b)) for b in (None, boost))
    ratios = {id: after[id] / (1 - after[id]) * (1 - own) / own for id, own in before.items()}
    assert ratios == pytest.approx({"p1": 0.3, "p2": 3, "p300": 1})


def test_a_boost_reaches_items_that_retrieval_would_not_find(recommender):
    boost = [{"where": {"item_id": "p313"}, "by": 1e6}]
    first = recommender.recommend(history=["p1"], boost=boost)["recommendations"][0]
    assert (first["item_id"], first["because"][0]) == ("p313", {"kind": "boosted"})
    nothing = [{"where": {"brand": "Nobody"}, "by": 2}]
    assert "boost number 1" in recommender.recommend(user_id="u1", boost=nothing)["warnings"][0]


@pytest.mark.parametrize("asked", [{"history": ["p1"]}, {"query": "dog"}, {"shelf": "trending"}])
def test_caps_hold_and_the_shelf_is_still_full(recommender, asked):
    found = ids(recommender.recommend(**asked, max_per={"brand": 1, "category": 2}, k=20))
    assert len(found) == len({ITEMS[id]["brand"] for id in found}) == 20
    sizes = Counter(name for id in found for name in ITEMS[id]["categories"].split("|"))
    assert max(sizes.values()) == 2


def test_the_category_that_was_asked_for_is_not_capped(recommender):
    found = recommender.recommend(include_categories=["Kitchen"], max_per={"category": 2})
    assert set(Counter(ITEMS[id]["categories"] for id in ids(found)).values()) == {2}
    assert len(ids(found)) == 6


def test_variety_keeps_twins_apart_and_changes_no_score(recommender):
    twins = [{"item_id": f"t{n}", "title": "Espresso Coffee Cups"} for n in range(4)]
    request = {"history": ["p1"], "candidates": [*twins, "p200", "p201", "p300"], "k": 4}
    request["boost"] = [{"where": {"price": {"$gt": 0}}, "by": 0.01}]
    plain, varied = (scores(recommender.recommend(**request, variety=own)) for own in (0, 1))
    assert sum(id[0] == "t" for id in plain) == 4
    assert sum(id[0] == "t" for id in varied) == 1
    assert list(varied.values()) == sorted(varied.values(), reverse=True)
    assert all(plain[id] == varied[id] for id in plain.keys() & varied.keys())
