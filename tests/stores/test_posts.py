"""Posted events, and deletions whose erasure follows."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from shop import (
    CASES,
    during,
    files_holding,
    history,
    ids,
    signal,
    state_of,
    stored_item,
    tiny_events,
    tiny_items,
)

from r3rec import InputError, Recommender, StoreError
from r3rec.graph.index.writes import erase_withdrawn
from r3rec.stores import erasure, posts
from r3rec.stores.disk.backup import back_up
from r3rec.stores.disk.database import EVENT_COLUMNS

ITEMS = tiny_items()["item_id"].to_list()
USERS = tiny_events()["user_id"].unique(maintain_order=True).to_list()
ROWS = st.fixed_dictionaries(
    {
        "user_id": st.sampled_from([USERS[0], 17, "17.0", "Ann@Example.com", "guest", None]),
        "item_id": st.sampled_from([*ITEMS[:2], 5, "5.0"]),
        "session_id": st.sampled_from(["s1", 8]),
    },
    optional={
        "timestamp": st.sampled_from([1.77e9, 1770000000123, "2026-01-05T10:00:00Z", "20260105"]),
        "event": st.sampled_from(["view", "Add to cart", "refund", None]),
        "rating": st.sampled_from([1, 4.5, "4/5", True, "dislike"]),
        "quantity": st.sampled_from([2, "3", 0, -1]),
        "order_id": st.sampled_from(["o1", 12, "n/a"]),
    },
)


def post(shop, *rows):
    (added,) = posts.store(shop.index, [list(rows)])
    return added.events


def test_a_row_is_stored_as_add_stores_it(live):
    def stored_by(write):
        with live.index.writing() as database:
            database.run("UPDATE events SET key = NULL")
        assert write()
        with live.index.reading() as database:
            return database.run(f"SELECT {', '.join(EVENT_COLUMNS)} FROM events ORDER BY -place")[0]

    @settings(suppress_health_check=list(HealthCheck))
    @given(ROWS)
    def check(row):
        assert stored_by(lambda: post(live, row)) == stored_by(lambda: live.add(row).events)

    check()


def test_what_counts_as_a_repeat(live):
    untimed = [{"user_id": "a", "item_id": item} for item in ITEMS[:2]]
    timed = untimed[0] | {"timestamp": "2026-01-05T10:00:00"}
    assert [post(live, *untimed), post(live, *untimed)] == [2, 2]
    assert [post(live, timed), post(live, timed), live.add(timed).events] == [1, 0, 0]
    assert [post(live, timed | {"event_id": n}) for n in (1, 2, 1)] == [1, 1, 0]
    assert post(live, *[timed | {"event_id": 3}] * 2) == 1
    live.refit()
    assert post(live, timed | {"event_id": 2}) == 0


def test_posts_share_one_change_and_a_wrong_one_fails_alone(live):
    good, change = {"user_id": "a", "item_id": "unheard-of"}, live.index.snapshot().cursor.change
    first, wrong, empty, last = posts.store(live.index, [[good], [good, {}], [], [good, good]])
    assert (first.events, first.items, wrong.field, empty.events) == (1, 1, "1.item_id", 0)
    assert (last.events, last.items) == (2, 0)
    assert live.index.snapshot().cursor.change == change + 1
    assert history(live, "a") == [("unheard-of", 1)] * 3


def test_a_deleted_user_leaves_every_answer_before_the_disk(live):
    user, liked = USERS[0], [item for item, y in history(live, USERS[0]) if y > 0]
    sketch = state_of(live, history=liked)["neighbours"][0]
    before = signal(live, liked[0], "popularity")
    assert erasure.withdraw(live.index, [user]) == len(tiny_events().filter(user_id=user))
    for shop in (live, Recommender.open(live.index.folder)):
        assert history(shop, user) == []
        assert sketch not in state_of(shop, history=liked)["neighbours"]
        assert signal(shop, liked[0], "popularity") < before
    assert post(live, *tiny_events().filter(user_id=user).to_dicts()) == 0
    assert live.info()["erasures_pending"] == 1
    assert files_holding(live.index.folder, user.encode())


def forget_again(shop):
    with pytest.raises(InputError, match="no user"):
        shop.forget("anna@example.com")


@pytest.mark.parametrize(
    "finish",
    [lambda shop: erase_withdrawn(shop.index), Recommender.refit, forget_again],
    ids=["erasure", "refit", "forget"],
)
def test_any_rewrite_erases_a_deleted_user_and_what_only_she_named(live, finish):
    live.add(CASES / "forget" / "orders.csv")
    live.forget(USERS[0])  # so that the generation holds her too
    idle = Recommender.open(live.index.folder)
    assert "Quillfeather" in str(idle.recommend(k=1000))
    assert erasure.withdraw(live.index, ["Anna@example.com"]) == 3
    assert "Quillfeather" not in str(live.recommend(k=1000))
    finish(live)
    assert live.info()["erasures_pending"] == 0
    for trace in (b"nna@example", b"uillfeather"):
        assert files_holding(live.index.folder, trace) == []
    assert "Quillfeather" not in str(idle.recommend(k=1000))
    assert {"A", "C"} <= set(ids(idle.recommend(k=1000)))


def test_a_deletion_during_an_erasure_stays_pending_and_a_return_is_a_new_user(live):
    live.add({"user_id": "anna", "item_id": "ENG", "product_name": "For Anna Quillfeather"})
    erasure.withdraw(live.index, ["anna"])

    def meanwhile():
        erasure.withdraw(live.index, [USERS[1]])
        post(live, {"user_id": "anna", "item_id": ITEMS[0]}, {"user_id": "ben", "item_id": "ENG"})

    erase_withdrawn(live.index, during("counts_and_sketches", meanwhile))
    assert live.info()["erasures_pending"] == 1
    assert files_holding(live.index.folder, b"uillfeather") == []
    assert stored_item(live, "ENG")["title"] == ""
    assert [history(live, user) for user in ("anna", "ben", USERS[1])] == [
        [(ITEMS[0], 1)],
        [("ENG", 1)],
        [],
    ]
    erase_withdrawn(live.index)
    assert files_holding(live.index.folder, USERS[1].encode()) == []


def test_a_deleted_user_leaves_the_frozen_slates(sample):
    from r3rec.stores.disk.generation import read_frozen

    record = read_frozen(sample.index.folder, sample.index.snapshot().generation)[0]
    erasure.withdraw(sample.index, [record.user_id])
    assert record.slate not in sample.index.frozen_slates()
    erase_withdrawn(sample.index)
    assert sample.index.frozen_slates()
    assert files_holding(sample.index.folder, f'"{record.user_id}"'.encode()) == []


def test_a_backup_begins_again_if_the_index_is_rewritten_under_it(live, tmp_path, monkeypatch):
    import shutil

    rewrites, copy = [lambda: live.forget(USERS[0])], shutil.copytree

    def copy_late(*arguments, **options):
        while rewrites:
            rewrites.pop()()
        return copy(*arguments, **options)

    monkeypatch.setattr(shutil, "copytree", copy_late)
    back_up(live.index.folder, tmp_path / "copy")
    restored = Recommender.open(tmp_path / "copy")
    assert restored.info() == live.info()
    assert restored.recommend(user_id=USERS[1]) == live.recommend(user_id=USERS[1])
    with pytest.raises(StoreError, match="exists"):
        back_up(live.index.folder, tmp_path / "copy")


def test_a_panic_of_chroma_is_a_store_error(live, monkeypatch):
    def panic(*arguments):
        raise type("PanicException", (BaseException,), {})("unable to open database file")

    monkeypatch.setattr("r3rec.stores.users.dense._embedded_client", panic)
    with pytest.raises(StoreError, match="Cannot use the user memory"):
        Recommender.open(live.index.folder)
