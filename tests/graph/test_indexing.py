import numpy as np
import polars as pl
import pytest
from shop import ids, tiny_events, tiny_items

from r3rec import InputError, Recommender, Settings
from r3rec.data.sample import sample_events, sample_items


@pytest.fixture(scope="module")
def noise():
    """Nothing in it can be predicted, so any skill would be a leak of the target."""
    random = np.random.default_rng(0)
    items = sample_items()["item_id"].to_numpy()
    return pl.DataFrame(
        {"user_id": random.integers(300, size=2500), "item_id": random.choice(items, 2500)}
    )


@pytest.fixture(scope="module")
def built_on_noise(noise, tmp_path_factory):
    return Recommender.build(
        noise, sample_items(), index=tmp_path_factory.mktemp("noise") / "index"
    )


def test_no_training_row_sees_its_own_target(built_on_noise, recommender):
    # A slate is frozen only if it holds its target. Chance gives 6% of about 150 trials.
    assert 0 < len(built_on_noise.index.frozen_slates()) < 25
    slates = recommender.index.frozen_slates()
    assert len(slates) > 100
    for slate in slates:
        assert slate["target"] in [item["item_id"] for item in slate["case"]["candidates"]]


def test_the_same_input_and_seed_give_the_same_result(noise, built_on_noise, tmp_path):
    again = Recommender.build(noise, sample_items(), index=tmp_path / "again")
    requests = [{"user_id": user} for user in range(30)]
    assert again.info()["judge_examples"] > 0
    assert again.recommend_many(requests) == built_on_noise.recommend_many(requests)


def test_a_catalogue_without_events_recommends_by_text(tmp_path):
    recommender = Recommender.build(items=sample_items(), index=tmp_path / "index")
    result = recommender.recommend(history=["p1"], k=3)
    assert all("Coffee" in item["evidence"]["categories"] for item in result["recommendations"])
    assert "weights are fixed" in result["warnings"][0]
    assert len(ids(recommender.recommend())) == 10
    recommender.add([{"user_id": user, "item_id": "p1"} for user in "ab"])
    assert ids(recommender.recommend(user_id="a", k=1)) == ids(result)[:1]


def test_a_catalogue_without_categories_gets_named_clusters(tmp_path):
    items = sample_items().select("item_id", "title")
    recommender = Recommender.build(sample_events().head(100), items, index=tmp_path / "index")
    recommender.add(items=[{"item_id": "new", "title": "Espresso Cups"}])
    catalogue = recommender.index.snapshot().catalogue
    rows = catalogue.take(np.arange(len(catalogue)), "category_rows")
    categories = dict(zip(catalogue.ids, map(catalogue.phrases, rows), strict=True))
    assert 5 < len({name for own in categories.values() for name in own}) < 30
    assert categories["new"] == categories["p1"] != []


@pytest.mark.parametrize("rows", [[("u", "1")], [("u", "1"), ("u", "2"), ("v", "1"), ("v", "2")]])
def test_the_smallest_logs_build_without_a_catalogue(tmp_path, rows):
    events = pl.DataFrame(rows, ["user_id", "item_id"], orient="row")
    recommender = Recommender.build(events, index=tmp_path / "index")
    assert set(ids(recommender.recommend(user_id="u", allow_repeats=True))) == set(
        events["item_id"]
    )
    assert recommender.recommend(user_id="u")["warnings"][-1] == "No item is left to recommend."


def test_an_empty_log_without_a_catalogue_is_refused(tmp_path):
    with pytest.raises(InputError, match="no items"):
        Recommender.build(tiny_events().head(0), index=tmp_path / "index")


def test_each_of_the_papers_modules_can_be_switched_off(tmp_path):
    settings = Settings(without=("intent", "polarity", "item_semantics", "similar_users"))
    recommender = Recommender.build(
        tiny_events(), tiny_items(), index=tmp_path / "i", settings=settings
    )
    for item in recommender.recommend(history=["p1"])["recommendations"]:
        signals = item["evidence"]["signals"]
        assert item["evidence"]["keyphrases"] == [item["title"].lower()]
        assert (
            signals["intent_match"] == signals["coverage_liked"] == signals["neighbour_votes"] == 0
        )
