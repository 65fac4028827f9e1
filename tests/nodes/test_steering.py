import subprocess
import sys

import numpy as np
import pytest
from langgraph.checkpoint.memory import InMemorySaver
from rank_bm25 import BM25Plus
from shop import ids, state_of

from r3rec import Recommender
from r3rec.data.sample import sample_items
from r3rec.signals.items.word_search import WordIndex, bm25, length_weights
from r3rec.signals.paper.terms import bags_of, hashed
from r3rec.stores.items import query_encoder
from r3rec.stores.items.query_encoder import encode_query

CATEGORIES = {id: names.split("|") for id, names in sample_items()["item_id", "categories"].rows()}
REQUESTS = [
    {"user_id": "u3", "query": "A Gift For A Baker", "avoid": ["nonstick", "p19", "Cookbooks"]},
    {"history": ["p1"], "query": "Coffee"},
    {"query": "zzzzqqq", "avoid": ["xqzvk"]},
    {"history": ["p1", "p9"], "shelf": "similar", "where": {"price": {"$lt": 50}}},
    {"user_id": "u1", "history": ["p1"], "shelf": "together", "max_per": {"brand": 1}},
    {"user_id": "u92", "shelf": "again", "query": "food"},
    {"shelf": "trending", "boost": [{"where": {"category": "Garden"}, "by": 3}], "variety": 1},
    {"user_id": "u1", "candidates": ["p1", "p160", "p161", "p235"], "avoid": ["espresso"]},
    {"user_id": "u2"},
]


def count_in(category, result):
    return sum(category in CATEGORIES[item] for item in ids(result))


def with_node(recommender, node, update):
    return recommender.graph_builder({node: update}).compile()


def test_every_interface_steers_alike(recommender):
    batch = recommender.recommend_many(REQUESTS)
    assert [recommender.recommend(**request) for request in REQUESTS] == batch
    assert [recommender.graph.invoke(request) for request in REQUESTS] == batch
    paused = recommender.graph_builder().compile(
        InMemorySaver(), interrupt_after=["item_semantics"]
    )
    for number, (request, result) in enumerate(zip(REQUESTS, batch, strict=True)):
        thread = {"configurable": {"thread_id": number}}
        paused.invoke(request, thread)
        assert paused.invoke(None, thread) == result


def test_a_query_and_an_edit_of_the_intents_are_one_mechanism(recommender):
    asked = recommender.recommend(user_id="u3", query="keep the rain off")
    edited = with_node(recommender, "intent", lambda _: {"intents": {"keep the rain off": 1}})
    assert edited.invoke({"user_id": "u3"}) == asked
    assert {"p66", "p292"} <= set(ids(asked))
    state = state_of(recommender, history=["p1"], query="rain", avoid=["espresso"])
    assert state["intents"] == {"rain": 1}
    assert next(iter(state["polarity"]["short"]["disliked"])) == "espresso"


def test_a_query_needs_no_user_and_is_made_personal_by_one(recommender):
    plain = recommender.recommend(query="something for the garden", k=5)
    assert (count_in("Garden", plain), plain["warnings"]) == (5, [])
    for history, shelf in (["p168", "p169"], "Houseplants"), (["p160", "p162"], "Garden Tools"):
        own = recommender.recommend(history=history, query="something for the garden", k=5)
        assert count_in(shelf, own) >= 4 and count_in("Garden", own) == 5


@pytest.mark.parametrize(
    ("query", "wanted"),
    [("joggers", {"p77", "p84", "p79", "p323"}), ("bannetons", {"p21"}), ("basswood", {"p314"})],
)
def test_a_query_finds_by_meaning_and_by_a_rare_word(recommender, query, wanted):
    assert wanted & set(ids(recommender.recommend(user_id="u1", query=query, k=3)))


def test_a_query_finds_an_added_item_and_not_its_old_words(live):
    live.add(items={"item_id": "p7", "title": "Zorblax Kettle", "description": "Boils."})
    assert ids(live.recommend(query="zorblax"))[0] == "p7"
    assert live.index.snapshot().catalogue.rows_with(hashed(["french"])).tolist() == []


@pytest.mark.parametrize("asked", [{"query": "zzzzqqq"}, {"avoid": ["zzzzqqq"]}, {"query": "?!"}])
def test_what_matches_nothing_gives_a_warning(recommender, asked):
    result = recommender.recommend(history=["p1"], **asked)
    assert "Nothing on offer matches" in result["warnings"][0]
    assert count_in("Coffee", result) >= 5


def test_an_edit_that_matches_nothing_gives_a_warning(recommender):
    graph = with_node(recommender, "intent", lambda _: {"intents": {"mortgage advice": 1}})
    assert "'mortgage advice'" in graph.invoke({"user_id": "u1"})["warnings"][0]


def test_a_word_a_category_and_an_item_can_be_avoided(recommender):
    def titles(**request):
        found = recommender.recommend(history=["p1"], **request)["recommendations"]
        return " ".join(item["title"] for item in found)

    assert "Espresso" in titles() and "Espresso" not in titles(avoid=["espressos"])
    without = recommender.recommend(history=["p1"], avoid=["kitchen"])
    assert (count_in("Kitchen", without), len(ids(without))) == (0, 10)
    assert "Grinder" in titles() and "Grinder" not in titles(avoid=["p2"])


def test_avoiding_is_no_filter(recommender):
    result = recommender.recommend(include_categories=["Coffee"], avoid=["Coffee"], k=3)
    assert [item["verdict"] for item in result["recommendations"]] == ["No"] * 3


def test_an_edited_keyword_steers(recommender):
    def after(side, word):
        graph = with_node(
            recommender, "polarity", lambda _: {"polarity": {"short": {side: {word: 1}}}}
        )
        return graph.invoke({"history": ["p1"]})

    assert count_in("Coffee", after("disliked", "coffee")) == 0
    assert count_in("Fishing", after("liked", "trout")) >= 1


def test_a_run_of_dislikes_outweighs_a_long_liking_until_the_next_like(recommender):
    liked = [f"p{n}" for n in (152, 153, 154, 155, 160, 161, 162, 168, 169, 170)]
    disliked = [{"item_id": f"p{n}", "rating": 1} for n in (156, 157, 163, 171, 172)]
    before, after = (recommender.recommend(history=own) for own in (liked, liked + disliked))
    assert count_in("Garden", after) <= count_in("Garden", before) / 2
    (item,) = recommender.recommend(history=[*liked, *disliked, "p164"], candidates=["p165"])[
        "recommendations"
    ]
    assert item["evidence"]["contributions"]["dislike_streak"] == 0


def test_an_inferred_intent_is_named_after_the_users_own_items(tmp_path):
    items = sample_items().select("item_id", "title").gather_every(3)
    with Recommender.build(items=items, index=tmp_path / "index") as shop:
        for item, title in items.gather_every(9).rows():
            (name,) = state_of(shop, history=[item])["intents"]
            assert name in title.lower()
        resumed = shop.graph_builder(
            {
                "item_semantics": lambda _: {
                    "keyphrases": {"p1": shop.index.snapshot().catalogue.words(0).keyphrases}
                }
            }
        )
        assert resumed.compile().invoke({"history": ["p1"]}) == shop.recommend(history=["p1"])


def test_the_word_scores_are_rank_bm25s():
    documents = [["red", "mug"], ["red", "hat", "wool"], ["tea"], ["mug", "tea", "set", "red"]]
    bags = bags_of(documents, 8)
    index, weights = WordIndex.of(bags, np.arange(4)), length_weights(bags, 2.5)
    found, counts = bm25([index.rows_with(hashed([word])) for word in ("red", "tea", "x")], weights)
    assert found == pytest.approx(BM25Plus(documents, delta=0).get_scores(["red", "tea", "x"]))
    assert counts.tolist() == [1, 1, 1, 2]


def test_the_quick_encoder_agrees_with_the_real_one_and_mends_its_copy(
    recommender, tmp_path, monkeypatch
):
    encoder, text = recommender.index.snapshot().encoder, "a quiet film about growing up"
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(query_encoder, "_encoders", {})
    vector = encode_query(encoder, text)
    assert vector @ encoder.encode([text])[0] > 0.98
    (copy,) = (tmp_path / "r3rec").iterdir()
    copy.write_bytes(b"damaged")
    monkeypatch.setattr(query_encoder, "_encoders", {})
    assert (encode_query(encoder, text) == vector).all()
    code = "import sys, r3rec; r3rec.Recommender.open(sys.argv[1]).recommend(query='a wet day')"
    command = [
        sys.executable,
        "-c",
        f"{code}; assert 'torch' not in sys.modules",
        recommender.index.folder,
    ]
    subprocess.run(command, check=True)
