"""Who is who, and what goes with a user who is forgotten."""

import pytest
from shop import CASES, during, files_holding, history, ids, stored_item

from r3rec import InputError, Recommender

FORGET = CASES / "forget" / "orders.csv"


def test_a_user_is_never_taken_for_a_session(tmp_path):
    shop = Recommender.build(CASES / "session-alias" / "orders.csv", index=tmp_path / "index")
    assert "no user '3'" in shop.recommend(user_id=3)["warnings"][0]
    shop.add({"user_id": 3, "item_id": "A"})
    assert history(shop, "3") == [("A", 1)]
    assert sorted(history(shop, "session:3")) == [("C", 1), ("D", 1)]
    assert shop.forget(2) == 1
    with pytest.raises(InputError, match="no user '2'"):
        shop.forget(2)
    assert history(shop, "session:2") == [("C", 1)]


@pytest.mark.parametrize("is_added", [False, True])
def test_forget_takes_each_spelling_of_an_address_and_what_only_she_named(live, tmp_path, is_added):
    shop = live if is_added else Recommender.build(FORGET, index=tmp_path / "index")
    shop.add(FORGET)
    other, folder = Recommender.open(shop.index.folder), shop.index.folder
    assert len(history(shop, "ANNA@example.com")) == 3
    assert shop.forget("anna@example.com") == 3
    assert "Quillfeather" not in str(other.recommend(k=1000))
    for step in (
        lambda: None,
        lambda: shop.add(FORGET),
        lambda: Recommender.build(FORGET, index=folder, replace=True),
    ):
        step()
        for trace in (b"nna@example", b"uillfeather", b"ngraving"):
            assert files_holding(folder, trace) == []
        assert {"A", "C"} <= set(ids(shop.recommend(k=1000)))


def test_a_title_that_only_one_user_gave_goes_with_them_although_the_item_stays(live):
    live.add({"user_id": "anna", "item_id": "ENG", "product_name": "For Anna Quillfeather"})
    live.add({"user_id": "ben", "item_id": "ENG"})
    live.forget("anna")
    assert files_holding(live.index.folder, b"uillfeather") == []
    assert history(live, "ben") == [("ENG", 1)]


def test_an_item_that_someone_else_orders_during_a_forget_stays(live):
    line = {"item_id": "K", "product_name": "Sea Kayak"}
    live.add({"user_id": "anna", **line})

    def meanwhile():
        live.add({"user_id": "ben", **line})
        live.add({"user_id": "anna", "product_name": "For Anna Quillfeather"})

    assert live.forget("anna", progress=during("counts_and_sketches", meanwhile)) == 2
    assert stored_item(live, "K")["title"] == "Sea Kayak"
    assert history(Recommender.open(live.index.folder), "ben") == [("K", 1)]
    assert files_holding(live.index.folder, b"uillfeather") == []


def test_forgetting_the_only_user_of_an_index_without_a_catalogue_says_what_to_do(tmp_path):
    shop = Recommender.build([{"user_id": "a", "item_id": "b"}], index=tmp_path / "index")
    with pytest.raises(InputError, match="delete"):
        shop.forget("a")
