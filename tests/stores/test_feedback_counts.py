"""What each kind of event counts for, in every stage."""

import uuid
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from shop import CASES, history, ids, scores, signal, state_of, tiny_events, tiny_items

from r3rec import InputError, ReadOptions, Recommender

ITEMS = tiny_items()["item_id"].to_list()
COFFEE = ["p1", "p2", "p3", "p4", "p5"]
NOW = 1_767_225_600  # 2026-01-01


def own(recommender, user, **request):
    """Without the neighbours' votes, since two users of one file are each other's neighbours."""
    graph = recommender.graph_builder({"similar_users": lambda _: {"neighbours": []}}).compile()
    return graph.invoke({"user_id": user, **request})["recommendations"]


def test_an_impression_is_no_choice(sample):
    people = signal(sample, "p186", "popularity")
    sample.add(CASES / "impressions-count-as-chosen" / "events.csv")
    sample.add([{"user_id": n, "item_id": "p186", "event": "impression"} for n in range(300)])
    assert own(sample, "shown", k=1000) == own(sample, "plain", k=1000)
    assert "p186" in ids(sample.recommend(user_id="shown", k=1000))
    assert history(sample, "hates-shown") == [("p1", 1), ("p185", -1)]
    assert signal(sample, "p186", "popularity") == people
    sample.forget("shown")  # it is kept all the same
    assert signal(sample, "p186", "popularity") == people


@pytest.mark.parametrize(
    ("weak", "strong"), [({"rating": 3}, {"rating": 5}), ({"event": "view"}, {"event": "purchase"})]
)
def test_a_weak_event_lifts_its_kind_less_than_a_strong_one(recommender, weak, strong):
    def lift(kind):
        events = ["p200", *({"item_id": item, **kind} for item in COFFEE if kind)]
        return scores(recommender.recommend(history=events, candidates=["p6"]))["p6"]

    assert lift({}) < lift(weak) < 0.9 * lift(strong)


def test_the_net_outcome_counts_in_every_stage(sample):
    sample.add(CASES / "refund-still-liked" / "events.csv")
    state, words = state_of(sample, user_id="back"), sample.index.snapshot().catalogue.words
    returned = words(sample.index.snapshot().catalogue.row("p185"))
    assert not set(returned.categories) & set(state["intents"])
    assert not set(returned.keyphrases) & set(state["polarity"]["long"]["liked"])
    assert set(returned.keyphrases) & set(state["polarity"]["long"]["disliked"])

    lines = [{"item_id": "p185", "quantity": 12}, {"item_id": "p185", "quantity": -1}]
    sample.add([{"user_id": "most", **line} for line in lines])
    assert history(sample, "most") == [("p185", 1)]
    assert sample.recommend(history=lines) == sample.recommend(history=["p185"])


def test_repeats_never_include_a_dislike_however_old(sample):
    sample.add(CASES / "disliked-repeat" / "events.csv")
    for _ in range(2):
        offered = ids(sample.recommend(user_id="cross", allow_repeats=True, k=1000))
        assert "p1" in offered and "p2" not in offered
        assert offered == ids(
            sample.graph.invoke({"user_id": "cross", "allow_repeats": True, "k": 1000})
        )
        sample.add([{"user_id": "cross", "item_id": f"p{n}"} for n in range(10, 130)])


def test_one_event_on_its_own_is_new(live, tmp_path):
    for kind in ("like", "dislike", "like"):
        assert live.add({"user_id": "dicts", "item_id": ITEMS[0], "event": kind}).events == 1
        (file := tmp_path / "one.csv").write_text(f"user,item,event\nfiles,{ITEMS[0]},{kind}")
        assert [live.add(file).events, live.add(file).events] == [1, 0]
    assert history(live, "dicts") == history(live, "files") == [(ITEMS[0], 1)]
    retried = {"user_id": "dicts", "item_id": ITEMS[1], "timestamp": "2025-03-01 10:15"}
    assert [live.add(retried).events, live.add(retried).events] == [1, 0]


def test_two_orders_of_one_item_on_one_date_count_twice(live):
    first, second = (
        {"order_id": order, "user_id": "a", "item_id": ITEMS[0], "date": "2025-03-01"}
        for order in "12"
    )
    assert [live.add(rows).events for rows in (first, second, [second, first], first)] == [
        1,
        1,
        0,
        0,
    ]


def test_an_untimed_event_keeps_its_place_through_a_refit(live):
    user, early = tiny_events()["user_id"][-1], tiny_events().row(0, named=True)
    live.add({**early, "user_id": "someone"})
    live.add({"user_id": user, "item_id": ITEMS[0]})
    before = history(live, user)
    live.refit()
    assert history(live, user) == before
    assert before[-1] == (ITEMS[0], 1)


def test_a_time_in_the_future_is_set_aside_with_a_note(sample):
    added = sample.add({"user_id": "a", "item_id": "p185", "timestamp": "2205-01-01 10:00"})
    assert any("future" in note for note in added.notes)
    sample.add([{"user_id": "a", "item_id": item, "timestamp": NOW} for item in COFFEE])
    assert next(iter(state_of(sample, user_id="a")["intents"])) == "Coffee"
    asked = sample.recommend(user_id="a", history=[{"item_id": "p186", "timestamp": "2205-01-01"}])
    assert "future" in asked["warnings"][0]
    assert (
        asked["recommendations"]
        == sample.recommend(user_id="a", history=["p186"])["recommendations"]
    )


def test_popularity_and_trends_move_with_add(sample):
    obscure = ids(sample.recommend(k=1000))[-2:]
    for item, time in zip(obscure, (NOW, "2024-01-02"), strict=True):
        sample.add(
            [{"user_id": f"{item}-{n}", "item_id": item, "timestamp": time} for n in range(300)]
        )
    assert ids(sample.recommend())[0] == obscure[0]
    assert "popular (3" in sample.recommend()["recommendations"][0]["rationale"]
    assert (
        signal(sample, obscure[1], "popularity")
        > np.log(300)
        > 3 * signal(sample, obscure[1], "trend")
    )
    assert Recommender.open(sample.index.folder).recommend() == sample.recommend()


def test_no_clause_rests_on_one_persons_basket(tmp_path):
    shop = Recommender.build(CASES / "single-basket" / "orders.csv", index=tmp_path / "index")
    (secret,) = shop.recommend(history=["S"], candidates=["H"])["recommendations"]
    (shared,) = shop.recommend(history=["M"], candidates=["T"])["recommendations"]
    assert "Scarf" not in secret["rationale"]
    assert "who chose “Blue Mug”" in shared["rationale"].replace("that one", "“Blue Mug”")


@pytest.mark.parametrize(
    "given",
    [
        {"timestamp": 20240501},
        {"timestamp": np.datetime64("2024-05-01T10:00:00", "s")},
        {"timestamp": np.datetime64("2024-05-01T10:00:00", "ns")},
        {"timestamp": datetime(2024, 5, 1, 10, tzinfo=UTC)},
        {"timestamp": pd.Timestamp("2024-05-01 10:00+02:00")},
        {"timestamp": float("nan"), "rating": float("nan"), "event": float("nan")},
        {"rating": True},
        {"rating": False},
        {"rating": "1,5"},
        {"rating": np.float32(3)},
    ],
    ids=str,
)
def test_a_request_reads_a_value_as_add_does(live, given):
    user, event = uuid.UUID(int=7), {"item_id": ITEMS[0], **given}
    live.add({"user_id": user, **event})
    assert state_of(live, history=[event])["events"] == state_of(live, user_id=user)["events"] != []


def test_a_rating_on_another_scale_is_refused_by_both(live):
    with pytest.raises(InputError, match="scale of 1 to 5"):
        live.add({"user_id": "a", "item_id": ITEMS[0], "rating": 10})
    with pytest.raises(InputError, match="scale of 1 to 5"):
        live.recommend(history=[{"item_id": ITEMS[0], "rating": 10}])


def test_an_empty_list_of_categories_is_warned_of(recommender):
    result = recommender.recommend(user_id="u1", include_categories=[])
    assert ids(result) == ids(recommender.recommend(user_id="u1"))
    assert result["warnings"] == ["include_categories is empty, so it filters nothing out."]


def test_a_meaning_that_was_stored_without_events_is_kept(live):
    other = Recommender.open(live.index.folder)
    live.add(items=tiny_items(), reading=ReadOptions(polarity={"meh": -1}))
    for recommender in (live, other):
        recommender.add({"user_id": "a", "item_id": ITEMS[0], "event": "meh"})
    assert history(live, "a") == history(other, "a") == [(ITEMS[0], -1)]


def test_a_refit_mends_the_scale_and_changes_a_setting_without_losing_an_event(live):
    live.add(
        [{"user_id": "a", "item_id": ITEMS[0], "rating": 4}, {"user_id": "a", "item_id": ITEMS[1]}]
    )
    live.add(
        {"user_id": "a", "item_id": ITEMS[2], "rating": 2}, reading=ReadOptions(rating_scale=(0, 2))
    )
    assert [y for _, y in history(live, "a")] == [1, 1, 1]
    live.refit(settings={"neighbours": 3}, reading=ReadOptions(rating_scale=(1, 10)))
    assert [y for _, y in history(live, "a")] == [-1, 1, 1]
    assert (live.info()["settings"]["neighbours"], live.info()["rating_scale"]) == (3, [1, 10])


def test_events_are_kept_as_they_were_given(live):
    given = {
        "user_id": "Ann@example.com",
        "item_id": ITEMS[0],
        "timestamp": 1.7e9,
        "event": "Add to Cart",
    }
    given |= {"rating": 4.0, "quantity": 2.5, "order_id": "o1", "session_id": "s1"}
    live.add(given)
    live.refit()
    with live.index.reading() as database:
        assert database.truth().events.select(*given).row(-1, named=True) == given
