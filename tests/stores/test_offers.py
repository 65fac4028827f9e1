"""Attributes, stock and variants, from the files to the results."""

import json

import polars as pl
import pytest
from shop import CASES, files_holding, history, ids, state_of, stored_item, tiny_items

from r3rec import ReadOptions, Recommender
from r3rec.data.language import MULTILINGUAL_ENCODER
from r3rec.graph.batch import cases
from r3rec.prompts.loader import load_prompt
from r3rec.prompts.variables import judge_variables

ITEMS = tiny_items()["item_id"].to_list()


def built(tmp_path, case, events=None, items=None, **options):
    files = (name and CASES / case / name for name in (events, items))
    return Recommender.build(*files, index=tmp_path / "index", **options)


def offered(recommender, **request):
    return {
        own["item_id"]: own for own in recommender.recommend(k=1000, **request)["recommendations"]
    }


def test_a_stock_feed_touches_no_encoder_and_no_sketch(live, monkeypatch):
    monkeypatch.setattr("r3rec.stores.items.encoder._load", None)
    before, feed = (
        live.index.snapshot(),
        {"sku": ITEMS[:3], "price": [9.5, 3, 4], "stock": [2, 0, 1]},
    )
    assert [live.add(items=pl.DataFrame(feed)).items for _ in range(2)] == [3, 0]
    assert live.index.snapshot().memory is before.memory
    for recommender in (live, Recommender.open(live.index.folder)):
        assert set(offered(recommender)) == set(ITEMS) - {ITEMS[1]}
        assert offered(recommender)[ITEMS[0]]["attributes"] == {
            "price": 9.5,
            "stock": 2,
            "in_stock": True,
            "brand": "Brenna",
        }
    result = live.recommend(history=ITEMS[1:2], candidates=ITEMS[:2])
    assert (ids(result), result["warnings"][0]) == (
        ITEMS[:1],
        f"Left out, as they are not on offer: {ITEMS[1]!r}.",
    )
    live.add(items={"sku": ITEMS[1], "stock": 5})
    assert offered(live)[ITEMS[1]]["attributes"]["price"] == 3


def test_attributes_keep_their_types_through_a_refit(live):
    row = {"sku": ITEMS[0], "colour": "red", "weight": 1.5, "brand": "Acme"}
    live.add(items=row, reading=ReadOptions(attributes=("colour", "weight")))
    live.refit()
    assert offered(live)[ITEMS[0]]["attributes"] == {
        "price": 449,
        "stock": 30,
        "in_stock": True,
        "colour": "red",
        "weight": 1.5,
        "brand": "Acme",
    }


def test_a_product_appears_once_as_a_variant_in_stock_and_one_variant_is_having_it(tmp_path):
    shop = built(tmp_path, "same-title-variants", "orders.csv", "items.csv")

    def products(**request):
        found = ids(shop.recommend(**request))
        assert found == ids(shop.graph.invoke(request))
        return sorted(item.partition("-")[0] for item in found)

    assert products(user_id="c1@example.com") == ["MOSS", "PINE", "REED", "SAGE"]
    assert len(products(user_id="c1@example.com", allow_repeats=True, k=5)) == 5
    shop.add(
        items=[
            {"sku": f"MOSS-{size}", "stock": (size == "XS" and 4) or 0}
            for size in ("XS", "S", "M", "L", "XL")
        ]
    )
    assert "MOSS-XS" in offered(shop)
    assert len(ids(shop.recommend(candidates=["FERN-S", "FERN-M"]))) == 2


def test_shopifys_files_offer_what_is_on_sale(tmp_path):
    found = offered(built(tmp_path, "shopify", "orders.csv", "products.csv"))
    assert sorted(
        (own["title"], own["attributes"]["price"], own["attributes"]["stock"])
        for own in found.values()
    ) == [
        ("Mug", 9.5, 12),
        ("Scarf", 24, 3),
        ("Tee", 19, 4),
    ]


def test_add_reads_a_file_as_the_build_did(tmp_path):
    shop = built(tmp_path, "add-items-other-id", "events.csv", "items.csv")
    assert (
        Recommender.open(shop.index.folder)
        .add(items=CASES / "add-items-other-id" / "items.csv")
        .items
        == 0
    )
    shop = built(tmp_path, "guest-zero", "month.csv", replace=True)
    assert shop.add(CASES / "guest-zero" / "day.csv").events == 0
    assert history(shop, "0") == []


def test_fees_are_not_offered_until_they_are_restored(tmp_path):
    lines = [("A", "Blue Mug"), ("B", "Green Tea"), ("POST", "POSTAGE")]
    rows = [
        {"order_id": n, "user_id": n, "sku": sku, "product_name": name}
        for n in range(6)
        for sku, name in lines
    ]
    shop = Recommender.build(rows, index=tmp_path / "index")
    assert "POST" not in json.dumps(shop.recommend(history=["A"]))
    shop.restore("POST")
    assert "POST" in offered(Recommender.build(rows, index=tmp_path / "index", replace=True))


def test_no_personal_value_reaches_the_index_a_reason_or_a_prompt(tmp_path):
    shop = built(tmp_path, "personal-columns", "woo.csv", "woo.csv")
    for name in ("business.csv", "daily.csv", "reviews.csv"):
        shop.add(CASES / "personal-columns" / name)
    shop.add(items=CASES / "personal-columns" / "catalogue.csv")
    request = {"user_id": "anna@example.com", "k": 100}
    prompt = load_prompt("judge/v2").render(judge_variables(cases([request], shop.context())[0]))
    shown = json.dumps([state_of(shop, **request), prompt])
    assert "Blue Mug" in shown
    for trace in ("uillfeather", "arkspur", "555-01", "owes us", "histlewood"):
        assert trace not in shown
        assert files_holding(shop.index.folder, trace.encode()) == []


def test_an_id_is_no_text(tmp_path):
    rows = [{"user_id": n % 7, "item_id": f"i{n % 11}"} for n in range(30)]
    shop = Recommender.build(rows, index=tmp_path / "index")
    for item in offered(shop, history=["i4"]).values():
        assert (item["evidence"]["signals"]["text_best"], item["evidence"]["keyphrases"]) == (0, [])
        assert "similar" not in item["rationale"] and item["title"] == item["item_id"]
    assert stored_item(shop, "i4")["title"] == ""


@pytest.mark.slow
@pytest.mark.parametrize("language", ["zh", "hi", "de"])
def test_a_catalogue_in_another_language_gets_the_encoder_that_reads_it(tmp_path, caplog, language):
    caplog.set_level("INFO", "r3rec")
    shop = built(tmp_path, "non-english", items=f"{language}.csv")
    assert shop.info()["settings"]["encoder"] == MULTILINGUAL_ENCODER
    assert MULTILINGUAL_ENCODER in caplog.text
    assert ids(shop.recommend(history=["i0"], k=1))[0] in ("i1", "i2", "i3")
    assert "similar to" not in offered(shop, history=["i0"])["i4"]["rationale"]
