import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from r3rec.cli.read_options import read_options
from r3rec.data.dataset import EVENT_SCHEMA, ITEM_SCHEMA
from r3rec.data.errors import InputError
from r3rec.data.feedback import FeedbackRule
from r3rec.data.reading import ReadOptions, read_dataset


def counted(reading, what):
    counts = (re.search(rf"{what}.*: (\d+) \(first", note) for note in reading.notes)
    return sum(int(count[1]) for count in counts if count)


def signs(reading):
    return reading.dataset.events["polarity"].to_list()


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
    assert reading.dataset.items.rows() == [
        ("a", "New", ["Cups"], "Potters"),
        ("b", "Acme", [], "Acme"),
        ("c", "c", [], ""),
        ("z", "z", [], ""),
    ]
    whats = ("repeat an id", "without a title", "without an id", "catalogue lacks")
    assert [counted(reading, what) for what in whats] == [1, 2, 1, 2]
    assert reading.stand_ins["categories"] == {"z"}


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
    return [title for id, title in items["item_id", "title"].rows() if title != id]


def test_added_events_use_the_indexs_scale(read):
    tens = FeedbackRule(low=1, high=10, events={"poke": 1})
    assert signs(read("user,item,rating,event\nu,a,4,poke\n", rule=tens)) == [-1]
    with pytest.raises(InputError, match=r"outside the scale of 1 to 10.*--rating-scale"):
        read("user,item,rating\nu,a,30\n", rule=tens)
    reading = read("user,item,rating\nu,a,30\n", rule=tens, rating_scale=(0, 100))
    assert (signs(reading), reading.rule) == ([-1], tens)


def test_the_user_chooses_columns(read):
    events, items = "wer,item,was,score\nu,x,a,0\n", "nr,Bezeichnung\na,Tasse\n"
    columns = {"user_id": "Wer", "item_id": ("was", "nr"), "title": "bezeichnung", "rating": ""}
    reading = read(events, items, columns=columns)
    assert reading.dataset.events.drop("key").rows() == [("u", "a", None, 1)]
    assert reading.dataset.items.rows() == [("a", "Tasse", [], "")]
    assert "user_id = wer, item_id = was; unused: item, score" in reading.notes[0]
    with pytest.raises(InputError, match="no column 'wo' for user_id"):
        read(events, columns={"user_id": "wo"})


def test_columns_without_a_header_are_chosen_by_number(read):
    dataset = read("7,u1,5\n", "7,Mug\n", columns={"user_id": "2", "item_id": "1"}).dataset
    assert dataset.events.drop("key").rows() == [("u1", "7", None, 1)]
    assert dataset.items.rows() == [("7", "Mug", [], "")]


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
