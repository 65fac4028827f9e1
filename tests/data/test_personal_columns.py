"""Nothing that a customer is called, or wrote, becomes an item's text."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from readings import items_of, values, warnings

from r3rec.data.errors import InputError
from r3rec.data.reading import read_dataset

PERSONAL = ("Quillfeather", "Thistlewood", "Larkspur", "555-01", "owes us", "Leeds")


def kept(reading):
    """All that is stored about items, but for whose text it is."""
    dataset = reading.dataset
    parts = dataset.items.drop("named_by").rows(), dataset.attributes.rows(), reading.layouts
    return json.dumps(parts)


@pytest.mark.parametrize(
    ("events", "items", "title"),
    [
        *(
            (name * as_events or None, name * as_items or None, "Blue Mug")
            for name in ("woo", "business", "daily")
            for as_events, as_items in ((1, 0), (0, 1), (1, 1))
        ),
        ("reviews", "catalogue", "Blue Mug"),
        ("reviews", None, ""),
    ],
)
def test_exports_with_personal_columns(read, events, items, title):
    reading = read(*(name and f"personal-columns/{name}.csv" for name in (events, items)))
    assert not [word for word in PERSONAL if word in kept(reading)]
    assert title in values(reading, "title").values()


NAMES = """Name|Title|Description|Desc|Summary|Overview|About|Tags|Keywords|Notes|Customer Note
|Display Name|Business Name|Company|Author|Vendor|Department|Type|Class|Style|Artist|Nombre|Nom
|First Name (Billing)|Name (Shipping)|Billing Name|Address|Gift message|URL|Link|Image|Location
|Handle|Parent|Status|Contact|Bemerkung|备注|Features|Publisher|Series|Color|Size"""
LAYOUTS = [
    ("order_id", "customer_id", "sku", "product_name"),
    ("Order Number", "Email (Billing)", "SKU", "Item Name"),
    ("Order ID", "Email", "Lineitem sku", "Lineitem name"),
    ("Invoice", "Customer ID", "Product ID", None),
    ("receipt_id", None, "item_id", "item_name"),
    (None, "email", None, "product_title"),
]
names = st.sampled_from([name.strip() for name in NAMES.split("|")]) | st.text(
    "abcdefgh ", min_size=3, max_size=9
).map("x{}".format)
# Each order is a customer and a basket.
orders = st.lists(
    st.tuples(st.integers(1, 12), st.sets(st.integers(1, 8), min_size=1, max_size=4)),
    min_size=1,
    max_size=40,
)


@settings(max_examples=150)
@given(
    st.sampled_from(LAYOUTS),
    st.dictionaries(names, st.sampled_from(["customer", "order", "line"]), min_size=1, max_size=6),
    orders,
    st.sampled_from([(True, False), (False, True), (True, True)]),
)
def test_no_personal_value_reaches_an_item(layout, personal, orders, given_as):
    rows = []
    for order, (customer, basket) in enumerate(orders, 100):
        for item in basket:
            own = {"customer": customer, "order": order, "line": f"{order} {item}"}
            cells = (order, customer, f"S{item}", f"Thing {item}")
            row = {name: f"Quillfeather {own[scope]}" for name, scope in personal.items()}
            rows.append(
                row | {name: cell for name, cell in zip(layout, cells, strict=True) if name}
            )
    reading = read_dataset(*(rows if is_given else None for is_given in given_as))
    assert "Quillfeather" not in kept(reading)
    assert all(title.startswith("Thing") == bool(layout[3]) for _, title, *_ in items_of(reading))


def test_orders_without_a_header_are_no_catalogue(read):
    with pytest.raises(InputError, match="give it as --events"):
        read(items="1001,Anna Quillfeather,anna@example.com,A1\n")


def test_the_user_can_name_what_was_left_out(read):
    events = "order_id,sku,description\n1,A,Blue Mug\n"
    assert "--column 'title=description'" in warnings(read(events))
    assert values(read(events, columns={"title": "description"}), "title") == {"A": "Blue Mug"}


def test_a_column_named_for_the_catalogue_is_not_read_from_the_orders(read):
    events, items = "order_id,sku,Name,Note\n1,B,Anna,Ring\n", "sku,Name,Note\nA,Mug,Deep\n"
    reading = read(events, items, columns={"title": "Name"}, attributes=("Note",))
    assert (values(reading, "title"), values(reading, "Note")) == (
        {"A": "Mug", "B": ""},
        {"A": "Deep"},
    )


def test_text_from_one_user_alone_is_marked_as_theirs(read):
    lines = [("A", "anna@e.test", "To Anna - Gold"), ("A", "Anna@e.test", "To Anna - Gold")]
    lines += [("B", "a", "For Ben")] * 3 + [("B", "b", "Mug"), ("B", "c", "Mug")]
    reading = read("sku,email,item_name,qty\n" + "".join(",".join(line) + ",1\n" for line in lines))
    assert values(reading, "title") == {"A": "To Anna - Gold", "B": "Mug"}
    assert values(reading, "named_by") == {"A": "Anna@e.test"}
    assert "anna" not in str(reading.dataset.attributes.rows()).lower()


def test_orders_are_told_by_their_content_where_no_column_has_a_usual_name(read):
    reading = read(items="Nr,Wer,sku,Name\n1,7,A,Anna Quill\n2,8,A,Ben Wood\n2,8,B,Ben Wood\n")
    assert values(reading, "title") == {"A": "", "B": ""}


def test_listings_with_their_sellers_are_a_catalogue_once_the_title_is_named(read):
    items = "item_id,user_id,title,stock\n1,9,Mug,3\n"
    assert "--column 'title=title'" in warnings(read(items=items))
    assert values(read(items=items, columns={"title": "title"}), "stock") == {"1": 3}
