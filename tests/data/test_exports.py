"""Invented rows in the layouts of published datasets and shops' exports."""

import json

import pytest
from readings import events_of, items_of, signs

from r3rec.data.reading import read_dataset


def lines(*records):
    return "\n".join(map(json.dumps, records))


T = 1_700_000_000
REVIEW = {"title": "Loved it", "text": "Private words", "helpful_vote": 0, "rating": 2.0}
SHOPIFY_ORDERS = """\
Name,Email,Financial Status,Created at,Lineitem quantity,Lineitem name,Lineitem sku,Billing Name,Id
#1001,ann@example.com,refunded,2023-11-14 17:13:20 -0500,1,Mug,M1,Ann Lee,55
#1001,ann@example.com,,2023-11-14 17:13:20 -0500,1,Tea,,,
#1002,,paid,2023-11-14 17:13:20 -0500,2,Mug,M1,Bo Ray,56
"""

# Events, items, and the expected events and items.
EXPORTS = {
    "MovieLens 100K": (
        f"9\t2\t4\t{T}\n",
        "2|Moon, The (1990)|01-Jan-1990||http://example.com/?Moon|0|1|0|0|0|1" + "|0" * 13,
        [("9", "2", T, 1)],
        [("2", "Moon, The (1990)", ["Action", "Comedy"], "")],
    ),
    "MovieLens 1M": (
        f"1::2::5::{T}\n1::3::2::{T}\n",
        '2::Été: "Two" (1990)::Drama|War\n3::Moon, The (1991)::Drama\n'.encode("latin-1"),
        [("1", "2", T, 1), ("1", "3", T, -1)],
        [
            ("2", 'Été: "Two" (1990)', ["Drama", "War"], ""),
            ("3", "Moon, The (1991)", ["Drama"], ""),
        ],
    ),
    "Amazon 2018, ratings only": (
        f"0000000019,A1B2C3D4E5F6G7,5.0,{T}\nB00000000X,A1B2C3D4E5F6G7,1.0,{T}\n",
        None,
        [("A1B2C3D4E5F6G7", "0000000019", T, 1), ("A1B2C3D4E5F6G7", "B00000000X", T, -1)],
        [("0000000019", "", [], ""), ("B00000000X", "", [], "")],
    ),
    "Amazon 2023": (
        lines(
            REVIEW | {"asin": "B1", "parent_asin": "P1", "user_id": "U", "timestamp": T * 1000},
            REVIEW | {"asin": "B2", "parent_asin": "P2", "user_id": "U", "timestamp": T * 1000},
        ),
        lines(
            {"main_category": "Home", "title": "Mug", "average_rating": 4.5, "price": None}
            | {"features": ["Holds tea"], "description": [], "store": "Potters", "categories": []}
            | {"images": [{"large": "https://example.com/a.jpg"}], "details": {"Size": "Big"}}
            | {"parent_asin": "P1", "bought_together": ["BXXXXXXXXX"]}
        ),
        [("U", "P1", T, -1), ("U", "P2", T, -1)],
        [("P1", "Mug", ["Home"], "Holds tea. Potters"), ("P2", "", [], "")],
    ),
    "RecBole": (
        f"user_id:token\titem_id:token\trating:float\ttimestamp:float\n1\t2\t4\t{T}\n",
        "item_id:token\tmovie_title:token_seq\trelease_year:token\tclass:token_seq\n"
        '2\t"Moon" Rising\t1990\tChildren\'s Comedy\n',
        [("1", "2", T, 1)],
        [("2", '"Moon" Rising', ["Children's", "Comedy"], "")],
    ),
    "RetailRocket": (
        f"timestamp,visitorid,event,itemid,transactionid\n{T}000,5,addtocart,8,\n",
        None,
        [("5", "8", T, 1)],
        [("8", "", [], "")],
    ),
    "Taobao": (f"1,22,333,pv,{T}\n", None, [("1", "22", T, 1)], [("22", "", [], "")]),
    "Yoochoose": (
        "1,2023-11-14T22:13:20.000Z,214000001,0\n",
        None,
        [("1", "214000001", T, 1)],
        [("214000001", "", [], "")],
    ),
    "Online Retail II": (
        "Invoice,StockCode,Description,Quantity,InvoiceDate,Price,Customer ID,Country\n"
        "7,1A,damaged,-2,11/14/2023 22:13:20,0,,France\n"
        "8,1A,RED MUG ,6,11/14/2023 22:13:20,2.5,7.0,France\n",
        None,
        [("session:7", "1A", T, -1), ("7", "1A", T, 1)],
        [("1A", "RED MUG", [], "")],
    ),
    "Shopify": (
        SHOPIFY_ORDERS,
        "Handle,Title,Body (HTML),Vendor,Type,Published,Option1 Value,Variant SKU,Variant Price\n"
        "mug,Big Mug,<p>For tea.</p>,Potters,Cups,TRUE,Red,M0,9.00\nmug,,,,,,Blue,M1,9.00\n",
        [
            ("ann@example.com", "M1", T, -1),
            ("ann@example.com", "Tea", T, -1),
            ("session:#1002", "M1", T, 1),
        ],
        [(id, "Big Mug", ["Cups"], "For tea. Potters") for id in ("M0", "M1")]
        + [("Tea", "Tea", [], "")],
    ),
    "WooCommerce": (
        "Order Number,Order Status,Customer User ID,Note,SKU,Item Name,Quantity (- Refund)\n"
        + "".join(f"{order},Completed,0,Ring twice,M1,Mug,1\n" for order in (1, 2, 3))
        + "4,Cancelled,9,,M1,Mug,1\n",
        None,
        [(f"session:{order}", "M1", None, 1) for order in (1, 2, 3)] + [("9", "M1", None, -1)],
        [("M1", "Mug", [], "")],
    ),
    "Book-Crossing": (
        '"User-ID";"ISBN";"Book-Rating"\n"1";"000000001X";"9"\n"2";"000000001X";"4"\n',
        '"ISBN";"Book-Title";"Book-Author";"Year-Of-Publication";"Image-URL-S"\n'
        '"000000001X";"Salt &amp; \\"Sea\\"";"Ann Lee";"1999";"http://example.com/a.jpg"\n',
        [("1", "000000001X", None, 1), ("2", "000000001X", None, -1)],
        [("000000001X", 'Salt & "Sea"', [], "Ann Lee")],
    ),
    "Goodbooks, whose ratings point at id": (
        "book_id,user_id,rating\n1,5,5\n",
        "id,book_id,isbn,authors,title,language_code,ratings_1\n1,900,123,Ann Lee,Salt,eng,7\n",
        [("5", "1", None, 1)],
        [("1", "Salt", [], "Ann Lee")],
    ),
    "Last.fm": (
        "userID\tartistID\tweight\n2\t51\t13000\n",
        "id\tname\turl\tpictureURL\n51\tThe Mugs\thttp://example.com/a\thttp://example.com/b\n",
        [("2", "51", None, 1)],
        [("51", "The Mugs", [], "")],
    ),
    "a till without ids": (
        "Member_number,Date,itemDescription\n4,14-11-2023 22:13:20,whole milk\n",
        None,
        [("4", "whole milk", T, 1)],
        [("whole milk", "whole milk", [], "")],
    ),
    "tracking calls": (
        lines({"user": {"id": 3}, "event": "Product Removed", "properties": {"product_id": "a"}}),
        None,
        [("3", "a", None, -1)],
        [("a", "", [], "")],
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_exports_need_no_options(read, name):
    events, items, expected_events, expected_items = EXPORTS[name]
    reading = read(events, items)
    assert events_of(reading) == expected_events
    assert items_of(reading) == expected_items


def test_movielens(real_data):
    folder = real_data / "ml-latest-small"
    dataset = read_dataset(folder / "ratings.csv", folder / "movies.csv").dataset
    assert (dataset.events["key"].n_unique(), dataset.items.height) == (100_836, 9_742)
    assert "(no genres listed)" not in dataset.items["categories"].explode()
    titles = read_dataset(None, real_data / "ml-1m" / "movies.dat").dataset.items["title"]
    assert len(titles) == 3_883
    assert titles.str.contains("Misérables").any()


def test_amazon(real_data):
    folder = real_data / "amazon-gift-cards"
    reading = read_dataset(folder / "Gift_Cards_5.json.gz", folder / "meta_Gift_Cards.json.gz")
    items = reading.dataset.items
    assert reading.dataset.events.height == 2_972
    assert not (items["title"] + items["description"]).str.contains(r"<\w|&amp;|\(removed\)").any()


def test_online_retail(real_data):
    reading = read_dataset(real_data / "online-retail", None)
    events = reading.dataset.events
    assert (events.height, signs(reading).count(-1)) == (42_481, 798)
    assert "17850" in events["user_id"]
    assert "85123A" in reading.stand_ins["title"]
