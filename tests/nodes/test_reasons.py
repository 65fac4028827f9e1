import re
from pathlib import Path

import polars as pl
import pytest
from shop import ids

from r3rec import Recommender
from r3rec.data.sample import sample_events, sample_items
from r3rec.graph.batch import cases
from r3rec.nodes.local.clause import Kind

ITEMS = {row["item_id"]: row for row in sample_items().iter_rows(named=True)}
CHOSEN = sample_events().filter(pl.col("rating") >= 3)
AUDIENCES = {item: set(users) for item, users in CHOSEN.group_by("item_id").agg("user_id").rows()}
USERS = [f"u{n}" for n in range(1, 80)]
LONG_TITLE = "Waterproof Quilted Winter Coat for Small Dogs and Puppies, Navy Blue and Red, 30 cm"
FILLERS = [
    own.split()
    for own in (
        "Camping Tent Stove Lantern",
        "Baking Tray Whisk Flour",
        "Guitar Strings Strap Tuner",
        "Bicycle Pump Bell Helmet",
        "Fishing Rod Reel Net",
        "Painting Easel Canvas Brush",
        "Tennis Racket Balls Socks",
        "Sewing Thread Needles Scissors",
    )
]


def only(recommender, item, **request):
    (found,) = recommender.recommend(candidates=[item], **request)["recommendations"]
    return found


@pytest.mark.parametrize(
    "asked", [{}, {"allow_repeats": True}, {"shelf": "similar"}, {"shelf": "together"}]
)
def test_every_reason_is_borne_out_by_the_files(recommender, asked):
    kinds = set()
    for user, result in zip(
        USERS, recommender.recommend_many({"user_id": u, **asked} for u in USERS), strict=True
    ):
        for item in result["recommendations"]:
            id, sentence = item["item_id"], item["rationale"]
            assert item["because"] and re.fullmatch(r"[A-Z\d].*\.", sentence)
            assert ", but " not in sentence and "Little is known" not in sentence
            for reason in item["because"]:
                kinds.add(kind := reason["kind"])
                if other := reason.get("item_id"):
                    assert other != id and user in AUDIENCES[other]
                    assert ITEMS[other]["title"] in sentence
                if kind in ("bought_together", "next_after"):
                    assert len(AUDIENCES[id] & AUDIENCES[other]) >= reason.get("people", 2) >= 2
                if kind == "usual_category":
                    filed = [own for own in ITEMS if reason["category"] in ITEMS[own]["categories"]]
                    assert sum(user in AUDIENCES.get(own, ()) for own in filed) >= reason["choices"]
                if kind == "popular":
                    assert reason["people"] == len(AUDIENCES[id])
                if kind == "bought_before" and not ITEMS[id]["item_group_id"]:
                    assert reason["times"] == len(CHOSEN.filter(user_id=user, item_id=id))
                for own in (id, other or id) if "category" in reason else ():
                    assert reason["category"] in ITEMS[own]["categories"].split("|")
    assert "bought_together" in kinds


def test_the_item_that_is_named_is_the_one_that_mattered(recommender):
    history = ["p1", "p52", "p210"]
    for item, cause in ("p2", "p1"), ("p53", "p52"), ("p211", "p210"):
        because = only(recommender, item, history=history)["because"]
        assert {own["item_id"] for own in because if "item_id" in own} == {cause}


@pytest.mark.parametrize(
    ("asked", "doubt"),
    [
        ({"history": [{"item_id": "p2", "rating": 1}]}, {"kind": "disliked"}),
        ({"history": ["p1"], "avoid": ["Grinders"]}, {"kind": "avoided", "text": "Grinders"}),
        ({"history": ["p1"], "query": "dog bed"}, {"kind": "off_query", "text": "dog bed"}),
        (
            {"history": ["p1"], "boost": [{"where": {"brand": "Brenna"}, "by": 0.1}]},
            {"kind": "buried"},
        ),
        ({"history": ["p1"], "shelf": "again"}, {"kind": "not_chosen_before"}),
        (
            {"history": [{"item_id": f"p{n}", "rating": 1} for n in (5, 6, 7, 8)]},
            {"kind": "disliked_category", "category": "Coffee"},
        ),
    ],
)
def test_why_not_says_what_held_an_item_back(recommender, asked, doubt):
    assert only(recommender, "p2", **asked)["because"][-1] == {**doubt, "against": True}


def test_every_no_among_the_candidates_has_a_doubt(recommender):
    slate = list(ITEMS)[::8]
    for result in recommender.recommend_many(
        {"user_id": u, "candidates": slate, "k": 50} for u in USERS[:20]
    ):
        refused = [item for item in result["recommendations"] if item["verdict"] == "No"]
        assert refused and all(item["because"][-1].get("against") for item in refused)


def test_why_not_names_a_filter(recommender):
    result = recommender.recommend(
        user_id="u1", candidates=["p1", "p3"], where={"price": {"$lt": 50}}
    )
    assert (ids(result), result["warnings"]) == (
        ["p3"],
        ["Left out by the request's filters: 'p1'."],
    )


def test_a_new_visitors_shelf_says_how_many_chose_each_item(recommender):
    for item in recommender.recommend()["recommendations"]:
        (reason,) = item["because"]
        assert reason["people"] == len(AUDIENCES[item["item_id"]])


def test_results_share_no_reason(recommender):
    first, second = recommender.recommend_many([{"history": ["p1"]}] * 2)
    first["recommendations"][0]["because"][0].clear()
    assert second["recommendations"][0]["because"][0]


def test_a_year_is_no_likeness_and_a_tag_no_category(tmp_path):
    genres = ["Drama", "Comedy", "Horror", "Western", "Musical", "Crime"]
    titles = ["Night Train", "Blue Lagoon", "Paper Moon", "Iron Will", "Big Fish", "Last Waltz"]
    films = [
        {
            "item_id": f"{n}-{year}",
            "title": f"{title} ({year})",
            "categories": genre + "|IMAX" * (year == 1993),
        }
        for n, (title, genre) in enumerate(zip(titles, genres, strict=True))
        for year in (1993, 1970, 2004)
    ]
    with Recommender.build(items=films, index=tmp_path / "index") as shop:
        slate = [f"{n}-1993" for n in range(1, 6)]
        for item in shop.recommend(history=["0-1993"], candidates=slate)["recommendations"]:
            assert "IMAX" not in item["rationale"] and "Night Train" not in item["rationale"]
        text = shop.index.snapshot().catalogue.table.columns["text"]
        assert (text[1] == text[2]).all()


def test_a_pair_that_nobody_chose_is_explained_by_a_lookalike_that_many_did(recommender):
    catalogue, found = recommender.index.snapshot().catalogue, 0
    texts, everyone = catalogue.table.columns["text"], CHOSEN["user_id"].n_unique()
    results = recommender.recommend_many({"history": [item], "k": 30} for item in ITEMS)
    for item in (own for result in results for own in result["recommendations"]):
        if (reason := item["because"][0])["kind"] == "bought_with_similar":
            found, fans = found + 1, AUDIENCES[item["item_id"]]
            cosines = texts @ texts[catalogue.row(reason["item_id"])]
            alike = [
                catalogue.ids[row] for row in (cosines > catalogue.lookups.text.high).nonzero()[0]
            ]
            assert any(
                len(fans & own) >= reason["people"] > 2 * len(fans) * len(own) / everyone
                for own in (
                    AUDIENCES.get(other, set()) for other in alike if other != item["item_id"]
                )
            )
    assert found


def test_a_skillet_is_not_given_as_the_reason_for_a_shampoo(recommender):
    result = recommender.recommend(history=["p7", "p11", "p10"], k=30)
    shampoo = next(item for item in result["recommendations"] if "Shampoo" in item["title"])
    assert "Skillet" not in shampoo["rationale"]


@pytest.fixture(scope="module")
def chemist(tmp_path_factory):
    """Each group of people buys its own few items. Nobody has bought the last, a second listing."""
    groups = [
        ["Hemorrhoid Relief Cream", "Hemorrhoid Relief Wipes", "Garden Hose"],
        ["Lavender Bath Salts", "Crossword Puzzle Book", "Fountain Pen"],
        ["Dog Biscuits", "Dog Lead", LONG_TITLE],
        *([f"{sort} {thing}" for thing in things] for sort, *things in FILLERS),
    ]
    titles = [title for own in groups for title in own]
    titles.append("Fountain Pen")
    items = [{"item_id": str(n), "title": title} for n, title in enumerate(titles)]
    events = [
        {"user_id": f"{group}-{n}", "item_id": str(3 * group + (n + turn) % 3)}
        for group in range(len(groups))
        for n in range(12)
        for turn in range(3)
    ]
    events += [{"user_id": "sufferer", "item_id": "0"}]
    with Recommender.build(events, items, index=tmp_path_factory.mktemp("chemist") / "i") as shop:
        yield shop


@pytest.mark.parametrize("shelf", ["for_you", "together"])
def test_a_private_purchase_is_not_named_under_something_unrelated(chemist, shelf):
    hose = only(chemist, "2", user_id="sufferer", shelf=shelf)
    assert "Hemorrhoid" not in str(hose)
    assert "Relief Cream" in only(chemist, "1", user_id="sufferer")["rationale"]


def test_an_llms_case_says_which_titles_are_private(chemist):
    requests = [{"history": ["3"]}, {"history": ["2", "0", "4"]}, {}]
    private = [own.get("private") for own in cases(requests, chemist.context())]
    assert private == [None, ["Hemorrhoid Relief Cream"], None]


def test_the_page_of_a_private_item_names_it(chemist):
    assert "Relief Cream" in only(chemist, "2", history=["0"], shelf="together")["rationale"]


def test_a_second_listing_is_not_called_similar_to_itself(chemist):
    pen = str(len(chemist.index.snapshot().catalogue) - 1)
    assert "another version of “Fountain Pen”" in only(chemist, pen, history=["5"])["rationale"]


def test_a_long_title_is_cut_where_a_phrase_ends(chemist):
    sentence = only(chemist, "7", history=["8"])["rationale"]
    assert "“Waterproof Quilted Winter Coat for Small Dogs and Puppies…”" in sentence


def test_the_docs_list_every_kind():
    page = (Path(__file__).parents[2] / "docs" / "shelves.md").read_text()
    assert [kind.name for kind in Kind if f"`{kind.name.lower()}`" not in page] == []
