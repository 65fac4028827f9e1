"""A process that keeps an index open while others write to it."""

import asyncio
import gc
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager

import psutil
import pytest
from served import until
from shop import history, ids, signal, state_of, tiny_events, tiny_items

from r3rec import Recommender, StoreError
from r3rec.graph.batch import BLOCK, stream_batch
from r3rec.stores.index import QUICK_EVENTS, Index

ITEMS = tiny_items()["item_id"].to_list()
USERS = tiny_events()["user_id"].unique(maintain_order=True).to_list()


@contextmanager
def slow_loading(recommender):
    """The loading thread gets no further until the block ends."""
    with recommender.index._loading:
        yield
    recommender.index.settled()


def test_a_reader_does_not_wait_for_a_writers_transaction(live):
    Recommender.open(live.index.folder).add({"user_id": "early", "item_id": ITEMS[0]})
    with closing(
        sqlite3.connect(live.index.folder / "truth.sqlite", isolation_level=None)
    ) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        writer.execute("DELETE FROM events")
        for reader in (live, Recommender.open(live.index.folder)):
            assert [e["item_id"] for e in state_of(reader, user_id="early")["events"]] == ITEMS[:1]


def test_many_events_count_for_their_users_before_they_are_loaded(live):
    writer, kayak = Recommender.open(live.index.folder), {"item_id": "kayak", "title": "Kayak"}
    rows = [{"user_id": f"n{n}", "item_id": "kayak"} for n in range(QUICK_EVENTS + 1)]
    with slow_loading(live):
        writer.add([*rows, {"user_id": USERS[0], "item_id": "kayak"}], kayak)
        for user in ("n7", USERS[0]):
            assert (
                state_of(live, user_id=user)["events"] == state_of(writer, user_id=user)["events"]
            )
        assert signal(live, "kayak", "popularity") == 0
    assert live.recommend(user_id="n7") == writer.recommend(user_id="n7")


def test_a_new_generation_is_loaded_beside_the_one_in_use(live):
    writer, old = Recommender.open(live.index.folder), live.index.snapshot().generation
    sketch = state_of(live, history=[item for item, _ in history(live, USERS[0])])["neighbours"][0]
    with slow_loading(live):
        writer.forget(USERS[0])
        writer.refit()
        writer.remove(ITEMS[0])
        writer.add({"user_id": "late", "item_id": ITEMS[1]})
        assert live.index.snapshot().generation == old
        assert "no user" in live.recommend(user_id=USERS[0])["warnings"][0]
        assert sketch not in state_of(live, history=sketch["liked"])["neighbours"]
        assert set(ids(live.recommend(user_id="late", k=1000))) == set(ITEMS[2:])
    assert live.index.snapshot().generation == writer.index.snapshot().generation


def test_the_loading_thread_finishes_by_itself(live):
    writer = Recommender.open(live.index.folder)
    writer.refit()
    live.recommend()
    for thread in threading.enumerate():
        if thread.name == "r3rec-loader":
            thread.join(120)
    assert live.index.snapshot().revision == writer.index.snapshot().revision


def test_a_running_batch_returns_no_item_after_its_removal(live):
    best, requests = ids(live.recommend())[0], [{}] * (4 * BLOCK)
    stream = stream_batch(requests, live.context)
    assert best in ids(next(stream))
    Recommender.open(live.index.folder).remove(best)
    assert not any(best in ids(result) for result in stream)

    def removing_at_the_end():
        yield from requests
        live.remove(best)

    live.restore(best)
    assert not any(best in ids(result) for result in live.recommend_many(removing_at_the_end()))


FORKS = """
import multiprocessing, os, sys
from r3rec import Recommender
parent = Recommender.open(sys.argv[1])
request = {"history": ["p1"], "candidates": ["p7", {"item_id": "new", "title": sys.argv[2]}]}
expected = parent.recommend(history=["p1"])
parent.add({"user_id": "parent", "item_id": "p7", "event": "impression"})
parent.recommend(candidates=[{"item_id": "new", "title": "Wakes the encoder"}])

def child(n):
    own = parent if n % 2 else Recommender.open(sys.argv[1])
    is_right = own.recommend_many([{"history": ["p1"]}] * 300)[-1]["recommendations"][0]["item_id"]
    own.add({"user_id": f"child {n}", "item_id": "p7", "event": "impression"})
    return is_right, len(own.recommend(**request)["recommendations"])

with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map(child, range(4)) == [(expected["recommendations"][0]["item_id"], 2)] * 4
if not os.fork():  # as a web server's worker does, it ends through the interpreter's own exit
    sys.exit(parent.recommend(history=["p1"]) != expected)
assert os.wait()[1] == 0
assert parent.recommend(history=["p1"]) == expected
assert parent.index.settled().log.find("child 3")
"""


def test_forked_children_answer_and_add(live):
    command = [sys.executable, "-c", FORKS, live.index.folder, "Moka Pot"]
    threaded = os.environ | {"OMP_NUM_THREADS": "2"}  # it is their loss that hangs a child
    subprocess.run(command, env=threaded, check=True, timeout=200)


def test_forget_succeeds_while_other_processes_open_the_index(live):
    script = "import sys\nfrom r3rec import Recommender\nfor _ in iter(int, 1):\n"
    script += "    with Recommender.open(sys.argv[1]) as own: own.recommend(history=['p1'])\n"
    script += "    print(flush=True)"
    command = [sys.executable, "-c", script, live.index.folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as opener:
        try:
            opener.stdout.readline()
            assert all(live.forget(user) for user in USERS[:6])
            assert opener.poll() is None
        finally:
            opener.kill()


def test_files_are_released_by_close_and_by_a_new_generation(tiny_index, tmp_path):
    folder = shutil.copytree(tiny_index, tmp_path / "own.index")

    def held():
        process = psutil.Process()
        paths = [own.path for own in (*process.open_files(), *process.memory_maps())]
        return [path for path in paths if str(folder) in path]

    gc.disable()
    try:
        with Recommender.open(folder) as recommender:
            old = recommender.index.snapshot().generation
            recommender.graph.invoke({"user_id": USERS[1]})
            assert held()
            Recommender(Index(folder)).forget(USERS[0])
            recommender.index.settled()
            # Chroma's own threads close its database, a moment after it is told to.
            until(lambda: not [path for path in held() if old in path or "deleted" in path], 10)
        until(lambda: not held(), 10)
    finally:
        gc.enable()
    with pytest.raises(StoreError, match="was closed"):
        recommender.recommend()


def test_arecommend(live):
    async def several():
        return await asyncio.gather(*(live.arecommend(user_id=user) for user in USERS[:5]))

    assert asyncio.run(several()) == [live.recommend(user_id=user) for user in USERS[:5]]
