"""A shop that adds each day's order lines, and has no catalogue of them."""

import pytest
from shop import files_holding, history, ids, stored_item

from r3rec import InputError, ReadOptions
from r3rec.stores import erasure, posts


def lines(sku, title, *prices, day=1):
    row = {"sku": sku, "product_name": title}
    return [
        {"order_id": f"{day}-{n}", "user_id": f"buyer-{n}", **row, "unit_price": price}
        for n, price in enumerate(prices)
    ]


def attribute(live, item_id, name):
    return stored_item(live, item_id)["attributes"].get(name)


def test_a_price_moves_only_when_several_orders_paid_it(live):
    live.add(lines("A1", "Teacup", 2.95))
    live.add(lines("A1", "Teacup", 5.79, 5.79, day=2))
    assert attribute(live, "A1", "price") == 2.95
    live.add(lines("A1", "Teacup", 3.25, 2.5, 3.25, 3.25, day=3))
    assert attribute(live, "A1", "price") == 3.25
    live.add(lines("p1", "Espresso Machine", 9, 9, 9))
    assert attribute(live, "p1", "price") == 449


def test_a_twin_that_comes_later_is_a_variant(live):
    for day, sku in enumerate(["47559B", "47559b", "47559B-XL"]):
        live.add(lines(sku, "Tea Time Oven Glove", 1, day=day))
    live.add(lines("47559B-S", "Another Thing", 1))
    (product,) = {attribute(live, id, "product") for id in ("47559B", "47559b", "47559B-XL")}
    assert product and not attribute(live, "47559B-S", "product")
    found = live.recommend(history=["47559B"], k=1000)["recommendations"]
    assert "Tea Time Oven Glove" not in {item["title"] for item in found}


def test_a_size_that_comes_later_is_a_variant(live):
    for sku, size in (("9001", "S"), ("9002", "M")):
        live.add(items={"sku": sku, "title": "Linen Tee", "size": size})
    assert attribute(live, "9001", "product") == attribute(live, "9002", "product") is not None


def test_a_fee_is_named_once_even_if_its_title_comes_late(live):
    posts.store(live.index, [[{"user_id": "a", "item_id": "POST"}]])
    first, second = (live.add(lines("POST", "POSTAGE", 18, day=n)).notes for n in (1, 2))
    assert live.info()["removed_items"] == 1
    assert "restore" in " ".join(first) and "restore" not in " ".join(second)
    live.restore("POST")
    live.add(lines("POST", "POSTAGE", 18, day=3))
    assert live.info()["removed_items"] == 0


def test_a_posted_field_is_read_whatever_the_files_called_it(live):
    row = {"item_id": "p1", "title": "Espresso Machine", "price": 1, "retail": 400}
    live.add(items=row, reading=ReadOptions(columns={"price": "retail"}))
    with live.index.reading() as database:
        layouts = database.layouts()
    added = posts.store_items(live.index, [{"item_id": id, "price": 7} for id in ("p1", "ghost")])
    assert (added.items, attribute(live, "p1", "price")) == (1, 7) and "skipped" in added.notes[0]
    with live.index.reading() as database:
        assert database.layouts() == layouts
    with pytest.raises(InputError, match=r"0\.item_id: there is no such item"):
        posts.store_items(live.index, [{"item_id": "ghost", "stock": 3}])


def test_an_erasure_takes_the_clicks_before_a_sign_in(live):
    visits = [(None, "own"), ("anna", "own"), (None, "1"), ("anna", "1"), ("ben", "1")]
    rows = [{"user_id": user, "session_id": id, "item_id": "p1"} for user, id in visits]
    rows += [rows[1] | {"session_id": "7"}, {"order_id": "7", "item_id": "p1"}]
    posts.store(live.index, [rows])
    assert erasure.withdraw(live.index, ["anna"]) == 4 and history(live, "session:7")
    assert not history(live, "session:own") and history(live, "session:1")


def test_forget_leaves_no_byte_of_the_session_before_a_sign_in(live):
    session = {"session_id": "cookie-5f2c9", "item_id": "p1"}
    posts.store(live.index, [[session, session | {"user_id": "anna"}]])
    assert live.forget("anna") == 2 and not files_holding(live.index.folder, b"cookie-5f2c9")


def test_a_product_that_a_file_names_is_not_shared_with_a_twin(live):
    live.add(lines("47559B", "Oven Glove", 1))
    posts.store_items(live.index, [{"item_id": "47559b", "title": "Oven Glove", "product": "own"}])
    assert [attribute(live, id, "product") for id in ("47559B", "47559b")] == [None, "own"]


def test_an_id_that_only_events_name_waits_for_its_title(live):
    def found(**request):
        return "typo" in ids(live.recommend(k=1000, **request))

    posts.store(live.index, [[{"user_id": f"v{n}", "item_id": "typo"} for n in range(30)]])
    for settle in (live.index.settled, live.refit):
        settle()
        assert not found() and not found(history=["p1"]) and found(candidates=["typo"])
    posts.store_items(live.index, [{"item_id": "typo", "title": "Stovetop Moka Pot"}])
    assert found()
