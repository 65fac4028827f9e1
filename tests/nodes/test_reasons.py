import re
from pathlib import Path

import polars as pl
import pytest
from shop import ids

from r3rec import Recommender
from r3rec.data.sample import sample_events, sample_items
from r3rec.nodes.local.clauses import Kind

ITEMS = {row["item_id"]: row for row in sample_items().iter_rows(named=True)}
CHOSEN = sample_events().filter(pl.col("rating") >= 3)
AUDIENCES = {item: set(users) for item, users in CHOSEN.group_by("item_id").agg("user_id").rows()}
USERS = [f"u{n}" for n in range(1, 80)]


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


def test_the_docs_list_every_kind():
    page = (Path(__file__).parents[2] / "docs" / "shelves.md").read_text()
    assert [kind.name for kind in Kind if f"`{kind.name.lower()}`" not in page] == []
