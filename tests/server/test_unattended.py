"""Refits, erasures, deaths and restarts."""

import http.client
import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import httpx
import psutil
import pytest
from served import Served, served, until
from shop import files_holding, history, tiny_events, tiny_items

from r3rec import Recommender
from r3rec.cli import main
from r3rec.server import upkeep
from r3rec.stores import erasure
from r3rec.stores.disk import folder as folders

ITEMS = tiny_items()["item_id"].to_list()
USERS = tiny_events()["user_id"].unique(maintain_order=True).to_list()


@contextmanager
def traffic(server):
    """Any request that fails, fails the test. Yields the users whose event was acknowledged."""
    acknowledged, stop = [], threading.Event()

    def run():
        for n in count():
            server.post("/events", {"user_id": f"steady-{n}", "item_id": ITEMS[n % 9]})
            acknowledged.append(f"steady-{n}")
            assert server.post("/recommend", {"user_id": acknowledged[-1]})["warnings"] == []
            if stop.wait(0.05):
                return

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run)
        try:
            yield acknowledged
        finally:
            stop.set()
        running.result()


@pytest.mark.slow
def test_a_servers_life(tiny_index, tmp_path):
    index, leaver = shutil.copytree(tiny_index, tmp_path / "tiny.index"), USERS[0]
    event = {"user_id": "survivor", "item_id": ITEMS[0], "event_id": "once"}
    with folders.rewriting(index), served(index) as server:  # no erasure can begin
        clients = server.one_client_for_each_worker()
        assert server.admin.delete(f"/users/{leaver}").status_code == 202
        for client in clients.values():
            result = client.post("/recommend", json={"user_id": leaver}).json()
            assert "no user" in result["warnings"][0]
        (victim, own), (_, other) = clients.items()
        assert own.post("/events", json=event).json()["events"] == 1
        victim.kill()
        assert other.post("/profile", json={"user_id": "survivor"}).json()["events"]
        for _ in range(5):  # new connections go to the one that is left
            assert server.client().get("/health").status_code == 200
        server.wait_for_workers(3)
        assert server.info()["erasures_pending"] == 1
    assert files_holding(index, leaver.encode())

    with served(index) as server:  # after kill -9 of all its processes
        assert server.post("/events", event)["skipped_events"] == 1
        with traffic(server) as acknowledged:
            until(lambda: not server.info()["erasures_pending"])
            assert files_holding(index, leaver.encode()) == []
            fitted_at = server.info()["fitted_at"]
            server.post("/refit")
            assert server.info()["refit_pending"]
            until(lambda: server.info()["upkeep"]["running"] == "refit")
            before_backup = list(acknowledged)
            with pytest.raises(SystemExit, match="0"):
                main(["backup", "--index", str(index), "--out", str(tmp_path / "copy")])
            until(
                lambda: (
                    not server.info()["refit_pending"] and not server.info()["upkeep"]["running"]
                )
            )
            assert server.info()["fitted_at"] > fitted_at
        in_hand = http.client.HTTPConnection("127.0.0.1", server.port)
        in_hand.request("GET", "/health")
        in_hand.getresponse().read()
        with folders.writing(index):  # it cannot finish yet
            body = json.dumps({"user_id": "last", "item_id": ITEMS[1]})
            in_hand.request("POST", "/events", body, {"content-type": "application/json"})
            server.process.terminate()
            until(lambda: server.workers() == [])
        assert json.load(in_hand.getresponse())["events"] == 1
        assert server.process.wait(60) == 0
        assert "Traceback" not in server.log()
    for folder, users in (index, [*acknowledged, "last"]), (tmp_path / "copy", before_backup):
        with Recommender.open(folder) as shop:
            assert {len(history(shop, user)) for user in [*users, "survivor"]} == {1}


def test_an_index_that_no_worker_can_open_ends_the_server(live):
    next(live.index.folder.glob("generation-*/derived/*")).unlink()
    server = Served(live.index.folder, [], {})
    try:
        assert server.process.wait(100) == 1
    finally:
        server.kill()
    assert "is damaged or missing" in server.log()
    assert "Traceback" not in server.log()


def test_a_refit_is_due_by_the_clock_only_after_a_change(live):
    assert upkeep.due(live.index, refit_every=1e-9) is None
    live.add({"user_id": "new", "item_id": ITEMS[0]})
    assert upkeep.due(live.index, refit_every=None) is None
    assert upkeep.due(live.index, refit_every=1e9) is None
    assert upkeep.due(live.index, refit_every=1e-9) == "refit"
    erasure.withdraw(live.index, ["new"])
    assert upkeep.due(live.index, refit_every=1e9) == "erasure"
    upkeep.ask_for_refit(live.index)
    assert upkeep.due(live.index, refit_every=None) == "refit"
    live.refit()
    assert upkeep.due(live.index, refit_every=1e-9) is None


def test_a_scheduled_refit_that_fails_shows_and_nothing_outlives_the_supervisor(live):
    live.add({"user_id": "new", "item_id": ITEMS[0]})
    with served(live.index.folder, "--refit-every", "1s", workers=1) as server:
        supervisor = psutil.Process(server.process.pid)
        refit = until(
            lambda: [own for own in supervisor.children() if own.nice() > supervisor.nice()]
        )
        refit[0].kill()
        until(lambda: server.info()["upkeep"] == {"running": None, "failures": 1})
        assert server.metric("r3rec_upkeep_failures") == 1

        def is_refused():
            try:
                return not server.client().get("/health")
            except httpx.TransportError:
                return True

        server.process.kill()
        until(is_refused)
