"""What is added to an index is read as its first files were, however small it is."""

import json

import pytest
from readings import events_of, items_of, signs, values

from r3rec.data.errors import InputError
from r3rec.data.times import parse_time


def users(reading):
    return reading.dataset.events["user_id"].to_list()


def test_the_catalogue_keeps_its_id_column(read):
    built = read("add-items-other-id/events.csv", "add-items-other-id/items.csv")
    assert items_of(read(items="add-items-other-id/items.csv", onto=built)) == items_of(built)
    new = read(items="ID,Type,SKU,Name,Categories\n106,simple,saw-01,Saw,Garden\n", onto=built)
    assert values(new, "title") == {"106": "Saw"}


def test_an_index_without_layouts_shows_the_id_column_by_its_items(read):
    built = read("add-items-other-id/events.csv", "add-items-other-id/items.csv")
    built.layouts.clear()
    assert items_of(read(items="add-items-other-id/items.csv", onto=built)) == items_of(built)


@pytest.mark.parametrize(("first", "second"), [("month", "day"), ("day", "month")])
def test_customer_zero_is_a_guest_in_every_file(read, first, second):
    built = read(f"guest-zero/{first}.csv")
    added = read(f"guest-zero/{second}.csv", onto=built)
    assert users(built)[:3] == users(added)[:3] == ["session:1", "session:2", "7"]


def test_user_zero_is_a_user_in_every_file(read):
    built = read("order_id,user_id,sku\n1,0,A\n2,1,A\n3,1,B\n")
    added = read("order_id,user_id,sku\n4,0,A\n5,0,A\n6,0,B\n", onto=built)
    assert (users(built)[0], users(added)) == ("0", ["0"] * 3)


def test_the_order_of_day_and_month_is_kept_for_its_layout(read):
    built = read("user,item,date\nu,a,03/25/2024\n")
    added = read("user,item,date\nu,a,04/01/2024\n", onto=built)
    assert events_of(added)[0][2] == parse_time("2024-04-01")
    assert added.layouts == built.layouts
    with pytest.raises(InputError, match="--day-first"):
        read("customer,sku,date\nu,a,04/01/2024\n", onto=built)


def test_named_columns_are_kept(read):
    columns = {"user_id": "Wer", "item_id": "Was", "rating": ""}
    built = read("Wer;Was;score\nu;a;1\nu;b;5\n", columns=columns)
    added = read("Export\nWer;Was;score\nv;a;1\n", onto=built)
    assert events_of(added) == [("v", "a", None, 1)]
    assert events_of(read({"user_id": "v", "item_id": "a"}, onto=built)) == events_of(added)


def test_a_column_that_proved_itself_needs_no_new_proof(read):
    rows = "".join(f"{user},{item},Thing {item}\n" for user in "abc" for item in range(6))
    built = read("user,item,description\n" + rows)
    day = "user,item,description\nd,9,New thing\n"
    assert values(read(day, onto=built), "title") == {"9": "New thing"}
    assert values(read(day), "title") == {"9": ""}


def test_a_column_that_is_new_is_read(read):
    built = read("user,item\nu,a\n")
    assert signs(read("user,item,event\nu,a,dislike\n", onto=built)) == [-1]


def test_columns_without_a_header_keep_their_roles(read):
    built = read("B00000000X,A1B2C3D4E5F6G7,5.0\n")
    assert events_of(read("123,77,1.0\n", onto=built)) == [("77", "123", None, -1)]


def test_categories_keep_their_separator(read):
    built = read(items='id,title,genres\n1,A,"Action, Drama"\n2,B,Drama\n')
    added = read(items='id,title,genres\n3,C,"War, Music"\n', onto=built)
    assert values(added, "categories") == {"3": ["War", "Music"]}


def test_layouts_hold_only_the_names_of_columns_in_use(read):
    reading = read([{"user": "anna", "item": "mug", "anna@example.com": 1}])
    assert "anna" not in json.dumps(reading.layouts)
    assert "mug" not in json.dumps(reading.layouts)
