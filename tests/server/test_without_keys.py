"""One worker with no keys, a short queue and an LLM."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from llm_server import LLMServer, constant, error
from served import served, until
from shop import ids, tiny_items

from r3rec import Recommender
from r3rec.stores.disk import folder as folders

ITEM = tiny_items()["item_id"][0]
REQUEST = {"history": [ITEM]}


@pytest.fixture(scope="module")
def llm():
    with LLMServer() as running:
        yield running


@pytest.fixture(scope="module")
def server(tiny_index, tmp_path_factory, llm):
    index = shutil.copytree(tiny_index, tmp_path_factory.mktemp("open") / "tiny.index")
    judge = "--llm", "double", "--llm-url", llm.url, "--llm-deadline", 3, "--llm-concurrency", 1
    with served(index, *judge, workers=1) as running:
        yield running


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"host": "rebound.example"}, "forbidden_host"),
        ({"host": "localhost.rebound.example:8000"}, "forbidden_host"),
        ({"host": "127.0.0.1.rebound.example"}, "forbidden_host"),
        ({"x-forwarded-for": "192.0.2.1"}, "forbidden_host"),
        ({"origin": "https://other.example"}, "forbidden_origin"),
        ({"origin": "http://127.0.0.1:1"}, "forbidden_origin"),
        ({"origin": "null"}, "forbidden_origin"),
        ({"sec-fetch-site": "same-site"}, "forbidden_origin"),
    ],
)
def test_another_page_or_name_can_neither_read_nor_write(server, headers, code):
    event = [{"user_id": "intruder", "item_id": ITEM}]
    for method, path in ("GET", "/info"), ("POST", "/events"), ("POST", "/refit"):
        response = server.admin.request(method, path, json=event, headers=headers)
        assert (response.status_code, response.json()["code"]) == (403, code)
        assert "access-control-allow-origin" not in response.headers
    assert (server.info()["events_since_fit"], server.info()["refit_pending"]) == (0, False)


def test_its_own_names_are_served_but_no_form(server):
    for host in ("localhost:8000", "[::1]:8000", "127.0.0.1"):
        headers = {"host": host, "origin": f"http://{host}"}
        assert server.admin.get("/info", headers=headers).status_code == 200
    as_text = server.admin.post("/events", content="[]", headers={"content-type": "text/plain"})
    assert as_text.status_code == 415


def test_the_llm_judges_and_a_refusal_falls_back(server, llm):
    llm.behaviour = constant
    assert server.post("/recommend", REQUEST)["judge"] == "llm"
    llm.behaviour = error(401)
    result = server.post("/recommend", REQUEST)
    assert result["judge"] == "local"
    assert "refuses the key" in result["warnings"][-1]
    assert llm.url not in str(result)


def test_a_slow_llm_has_a_deadline_and_blocks_no_other_request(server, llm):
    release, calls = threading.Event(), len(llm.calls)
    llm.behaviour = lambda call: release.wait(60) and constant(call)
    with ThreadPoolExecutor(4) as pool:
        waiting = pool.submit(server.post, "/recommend", [REQUEST] * 6)
        until(lambda: len(llm.calls) > calls)
        assert "too many" in server.post("/recommend", REQUEST)["warnings"][-1]
        assert server.admin.get("/health").json() == {"status": "ready"}
        assert not waiting.done()
        results = waiting.result()
    release.set()
    assert sum("over 3 seconds" in own["warnings"][-1] for own in results) == 4
    local = ids(Recommender.open(server.index).recommend(**REQUEST))
    assert [(own["judge"], ids(own)) for own in results] == [("local", local)] * 6
    assert server.metric('r3rec_llm_fallbacks_total{cause="deadline"}') == 4


def test_overload_is_refused_while_the_queue_stands_and_reads_go_on(server, llm):
    llm.behaviour = constant

    def remove(_):
        return server.admin.post(f"/items/{ITEM}/restore")

    with ThreadPoolExecutor(80) as pool:
        with folders.writing(server.index):  # so the queue cannot move
            calls = [pool.submit(remove, n) for n in range(80)]
            until(lambda: sum(call.done() for call in calls) == 15)
            refused = [call.result() for call in calls if call.done()]
            assert server.post("/recommend", {})["recommendations"]
        statuses = [call.result().status_code for call in calls]
    assert {(r.status_code, r.json()["code"], r.headers["retry-after"]) for r in refused} == {
        (503, "overloaded", "1")
    }
    assert statuses.count(200) == 65
