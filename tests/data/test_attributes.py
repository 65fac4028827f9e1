import polars as pl
import pytest
from readings import counted, on_offer, products, values, warnings

from r3rec.data.dataset import ATTRIBUTE_TYPES
from r3rec.data.errors import InputError
from r3rec.data.reading import read_dataset

SHOP = "sku,title,colour,weight,organic,zip\nA,Mug,Red,0.4,yes,007\nB,Tea,,2,no,12\n"


def prices(read, *cells):
    rows = "".join(f"{n};Thing;{cell}\n" for n, cell in enumerate(cells))
    return list(values(read(items="sku;title;price\n" + rows), "price").values())


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["$1,299.00", "£5", "19.99 USD", "$10.00 - $20.00"], [1299, 5, 19.99, 10]),
        (["1.299,00 €", "12,5", "1.200"], [1299, 12.5, 1200]),
        (["1 299,50 kr", "CHF 1'299.50", "Rs. 1,200"], [1299.5, 1299.5, 1200]),
        (["1.250", "0.750"], [1.25, 0.75]),
        (["call us", "n/a", "#DIV/0!", "inf", "NaN", "３", "1e2"], [3, 100]),
    ],
)
def test_prices_as_people_write_them(read, cells, numbers):
    assert prices(read, *cells) == numbers


def test_a_mark_that_could_be_either_is_refused(read):
    with pytest.raises(InputError, match=r"row 3, column price: '1.200' may have a decimal point"):
        prices(read, "950", "1.200")
    with pytest.raises(InputError, match=r"row 3, column qty: '1.200' may have a decimal point"):
        read("user,item,qty\nu,a,2\nu,a,1.200\n")


def test_a_product_feed(read):
    reading = read(
        items="id,title,link,image_link,price,availability,brand,item_group_id\n"
        "A,Mug,https://e.test/a?x=1,/a.jpg,9.50 EUR,in stock,Acme,G\n"
        "B,Cup,javascript:go(),,8 EUR,out_of_stock,N/A,G\n"
    )
    attributes = reading.dataset.attributes
    assert attributes.rows() == [
        ("A", 9.5, True, "Acme", "https://e.test/a?x=1", "/a.jpg", "G"),
        ("B", 8, False, None, None, "/a.jpg", "G"),
    ]
    assert all(ATTRIBUTE_TYPES[cells.name] == cells.dtype for cells in attributes.drop("item_id"))


def test_stock_tells_what_can_be_ordered(read):
    rows = "A,Mug,3,\nB,Cup,0,no\nC,Pot,0,yes\nD,Pan,Sold out,\nE,Tin,,\n"
    reading = read(items="sku,title,stock,backorders\n" + rows)
    assert values(reading, "in_stock") == {"A": True, "B": False, "C": True, "D": False}


def test_a_date_of_publication_is_no_status(read):
    reading = read(items="id,title,published,status\n1,Salt,1999,Released\n")
    assert reading.dataset.attributes.columns == ["item_id"]


def test_the_price_of_order_lines_only_stands_in(read):
    lines = "1,A,2.5\n2,A,2.5\n3,A,9\n4,A,0\n4,B,3\n"
    reading = read("order_id,sku,unit_price\n" + lines, "sku,title,price\nB,Tea,4\n")
    assert (values(reading, "price"), reading.stand_ins["price"]) == ({"B": 4, "A": 2.5}, {"A"})


def test_named_attributes_are_typed_and_remembered(read):
    built = read(items=SHOP, attributes=("colour", "weight", "organic", "zip"))
    assert built.dataset.attributes.drop("product").rows() == [
        ("A", "Red", 0.4, True, "007"),
        ("B", None, 2, False, "12"),
    ]
    assert values(read(items="sku,zip\nB,34\n", onto=built), "zip") == {"B": "34"}
    with pytest.raises(InputError, match="weight is a number in this index, and 'heavy' is not"):
        read(items="sku,weight\nB,heavy\n", onto=built)
    with pytest.raises(InputError, match="no column 'size' for an attribute"):
        read(items=SHOP, attributes=("size",))


def test_ids_with_stock_alone_are_an_update(read):
    built = read(items=SHOP)
    reading = read(items="sku,qty\nA,0\nZ,4\n", onto=built)
    assert reading.dataset.attributes.rows() == [("A", 0, False)]
    assert (values(reading, "title"), counted(reading, "not known")) == ({"A": ""}, 1)
    with pytest.raises(InputError, match="'Z' is not a known item"):
        read(items="sku,qty\nZ,4\n", onto=built)


def test_a_price_list_leaves_the_titles_to_the_orders(read):
    reading = read("order_id,sku,product_name\n1,A,Mug\n", "sku,price\nA,4\n")
    assert (values(reading, "title"), values(reading, "price")) == ({"A": "Mug"}, {"A": 4})


@pytest.mark.parametrize("items", [None, "same-title-variants/items.csv"])
def test_sizes_are_one_product(read, items):
    groups = products(read("same-title-variants/orders.csv", items))
    assert all(len({id.split("-")[0] for id in ids}) == 1 for ids in groups)
    assert {"FERN-M", "FERN-S"} <= set(groups[0])


@pytest.mark.parametrize(
    ("items", "groups"),
    [
        ("id,title\n47559B,Towel\n47559b,Towel\nab,Mug\nAB,Tea\n", [["47559B", "47559b"]]),
        ("id,title\nTEE-S,Tee\nTEE-XL,Tee\n", [["TEE-S", "TEE-XL"]]),
        ("id,title,size\n1,Tee,S\n2,Tee,M\n3,Cap,M\n", [["1", "2"]]),
        ("sku,title\n1,Oil - 50 ml\n2,Oil – 1 l\n3,Oil - Lamp\n", [["1", "2"]]),
        (
            "isbn,title,author\n1,Salt,A. B. Lee\n2,SALT (Paperback),A.B. Lee\n3,Salt,Bo Ray\n"
            "4,Salt (Volume Two),A. B. Lee\n",
            [["1", "2"]],
        ),
        ("movieId,title\ntt-1,Hamlet\ntt-2,Hamlet\n3,Colours - Red\n4,Colours - Blue\n", []),
        ("sku,title,parent_id\n1,Mug,9\n2,Tea,9\n3,Pot,9\n", []),
    ],
)
def test_variants_without_a_column_for_them(read, items, groups):
    assert products(read(items=items)) == groups


def test_editions_in_a_log_without_a_catalogue(read):
    log = "User-ID,ISBN,Book-Title,Book-Author\n1,01,Salt,Ann Lee\n2,02,Salt,Ann Lee\n"
    assert products(read(log)) == [["01", "02"]]


FEES = ["POSTAGE", "Next Day Carriage", "Bank Charges", "Shipping & Handling", "Payment fee (2%)"]
FEES += ["Manual", "Tip", "Versandkosten", "Shipping Protection"]
GOODS = ["Carriage Clock", "Shipping Box", "Manual Grinder", "Fitbit Charge", "Vat 69", "Gute Fee"]


def test_fees_are_not_offered_and_products_are(read):
    reading = read([{"order_id": 1, "item_name": name} for name in [*FEES, *GOODS, "Gift Card"]])
    assert on_offer(reading) == [*GOODS, "Gift Card"]
    assert "are no products, and are not offered until `r3rec restore`: POST" in warnings(reading)
    assert "Gift Card" in warnings(reading).split("may be no products")[1]


def test_a_film_or_a_book_may_be_called_delivery(read):
    assert on_offer(read(items="movieId,title\n1,Delivery\n")) == ["1"]
    assert on_offer(read(items="sku,title,author,price\n1,Delivery,Ann Lee,9\n")) == ["1"]


def test_online_retail(real_data):
    reading = read_dataset(real_data / "online-retail-2011", None)
    fees = reading.dataset.items.filter("is_fee")["item_id"]
    assert {"POST", "DOT", "M", "C2", "D", "BANK CHARGES", "AMAZONFEE"} <= set(fees)
    assert set(fees.filter(fees.str.contains(r"^\d"))) == {"23444", "23574"}
    assert {"47559B", "47559b"} in map(set, products(reading))
    assert reading.dataset.attributes.filter(pl.col("item_id") == "85123A")["price"][0] == 2.95


def test_beside_a_title_a_column_named_product_groups_variants(read):
    rows = "item_id,title,product\nA,Tee in red,T\nB,Tee in blue,T\nC,Mug,M\n"
    assert values(read(items=rows), "product") == {"A": "T", "B": "T", "C": "M"}
