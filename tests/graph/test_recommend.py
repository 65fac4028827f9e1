import asyncio
import gc
import json
import random
from datetime import datetime

import numpy as np
import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.runnables import RunnableLambda
from langgraph.checkpoint.memory import InMemorySaver
from shop import ids, scores

from r3rec import InputError
from r3rec.data import limits
from r3rec.data.sample import sample_events, sample_items
from r3rec.graph.stages import NODES
from r3rec.signals.ranking.ranker import verdict_of

ITEMS = sample_items()["item_id"].to_list()
VARIANTS = sample_items().drop_nulls("item_group_id")["item_id"].to_list()
ITEMS = [item for item in ITEMS if item not in VARIANTS]
CATEGORIES = {id: names.split("|") for id, names in sample_items()["item_id", "categories"].rows()}
ESPRESSO_MACHINE, GRINDER = "p1", "p2"
SLATE = ITEMS[1::16]
REQUESTS = [
    {"user_id": "u1"},
    {"user_id": "u2", "history": ["p40"], "k": 25, "exclude_categories": ["Kitchen"]},
    {"history": [ESPRESSO_MACHINE, "p99"], "candidates": SLATE, "k": 20},
    {"history": [{"item_id": "p7", "rating": 1}], "include_categories": ["kitchen"]},
    {"history": ["p7"], "candidates": [{"item_id": "new", "title": "Moka Pot"}, "p9"]},
    {},
]


def test_every_interface_gives_the_same_result(recommender):
    batch = recommender.recommend_many(REQUESTS)
    assert [recommender.recommend(**request) for request in REQUESTS] == batch
    assert [recommender.graph.invoke(request) for request in REQUESTS] == batch
    assert asyncio.run(recommender.graph.abatch(REQUESTS)) == batch
    assert recommender.graph_builder().compile().batch(REQUESTS) == batch


def test_whoever_watches_a_run_sees_its_words(recommender):
    written = {}

    class Watcher(BaseCallbackHandler):
        def on_chain_end(self, outputs, **details):
            written.update(outputs or {})

    graph, request, config = recommender.graph, {"user_id": "u1"}, {"callbacks": [Watcher()]}
    for run in (
        lambda: graph.invoke(request, config),
        lambda: graph.with_config(config).invoke(request),
        lambda: asyncio.run(graph.ainvoke(request, config)),
        lambda: RunnableLambda(graph.invoke).invoke(request, config),
        lambda: written.update(graph.invoke(request, output_keys=["intents", "evidence"])),
    ):
        written.clear()
        run()
        assert written["intents"] and written["evidence"]


def test_each_stage_is_a_node_and_the_state_is_plain_json(recommender):
    updates = list(recommender.graph.stream({"user_id": "u1"}, stream_mode="updates"))
    assert sorted(name for update in updates for name in update) == sorted(NODES)
    assert json.loads(json.dumps(updates, allow_nan=False)) == updates


def test_no_other_users_id_is_in_the_state(recommender):
    *_, state = recommender.graph.stream(
        {"history": ["p1"]},
        stream_mode="values",
        output_keys=list(recommender.graph.builder.channels),
    )
    assert state["neighbours"]
    text = json.dumps(state)
    assert not [user for user in sample_events()["user_id"].unique() if f'"{user}"' in text]


def test_a_result_is_ranked_judged_and_explained(recommender):
    result = recommender.recommend(user_id="u1", candidates=SLATE, k=20)
    values = list(scores(result).values())
    assert values == sorted(values, reverse=True)
    assert 0 < values[-1] < values[0] < 1
    assert (result["judge"], result["warnings"]) == ("local", [])
    for item in result["recommendations"]:
        assert item["verdict"] == verdict_of(item["score"])
        assert item["rationale"][0].isupper() or item["rationale"][0].isdigit()
    assert len({item["rationale"] for item in result["recommendations"]}) > 3


def test_contributions_add_up_to_the_log_odds(recommender):
    gaps = [
        np.log(item["score"] / (1 - item["score"]))
        - sum(item["evidence"]["contributions"].values())
        for item in recommender.recommend(user_id="u3", candidates=SLATE, k=20)["recommendations"]
    ]
    assert np.ptp(gaps) < 0.02


def test_what_a_rationale_claims_is_in_the_log(recommender):
    events = sample_events().filter(sample_events()["rating"] >= 3)
    audiences = {
        item: set(users) for item, users in events.group_by("item_id").agg("user_id").rows()
    }
    by_title = {title: id for id, title in sample_items()["item_id", "title"].rows()}
    claims = 0
    for start in ITEMS[::9]:
        for item in recommender.recommend(history=[start])["recommendations"]:
            named = [
                part
                for part in item["rationale"].replace("”", "“").split("“")[1::2]
                if part in by_title
            ]
            assert {by_title[title] for title in named} <= {start}
            if "also chose this" in item["rationale"]:
                assert len(audiences[start] & audiences[item["item_id"]]) >= 2
                assert item["evidence"]["contributions"]["chosen_together"] > 0
                claims += 1
    assert claims


def test_a_score_depends_on_neither_the_order_nor_the_rest_of_the_slate(recommender):
    whole = recommender.recommend(user_id="u1", candidates=SLATE, k=100)
    shuffled = random.Random(0).sample(SLATE * 2, len(SLATE) * 2)
    assert recommender.recommend(user_id="u1", candidates=shuffled, k=100) == whole
    assert sorted(ids(whole)) == sorted(SLATE)
    for item, score in scores(whole).items():
        assert scores(recommender.recommend(user_id="u1", candidates=[item])) == {item: score}


def test_one_star_lowers_similar_items(recommender):
    def grinder_after(rating):
        history = ["p200", {"item_id": ESPRESSO_MACHINE, "rating": rating}]
        return recommender.recommend(history=history, candidates=[GRINDER])["recommendations"][0]

    assert grinder_after(1)["score"] < grinder_after(5)["score"] / 3
    assert grinder_after(1)["evidence"]["contributions"]["dislikes"] < 0


def test_all_that_was_ever_seen_is_left_out_unless_repeats_are_allowed(recommender):
    def offered(**request):
        return set(ids(recommender.recommend(**request, k=1000, exclude_ids=VARIANTS)))

    assert offered(history=ITEMS[:150]) == set(ITEMS[150:])
    assert offered(history=ITEMS[:150], allow_repeats=True) == set(ITEMS)
    assert offered(user_id="u1") == set(ITEMS) - set(
        sample_events().filter(user_id="u1")["item_id"]
    )


@pytest.mark.parametrize("candidates", [None, ITEMS])
def test_filters_apply_before_the_cut(recommender, candidates):
    far = CATEGORIES[ITEMS[-1]][0]
    request = {"history": [ESPRESSO_MACHINE], "candidates": candidates, "k": 5}
    inside = ids(
        recommender.recommend(**request, include_categories=[far.upper()], exclude_ids=ITEMS[-1:])
    )
    outside = ids(recommender.recommend(**request, exclude_categories=["Kitchen"]))
    assert len(inside) == len(outside) == 5
    assert all(far in CATEGORIES[item] and item != ITEMS[-1] for item in inside)
    assert all("Kitchen" not in CATEGORIES[item] for item in outside)


def test_a_misspelt_category_is_named(recommender):
    result = recommender.recommend(user_id="u1", include_categories=["Kichen"])
    assert result["recommendations"] == []
    assert "'Kichen'" in result["warnings"][0]


def test_an_unknown_user_gets_popular_items_and_nothing_strong(recommender):
    result = recommender.recommend(user_id="nobody")
    assert "'nobody'" in result["warnings"][0]
    assert "popularity" in result["warnings"][1]
    counts = sample_events()["item_id"].value_counts(sort=True)
    assert len(set(ids(result)) & set(counts["item_id"].head(40))) >= 8
    assert all(item["verdict"] != "Strong" for item in result["recommendations"])


def test_an_unknown_id_is_skipped_in_a_history_and_refused_as_a_candidate(recommender):
    result = recommender.recommend(history=["ghost", "p1"])
    assert "'ghost'" in result["warnings"][0]
    assert result["recommendations"] == recommender.recommend(history=["p1"])["recommendations"]
    with pytest.raises(InputError, match="'ghost'"):
        recommender.graph.invoke({"history": ["p1"], "candidates": ["p2", "ghost"]})


def test_an_item_with_only_a_title_is_judged_by_its_text(recommender):
    new = [
        {"item_id": "a", "title": "Garden Hose Reel"},
        {"item_id": "b", "title": "Espresso Coffee Cups"},
    ]
    result = recommender.recommend(history=[ESPRESSO_MACHINE], candidates=new)
    assert ids(result) == ["b", "a"]
    assert "espresso" in " ".join(result["recommendations"][0]["evidence"]["keyphrases"])
    assert recommender.index.snapshot().catalogue.find("b") is None


def test_values_from_a_data_frame_are_understood(recommender):
    typed = {"item_id": np.str_("p1"), "rating": np.float32(5), "timestamp": datetime(2024, 5, 1)}
    plain = {"item_id": "p1", "rating": 5, "timestamp": "2024-05-01"}
    assert recommender.recommend(history=[typed], k=np.int64(3)) == recommender.recommend(
        history=[plain], k=3
    )


@pytest.mark.parametrize(
    ("request_", "named"),
    [
        ({"k": 0}, "at k"),
        ({"k": limits.K + 1}, "at k"),
        ({"histroy": ["p1"]}, "histroy: there is no such field"),
        ({"history": "p1"}, "at history"),
        ({"history": [{"rating": 5}]}, "history.0.item_id"),
        ({"history": [{"item_id": "p1", "rating": "superb"}]}, "superb"),
        ({"history": [{"item_id": "p1", "timestamp": "soon"}]}, "soon"),
        ({"history": ["p1"] * (limits.HISTORY_EVENTS + 1)}, "at most 10000"),
        ({"candidates": ["p1"] * (limits.CANDIDATES + 1)}, "at most 10000"),
        ({"user_id": "x" * (limits.ID_LENGTH + 1)}, "at user_id"),
        ({"user_id": "\ud800"}, "at user_id"),
        ("p1", "A request is a dict"),
    ],
)
def test_a_bad_request_fails_alone_and_names_its_fault(recommender, request_, named):
    before, failure, after = recommender.recommend_many(
        [{"user_id": "u1"}, request_, {"user_id": "u1"}]
    )
    assert named in failure["error"]
    assert before == after == recommender.recommend(user_id="u1")


def test_a_second_run_on_a_thread_inherits_nothing(recommender):
    graph = recommender.graph_builder().compile(InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}
    graph.invoke({"user_id": "nobody", "candidates": ["p2"], "k": 1}, thread)
    assert graph.invoke({"history": ["p1"]}, thread) == recommender.recommend(history=["p1"])


def test_a_node_can_be_replaced(recommender):
    graph = recommender.graph_builder({"candidates": lambda state: {"slate": ["p5"]}}).compile()
    assert ids(graph.invoke({"user_id": "u1"})) == ["p5"]
    with pytest.raises(InputError, match="no node 'jugde'"):
        recommender.graph_builder({"jugde": print})


def test_stated_intents_steer_the_whole_catalogue(recommender):
    graph = recommender.graph_builder(
        {"intent": lambda state: {"intents": {"garden": 1}}}
    ).compile()

    def from_the_garden(result):
        return sum("Garden" in CATEGORIES[item] for item in ids(result))

    assert from_the_garden(recommender.recommend(history=["p1"])) <= 1
    assert from_the_garden(graph.invoke({"history": ["p1"]})) >= 5


def test_that_one_always_follows_a_title(recommender):
    requests = [{"user_id": f"u{n}", "candidates": SLATE, "k": 20} for n in range(1, 60)]
    for result in recommender.recommend_many(requests):
        for item in result["recommendations"]:
            before, found, _ = item["rationale"].partition("that one")
            assert "”" in before or not found


def test_an_edited_polarity_may_leave_parts_out_and_is_seen_after_the_unedited_request(recommender):
    request = {"history": ["p200"], "candidates": [GRINDER]}

    def grinder_with(polarity):
        graph = recommender.graph_builder({"polarity": lambda _: {"polarity": polarity}}).compile()
        return graph.invoke(request)["recommendations"][0]

    plain = grinder_with({})
    liked = grinder_with({"short": {"liked": {"coffee grinder": 1}}})
    disliked = grinder_with({"long": {"disliked": {"coffee grinder": 1}}})
    assert disliked["score"] < plain["score"] < liked["score"]
    assert plain["evidence"]["signals"]["short_polarity"] == 0
    assert liked["evidence"]["signals"]["short_polarity"] > 0.5


def test_a_namesake_is_not_said_to_resemble_itself(recommender):
    title = recommender.index.snapshot().catalogue.words(0).title
    namesake = {"item_id": "new", "title": title}
    result = recommender.recommend(history=[ESPRESSO_MACHINE], candidates=[namesake])
    assert "your earlier item of the same name" in result["recommendations"][0]["rationale"]


def test_only_a_likeness_that_is_rare_in_the_catalogue_is_called_one(recommender):
    disliked = [[{"item_id": item, "rating": 1}] for item in ITEMS[::20]]
    requests = [{"history": history, "candidates": ITEMS, "k": 1000} for history in disliked]
    catalogue = recommender.index.snapshot().catalogue
    vectors = catalogue.table.columns["text"]
    usual = np.quantile(vectors @ vectors.T, 0.97)
    claimed = [
        item["evidence"]["signals"]["disliked_text"]
        for result in recommender.recommend_many(requests)
        for item in result["recommendations"]
        if "resembles" in item["rationale"]
    ]
    assert min(claimed) > usual > 0.4


@pytest.mark.parametrize(
    ("node", "update", "named"),
    [
        ("intent", {"intent": {"Garden": 1}}, "'intent' must write 'intents'"),
        ("intent", {"intents": ["Garden"]}, "at intents"),
        ("intent", {"intents": {"Garden": "high"}}, "at intents.Garden"),
        ("polarity", {"polarity": {"short": {"liked": ["tea"]}}}, "at polarity.short.liked"),
        ("similar_users", {"neighbours": [{"sketch": "Likes tea."}]}, "at neighbours.0"),
        ("candidates", {"slate": [{"item_id": "p1"}]}, "at slate.0"),
        ("candidates", {"slate": ["ghost"]}, "no item 'ghost'"),
    ],
)
def test_a_replaced_node_that_writes_the_wrong_shape_is_told_so(recommender, node, update, named):
    graph = recommender.graph_builder({node: lambda _: update}).compile()
    with pytest.raises(InputError, match=named):
        graph.invoke({"user_id": "u1"})


def test_an_edit_during_a_pause_is_seen_and_the_request_is_saved_as_a_plain_dict(recommender):
    graph = recommender.graph_builder().compile(InMemorySaver(), interrupt_after=["candidates"])
    thread = {"configurable": {"thread_id": "1"}}
    graph.invoke({"user_id": "u1"}, thread)
    assert type(graph.get_state(thread).values["request"]) is dict
    graph.update_state(thread, {"slate": ["p5"]}, as_node="candidates")
    assert ids(graph.invoke(None, thread)) == ["p5"]


def test_a_batch_leaves_the_garbage_collector_as_it_was(recommender):
    before, during = gc.get_threshold(), []

    def requests():
        during.append(gc.get_threshold())
        yield {"user_id": "u1"}
        raise KeyError

    with pytest.raises(KeyError):
        recommender.recommend_many(requests())
    assert during[0] > gc.get_threshold() == before
