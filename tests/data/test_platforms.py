"""Invented rows in the layouts that shops' platforms export."""

import pytest
from readings import events_of, items_of, kinds, on_offer, products, signs, values

from r3rec.data.feedback import Kind


def test_shopify_in_the_new_template(read):
    reading = read("shopify/orders.csv", "shopify/products.csv")
    titles, prices, stock = (values(reading, name) for name in ("title", "price", "stock"))
    offered = [(titles[id], prices[id], stock[id]) for id in on_offer(reading)]
    assert offered == [("Tee", 19, 4), ("Mug", 9.5, 12), ("Scarf", 24, 3)]
    assert list(titles) == ["T-S", "T-M", "0012", "Scarf", "H-1", "C-1"]
    assert items_of(reading)[1] == ("T-M", "Tee", ["Shirts"], "A plain cotton tee. Acme")
    assert kinds(reading) == [Kind.PURCHASE, Kind.NEUTRAL, Kind.RETURN] + [Kind.PURCHASE] * 2
    assert reading.dataset.items["is_listed"].all()


OLD_TEMPLATE = """\
Handle,Title,Body (HTML),Vendor,Type,Published,Option1 Value,Option2 Value,Variant SKU,\
Variant Inventory Tracker,Variant Inventory Qty,Variant Inventory Policy,Variant Price,\
Image Src,Variant Image,Status
tee,Tee,<p>Soft.</p>,Acme,Shirts,TRUE,S,Red,,shopify,0,deny,19.00,https://e.test/1.jpg,,active
tee,,,,,,M,Red,,shopify,0,continue,21.00,https://e.test/2.jpg,https://e.test/m.jpg,
tee,,,,,,,,,,,,,https://e.test/3.jpg,,
map,Map,,Acme,Prints,TRUE,Default Title,,MAP,,0,deny,5.00,,,active
hat,Hat,,Acme,Hats,FALSE,S,,H-S,shopify,2,deny,9.00,,,active
hat,,,,,,M,,H-M,shopify,2,deny,9.00,,,
"""
LATER_LINES_BLANK = """\
Name,Email,Financial Status,Created at,Lineitem name,Lineitem sku,Lineitem price,Notes,Tags
#1,a@example.com,paid,1700000000,Map,MAP,4.00,Ring twice,vip
#1,,,,Tee - S / Red,,19.00,,
#2,b@example.com,paid,1700000001,Hat - M,,9.00,,
#2,,,,Tee - XS / Red,OLD,17.00,,
"""


def test_shopify_in_the_old_template(read):
    reading = read(LATER_LINES_BLANK, OLD_TEMPLATE)
    small, medium = "Tee - S / Red", "Tee - M / Red"
    assert events_of(reading)[1:3] == [
        ("a@example.com", small, 1_700_000_000, 1),
        ("b@example.com", "H-M", 1_700_000_001, 1),
    ]
    assert on_offer(reading) == [medium, "MAP", "OLD"]
    assert products(reading) == [[small, medium, "OLD"], ["H-S", "H-M"]]
    assert values(reading, "image") == {
        small: "https://e.test/1.jpg",
        medium: "https://e.test/m.jpg",
    }
    assert (values(reading, "price")["MAP"], reading.stand_ins["price"]) == (5, {"OLD"})
    assert "MAP" not in values(reading, "stock")


def test_shopifys_inventory_adds_up_over_locations(read):
    feed = (
        "Handle,Title,Option1 Value,SKU,Location,Available\n"
        "tee,Tee,M,T-M,Shop,2\ntee,Tee,M,T-M,Depot,3\ntee,Tee,M,T-M,Van,not stocked\n"
    )
    reading = read(items=feed, onto=read(items="shopify/products.csv"))
    assert (values(reading, "stock"), on_offer(reading)) == ({"T-M": 5}, ["T-M"])


def test_shopifys_custom_type_is_the_category(read):
    categories = values(read(items="shopify-product-type/items.csv"), "categories")
    assert list(categories.values()) == [["Dress"], ["Dress"], ["Belt"], ["Top"], ["Top"]]


def test_woocommerce_orders(read):
    reading = read("woo-orders/orders.csv")
    assert values(reading, "title") == {name: name for name in ("Mug", "Tea", "Scarf", "Hat")}
    assert set(reading.dataset.events["user_id"]) == {"session:1", "session:2", "5"}
    assert kinds(reading) == [Kind.PURCHASE] * 4 + [Kind.NEUTRAL, Kind.RETURN]


@pytest.mark.parametrize("column", ["Item #", "Item ID"])
def test_a_lines_number_is_no_product_in_any_layout(read, column):
    header = f"order,customer,{column},product_name\n"
    in_order = header + "1,a,1,Mug\n1,a,2,Tea\n2,b,1,Tea\n"
    in_shop = header + "".join(f"{n},a,{n + 900},{('Mug', 'Tea')[n % 2]}\n" for n in range(30))
    for orders in (in_order, in_shop):
        assert list(values(read(orders), "title")) == ["Mug", "Tea"]
    assert values(read(header + "1,a,1,Mug\n1,a,2,Tea\n"), "title") == {"1": "Mug", "2": "Tea"}


def test_woocommerce_variations_take_their_parents_categories(read):
    reading = read(items="woo-variation-category/items.csv")
    assert values(reading, "categories")["knife-l"] == ["Outdoor", "Knives"]
    assert products(reading) == [["knife", "knife-s", "knife-l"]]
    assert on_offer(reading) == ["knife-s", "knife-l", "lamp", "mug"]


WOO_PRODUCTS = r"""ID,Type,SKU,Name,Published,Visibility in catalog,Description,In stock?,Stock,
Sale price,Date sale price ends,Regular price,Categories,Images,Parent,Purchase note
2,variation,P-S,Pot - S,1,visible,,backorder,'-2,"8,50",,"10,00",,,id:1,
3,variation,P-L,Pot - L,1,visible,,0,0,9,2020-01-01,"12,00",,,id:1,
1,variable,,Pot,1,visible,Clay.\n\n[vc_row]Deep.,1,,,,,"Home > Pots\, Pans, Sale",
"https://e.test/a.jpg, https://e.test/b.jpg",,Code 1234
4,simple,D,Draft,'-1,visible,,1,,,,3,,,,
5,simple,H,Hidden,1,hidden,,1,,,,3,,,,
""".replace("Stock,\n", "Stock,").replace(',\n"https', ',"https')


def test_woocommerce_products(read):
    reading = read(items=WOO_PRODUCTS)
    assert items_of(reading)[0] == ("P-S", "Pot - S", ["Home", "Pots, Pans", "Sale"], "Clay. Deep.")
    assert values(reading, "price") == {"P-S": 8.5, "P-L": 12, "Pot": 8.5, "D": 3, "H": 3}
    assert values(reading, "stock") == {"P-S": -2, "P-L": 0}
    assert values(reading, "image")["P-L"] == "https://e.test/a.jpg"
    assert on_offer(reading) == ["P-S"]


def test_a_parent_is_offered_where_the_events_go_by_parents(read):
    built = read("order_id,product_id\n1,1\n1,4\n", WOO_PRODUCTS)
    assert on_offer(built) == on_offer(read(items=WOO_PRODUCTS, onto=built)) == ["2", "1"]


MAGENTO = """\
sku,store_view_code,attribute_set_code,product_type,categories,name,product_online,visibility,\
price,special_price,qty,is_in_stock,manage_stock,configurable_variations
J-S,,Top,simple,,Jacket-S,1,Not Visible Individually,50,,4,1,1,
J-M,,Top,simple,,Jacket-M,1,Not Visible Individually,50,40,0,0,1,
J,,Top,configurable,"Root/Men/Coats,Root/Sale",Jacket,1,"Catalog, Search",,,0,1,1,\
"sku=J-S,size=S|sku=J-M,size=M"
J,de,Top,configurable,,Jacke,,,,,,,,
OFF,,Bag,simple,Root/Bags,Bag,2,"Catalog, Search",9,,5,1,1,
PART,,Bag,simple,Root/Bags,Strap,1,Not Visible Individually,9,,5,1,1,
PDF,,Book,virtual,Root/Maps,Map,1,Catalog,9,,0,0,0,
"""


def test_magento_products(read):
    reading = read(items=MAGENTO)
    assert products(reading) == [["J-S", "J-M", "J"]]
    assert on_offer(reading) == ["J-S", "PDF"]
    assert values(reading, "categories")["J-S"] == ["Root", "Men", "Coats", "Sale"]
    assert (values(reading, "title")["J"], values(reading, "price")["J-M"]) == ("Jacket", 40)


def test_magento_order_lines(read):
    reading = read(
        "item_id,order_id,parent_item_id,product_id,sku,qty_ordered,customer_email\n"
        "1,7,NULL,30,J-S,1.0000,a@example.com\n2,7,1,31,J-S,1.0000,a@example.com\n"
    )
    assert events_of(reading) == [("a@example.com", "J-S", None, 1)]


def test_a_long_list_of_categories_is_kept(read):
    categories = values(read(items="long-category-list/items.csv"), "categories")
    assert categories["A1"][1:] == [
        "Outdoor", "Camping", "Tents & Shelters", "Collections", "Summer Picks",
    ]  # fmt: skip


def test_ga4_keeps_signed_out_visitors(read):
    reading = read("ga4/events.csv")
    assert reading.dataset.events["user_id"].to_list() == ["11.1", "11.1", "12.1", "u7"]
    assert items_of(reading) == [("A", "Mug", ["Home"], ""), ("B", "Cup", ["Home"], "")]


def test_ga4_with_its_nested_names(read):
    reading = read(
        "event_name,user_pseudo_id,ga_session_id,ecommerce.transaction_id,items.item_id,"
        "items.item_name,items.item_brand,items.item_category,items.item_category2,items.price\n"
        "view_promotion,1.1,5,(not set),A,Mug,(not set),Home,(not set),4\n"
        "purchase,1.1,5,T1,B,Cup,Acme,Home,Cups,3\n"
    )
    assert reading.dataset.events["order_id", "session_id"].rows() == [(None, "5"), ("T1", "5")]
    assert values(reading, "categories") == {"A": ["Home"], "B": ["Home", "Cups"]}
    assert (values(reading, "brand"), signs(reading)) == ({"B": "Acme"}, [0, 1])


def test_h_and_m(read):
    reading = read("prod-name-title/events.csv", "prod-name-title/items.csv")
    first = ("0900001001", "Lark tee", ["T-shirt"], "Loose tee in washed cotton. Red")
    assert items_of(reading)[0] == first
    assert products(reading) == [["0900001001", "0900001002"]]
    assert items_of(read(items="prod-name-title/items.csv")) == items_of(reading)


def test_a_catalogue_needs_no_titles(read):
    assert values(read(items="no-title-catalogue/items.csv"), "categories")["q3"] == ["brinquedos"]


def test_a_rating_value_is_a_rating(read):
    assert signs(read("rating-value-ignored/events.csv")) == [-1, 1, -1, -1, 1, -1]


def test_an_id_that_equals_a_parents_sku_makes_no_parent(read):
    rows = "1,variable,20,Pot,\n2,variation,21,Pot - S,20\n20,simple,30,Mug,\n"
    assert on_offer(read(items="ID,Type,SKU,Name,Parent\n" + rows)) == ["21", "30"]


def test_ga4_knows_users_after_a_day_without_any(read):
    header = "event_name,user_id,user_pseudo_id,item_id\n"
    added = read(header + "purchase,u7,1.1,A\n", onto=read(header + "view_item,,1.1,A\n"))
    assert events_of(added) == [("u7", "A", None, 1)]
