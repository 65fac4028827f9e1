import pytest
from hypothesis import given
from hypothesis import strategies as st
from readings import counted, events_of, items_of, signs

from r3rec.cli.read_options import read_options
from r3rec.data.dataset import EVENT_SCHEMA, ITEM_SCHEMA
from r3rec.data.errors import InputError
from r3rec.data.feedback import FeedbackRule
from r3rec.data.reading import ReadOptions, read_dataset


@pytest.mark.parametrize(
    ("events", "items"),
    [("user,item\nu,a\n", None), (None, "id,title\na,A\n"), ("user,item,time\n", "id,title\n")],
)
def test_either_table_may_be_absent_or_empty(read, events, items):
    dataset = read(events, items).dataset
    assert (dataset.events.schema, dataset.items.schema) == (EVENT_SCHEMA, ITEM_SCHEMA)


def test_keys_never_change():
    event = {"user_id": "a", "item_id": "b"}
    full = event | {"timestamp": 1.5, "rating": 4, "event": "View"}
    keys = read_dataset([event, event, full], None).dataset.events["key"].to_list()
    assert keys == [-4374990208209384763, 5236099631655630062, -6030443281750204586]


def test_an_order_and_a_quantity_are_part_of_a_key_but_not_of_the_bare_one(read):
    line = {"user_id": "a", "item_id": "b"}
    more = [{"order_id": 1}, {"order_id": 2}, {"session_id": 3}, {"quantity": 2}, {"quantity": 3}]
    events = read([[line | extra] for extra in more]).dataset.events
    assert events["key"].n_unique() == 5
    assert set(events["bare_key"]) == {-4374990208209384763}


def test_a_failed_order_keeps_its_bare_key_and_is_new_once_it_is_paid(read):
    line = {"user_id": "a", "item_id": "b", "order_id": 1}
    events = read([[line | {"status": status}] for status in ("Failed", "Paid")]).dataset.events
    assert events["event", "bare_key"].rows() == [
        ("failed", -4374990208209384763),
        (None, -4374990208209384763),
    ]


def test_events_are_kept_as_given(read):
    events = read(
        "user,item,event,rating,qty,invoice,session\n"
        'u,a,Add to Cart,,"1,200",7,s\nu,a,Buy,4.5,-2,8,s\nu,b,,,0,9,s\n'
    ).dataset.events
    assert events["event", "rating", "quantity", "order_id", "session_id"].rows() == [
        ("Add to Cart", None, 1200, "7", "s"),
        ("return", 4.5, -2, "8", "s"),
        ("neutral", None, 0, "9", "s"),
    ]


def test_an_invoice_that_is_named_as_the_session_is_an_order(read):
    events = read("InvoiceNo,sku\n7,a\n", columns={"session_id": "InvoiceNo"}).dataset.events
    assert events["user_id", "order_id", "session_id"].rows() == [("session:7", "7", None)]


def test_only_files_are_files(read):
    assert read("user,item\nu,a\n").is_file
    assert not read({"user": "u", "item": "a"}).is_file


@pytest.mark.parametrize(
    ("events", "titles"),
    [
        ("user,product\nu,milk\nu,Blue Mug\nu,i5\n", ["milk", "Blue Mug", ""]),
        ("user,item_id\nu,abc\nu,Blue Mug\n", ["", "Blue Mug"]),
        ("user,sku,product\nu,M1,Mug\n", ["Mug"]),
    ],
)
def test_a_name_is_a_title_and_an_id_is_none(read, events, titles):
    assert read(events).dataset.items["title"].to_list() == titles


def test_a_long_list_of_categories_is_split_though_it_stands_alone(read):
    names = [f"Department of things number {n}" for n in range(4)]
    assert items_of(read(items=f'id,title,category\na,A,"{", ".join(names)}"\n'))[0][2] == names


cells = st.sampled_from(["a", "b", None])
logs = st.lists(
    st.fixed_dictionaries({"user": cells, "session": cells, "item": cells}), max_size=12
)
FIRST = [{"user": "a", "session": None, "item": "a"}]


@given(logs)
def test_every_row_is_kept_or_counted(rows):
    reading = read_dataset(FIRST + rows, None)
    assert reading.dataset.events["key"].n_unique() + counted(reading, "skipped") == 1 + len(rows)


@given(logs, logs)
def test_overlapping_files_merge_as_two_adds_would(first, second):
    apart = [read_dataset(FIRST + rows, None).dataset.events["key"] for rows in (first, second)]
    together = read_dataset([FIRST + first, FIRST + second], None)
    keys = together.dataset.events["key"].to_list()
    assert keys == list(dict.fromkeys([*apart[0], *apart[1]]))
    assert counted(together, "earlier file") == len(apart[0]) + len(apart[1]) - len(keys)


def test_ids_stay_as_typed(read):
    ids = ["007", "7", "NA", "1e5", "2.0", "2.10", "12345678901234567890123"]
    items = "id,title\n" + "".join(f"{id},Thing\n" for id in ids)
    dataset = read("user,item\nNA,2.0\nann,7.0\n", items).dataset
    assert dataset.items["item_id"].to_list() == ids
    assert dataset.events.select("user_id", "item_id").rows() == [("NA", "2.0"), ("ann", "7")]


def test_nobody_is_not_one_big_user(read):
    events = read("user,order,item\nguest,1,a\nNULL,2,a\n1,3,a\n").dataset.events
    assert events["user_id"].to_list() == ["session:1", "session:2", "1"]


def test_the_catalogue_is_merged_patched_and_counted(read):
    items = "id,title,category,brand\na,Old,Cups,Potters\na,New,,\nb,<br>,,Acme\nc,,,\n,Lost,,\n"
    reading = read("user,item\nu,z\nu,z\nu,a\n", items)
    assert items_of(reading) == [
        ("a", "New", ["Cups"], "Potters"),
        ("b", "Acme", [], "Acme"),
        ("c", "", [], ""),
        ("z", "", [], ""),
    ]
    whats = ("repeat an id", "without a title", "without an id", "catalogue lacks")
    assert [counted(reading, what) for what in whats] == [1, 1, 1, 2]
    assert reading.stand_ins["title"] == {"b", "c", "z"}


def test_only_text_for_shoppers_describes_an_item(read):
    header = "id,title,colour,size,supplier,internal_notes,page,also_buy,in_sale"
    row = "a,Mug,Deep red,12.5,Acme,Slow seller,https://example.com/mug,BXXXXXXXXX,yes"
    assert read(items=f"{header}\n{row}\n").dataset.items["description"][0] == "Deep red"


def test_text_without_spaces_is_text(read):
    items = read(items="id,title,特点\na,水壶,容量2升的电热水壶\n").dataset.items
    assert items["description"][0] == "容量2升的电热水壶"


def test_a_category_has_one_spelling(read):
    items = read(items="id,title,genres\na,A,DRAMA.\nb,B,Drama\nc,C,Drama\n").dataset.items
    assert items["categories"].to_list() == [["Drama"]] * 3


def test_commas_separate_categories_only_where_the_column_shows_it(read):
    def categories(*cells):
        rows = "".join(f'{n},Thing,"{cell}"\n' for n, cell in enumerate(cells))
        return read(items="id,title,genres\n" + rows).dataset.items["categories"].to_list()

    assert categories("Action, Drama", "Drama") == [["Action", "Drama"], ["Drama"]]
    assert categories("Bags, small", "Shoes") == [["Bags, small"], ["Shoes"]]


@pytest.mark.parametrize("column", ["title", "name", "description"])
def test_reviews_and_reviewers_never_describe_an_item(column):
    pairs = [(user, item) for user in range(4) for item in range(6)]
    own = [{"user": u, "item": i, "rating": 5, column: f"Words of {u}"} for u, i in pairs]
    same = [row | {column: "Five Stars", "review_text": "Good"} for row in own]
    for rows in (own, same, same[:1]):
        assert not titled(rows)
    films = [row | {column: f"Film {row['item']}"} for row in same]
    assert len(titled(films)) == 6


def test_a_catalogue_that_matches_no_event_is_refused(read):
    events = "user,item\n" + "".join(f"u,{n}\n" for n in range(30))
    with pytest.raises(InputError, match="nor is any other event's item"):
        read(events, "id,title\nx,Mug\n")


def test_spelled_ratings_and_verdicts(read):
    ratings = ["4/5", "2 stars", "★★★★★", '"1,5"', "n/a", "false", "like"]
    reading = read("user,item,rating\n" + "".join(f"u,a,{rating}\n" for rating in ratings))
    assert signs(reading) == [1, -1, 1, -1, 1, -1, 1]
    assert counted(reading, "without a rating") == 1


def test_event_types_are_found_under_any_name_and_can_be_set(read):
    events = "user,item,kind,qty\nu,a,view,1\nu,b,dislike,1\nu,c,buy,-1\n"
    assert signs(read(events)) == [1, -1, -1]
    assert signs(read(events, polarity={"view": 0, "return": 0})) == [0, -1, 0]


def test_a_zero_that_only_fills_the_column_is_no_dislike(read):
    assert signs(read("user,item,event,rating\nu,a,view,0\nu,b,rate,0\nu,c,buy,5\n")) == [1, -1, 1]


def test_records_may_spell_a_key_in_two_ways():
    rows = [{"user_id": 1, "item_id": "a", "*": 1}, {"userId": 2, "itemId": "b", "^x$": 1}]
    assert read_dataset(rows, None).dataset.events["user_id"].to_list() == ["1", "2"]


def titled(rows):
    items = read_dataset(rows, None).dataset.items
    return [title for title in items["title"] if title]


def test_added_events_use_the_indexs_scale(read):
    tens = FeedbackRule(low=1, high=10, events={"poke": 1})
    assert signs(read("user,item,rating,event\nu,a,4,poke\n", rule=tens)) == [-1]
    with pytest.raises(InputError, match=r"outside the scale of 1 to 10.*--rating-scale"):
        read("user,item,rating\nu,a,30\n", rule=tens)
    reading = read("user,item,rating\nu,a,30\n", rule=tens, rating_scale=(0, 100))
    assert (signs(reading), reading.dataset.rule) == ([-1], tens)


def test_the_user_chooses_columns(read):
    events, items = "wer,item,was,score\nu,x,a,0\n", "nr,Bezeichnung\na,Tasse\n"
    columns = {"user_id": "Wer", "item_id": ("was", "nr"), "title": "bezeichnung", "rating": ""}
    reading = read(events, items, columns=columns)
    assert events_of(reading) == [("u", "a", None, 1)]
    assert items_of(reading) == [("a", "Tasse", [], "")]
    assert "item_id = was, user_id = wer; unused: item, score" in reading.notes[0]
    with pytest.raises(InputError, match="no column 'wo' for user_id"):
        read(events, columns={"user_id": "wo"})


def test_columns_without_a_header_are_chosen_by_number(read):
    reading = read("7,u1,5\n", "7,Mug\n", columns={"user_id": "2", "item_id": "1"})
    assert events_of(reading) == [("u1", "7", None, 1)]
    assert items_of(reading) == [("7", "Mug", [], "")]


def test_command_line_options():
    options = read_options(
        ["item_id=a=b", "item_id=SKU"], ["view=Neutral"], True, (0, 10), "latin1"
    )
    assert options == ReadOptions(
        columns={"item_id": ("a=b", "SKU")},
        polarity={"view": 0},
        day_first=True,
        rating_scale=(0, 10),
        encoding="iso8859-1",
    )


@pytest.mark.parametrize(
    "given",
    [
        {"column": ["thing=x"]},
        {"polarity": ["view"]},
        {"rating_scale": (5, 1)},
        {"encoding": "hex"},
    ],
)
def test_a_bad_option_is_named(given):
    with pytest.raises(InputError, match="--" + next(iter(given)).replace("_", "-")):
        read_options(**given)


def test_a_catalogue_goes_by_its_titles_where_the_events_do(read):
    items = "id,title,category\n1,Blue Mug,Cups\n2,1,Films\n"
    assert items_of(read("user,item\nu,Blue Mug\n", items))[0][::2] == ("Blue Mug", ["Cups"])
    assert items_of(read("user,item\nu,1\n", items))[0][::2] == ("1", ["Cups"])


@pytest.mark.parametrize(
    "items", ["sku,name,uid,order\na,Mug,7,1\nb,Tea,8,2\n", "sku,name\na,1\nb,2\na,Mug\nb,Tea\n"]
)
def test_a_catalogue_is_not_taken_for_orders(read, items):
    assert read(items=items).dataset.items["title"].to_list() == ["Mug", "Tea"]
