import shutil

import pytest
from shop import during, history, ids, tiny_events, tiny_items

from r3rec import Recommender, StoreError

USERS = tiny_events()["user_id"].unique(maintain_order=True).to_list()
ITEMS = tiny_events()["item_id"].value_counts().sort("count", "item_id")["item_id"].to_list()[::-1]
KAYAK = {"item_id": "kayak", "title": "Inflatable Sea Kayak"}


def edit(recommender):
    recommender.add([{"user_id": "newcomer", "item_id": "kayak", "rating": 5}], [KAYAK])
    recommender.add([{"user_id": USERS[1], "item_id": ITEMS[3], "timestamp": 1.77e9}])
    recommender.add(items=[{"item_id": ITEMS[2], "title": "Renamed"}])
    recommender.restore(ITEMS[0])
    recommender.remove(ITEMS[1])
    recommender.index.store_calibration("model", {"weight": 0.5})


def held(recommender):
    info = recommender.info()
    everything = recommender.recommend(history=["kayak"], k=1000, allow_repeats=True)
    return (
        {user: history(recommender, user) for user in [*USERS, "newcomer"]},
        {item["item_id"]: item["title"] for item in everything["recommendations"]},
        [info[total] for total in ("events", "users", "items", "removed_items", "calibrated_llms")],
    )


@pytest.mark.parametrize(
    "rewrite",
    [Recommender.refit, lambda own, progress=None: own.forget(USERS[0], progress=progress)],
    ids=["refit", "forget"],
)
def test_edits_during_a_rewrite_count_as_if_they_came_after_it(live, tmp_path, rewrite):
    live.remove(ITEMS[0])
    in_turn = Recommender.open(shutil.copytree(live.index.folder, tmp_path / "in-turn"))
    rewrite(in_turn)
    edit(in_turn)

    other = Recommender.open(live.index.folder)
    rewrite(live, progress=during("counts_and_sketches", lambda: edit(other)))
    assert held(live) == held(other) == held(in_turn)
    assert len(held(live)[1]) == len(tiny_items())
    assert ids(live.recommend(user_id="newcomer", candidates=["kayak"])) == ["kayak"]


def test_what_a_user_does_while_being_forgotten_is_erased_too(live):
    events = [
        {"user_id": "leaver-1234", "item_id": item, "timestamp": 1.77e9} for item in ITEMS[:2]
    ]
    live.add(events[:1])
    live.forget("leaver-1234", progress=during("counts_and_sketches", lambda: live.add(events[1:])))
    assert live.add(events).events == 0
    files = [path for path in live.index.folder.rglob("*") if path.is_file()]
    assert not [path for path in files if b"leaver-1234" in path.read_bytes()]


def test_a_second_rewrite_is_refused_and_the_first_goes_on(live, monkeypatch):
    monkeypatch.setattr("r3rec.stores.disk.folder.WAIT_SECONDS", 0.1)

    def refit():
        with pytest.raises(StoreError, match="running a build, a refit or a forget"):
            live.refit()

    live.forget(USERS[0], progress=during("counts_and_sketches", refit))
    assert live.index.snapshot().log.find(USERS[0]) is None
