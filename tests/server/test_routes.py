from concurrent.futures import ThreadPoolExecutor

import pytest
from shop import ids

REQUESTS = [
    {},
    {"user_id": "u1", "k": 3},
    {"history": ["p1", {"item_id": "p30", "rating": 1}], "detail": "brief"},
    {"history": ["p1"], "shelf": "together", "where": {"price": {"$lt": 30}}},
    {"query": "a tent for two", "avoid": ["stove"], "max_per": {"brand": 1}},
    {"user_id": 7, "k": 400},
]


def test_the_result_is_the_one_that_python_gives(shop, in_python):
    expected = [in_python.recommend(**request) for request in REQUESTS]
    assert [shop.post("/recommend", request) for request in REQUESTS] == expected
    assert shop.post("/recommend", REQUESTS) == expected
    assert shop.post("/recommend", []) == []


def test_concurrent_requests_share_batches_and_each_gets_its_own_answer(shop, in_python):
    requests = [{"user_id": f"u{n}", "k": n % 9} for n in range(1, 200)]
    before = shop.metric('r3rec_batch_size_count{lane="recommend"}')
    with ThreadPoolExecutor(24) as pool:
        answers = list(pool.map(lambda own: shop.admin.post("/recommend", json=own), requests))
    assert shop.metric('r3rec_batch_size_count{lane="recommend"}') - before < len(requests)
    for answer, expected in zip(answers, in_python.recommend_many(requests), strict=True):
        assert answer.status_code == (422 if "error" in expected else 200)
        assert answer.json().items() >= expected.items()


def test_a_wrong_request_in_a_list_fails_alone(shop):
    good, wrong, odd = shop.post("/recommend", [{"k": 2}, {"k": "many"}, 5])
    assert len(ids(good)) == 2
    assert (wrong["code"], wrong["field"], odd["code"]) == ("invalid_input", "k", "invalid_input")


EVENT = {"user_id": "wrong-rows", "item_id": "p1"}


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("/recommend", {"k": 0}, "k"),
        (
            "/recommend",
            {"history": [{"item_id": "p1", "timestamp": "soon"}]},
            "history.0.timestamp",
        ),
        ("/recommend", {"k": 1, "history": [{"item_id": "p1", "rating": 90}]}, "history"),
        ("/recommend", {"history": ["p1"], "candidates": ["nothing"]}, "candidates"),
        ("/recommend", {"where": {"colour": "red"}}, "where"),
        *(("/recommend", {key: "x"}, key) for key in ("index", "llm", "llm_url", "prompt")),
        ("/events", [EVENT, EVENT | {"ratng": 1}], "1.ratng"),
        ("/events", [EVENT, EVENT | {"rating": 90}], "1.rating"),
        ("/events", [EVENT | {"event": "teleport"}], "0.event"),
        ("/events", [EVENT | {"user_id": "undefined"}], "0.user_id"),
        ("/events", [EVENT, {"user_id": "a"}], "1.item_id"),
        ("/events", [EVENT | {"event_id": 1}, EVENT | {"event_id": 1, "rating": 2}], "1.event_id"),
        ("/events", ["/etc/hostname"], "0"),
        ("/events", "events.csv", None),
        ("/items", ["items.csv"], "0"),
        ("/items", [{"item_id": "p1", "price": "cheap"}], "0.price"),
        ("/items", [{"item_id": "p1", "titel": "Mug"}], "0.titel"),
    ],
)
def test_an_error_names_the_field_and_nothing_is_stored(shop, in_python, path, body, field):
    revision, response = in_python.index.snapshot().revision, shop.admin.post(path, json=body)
    assert response.status_code == 422
    assert response.json() | {"error": ""} == {"error": "", "code": "invalid_input", "field": field}
    assert in_python.index.snapshot().revision == revision


@pytest.mark.parametrize(
    ("method", "path", "content", "status", "code"),
    [
        ("POST", "/recommend", b'{"k": ', 400, "invalid_json"),
        ("POST", "/recommend", b'{"k": NaN}', 400, "invalid_json"),
        ("POST", "/recommend", b'{"query": "\\ud800"}', 400, "invalid_json"),
        ("POST", "/recommend", b"[" * 100_000, 400, "invalid_json"),
        ("POST", "/recommend", b"[" + b"{}," * 1000 + b"{}]", 413, "too_large"),
        ("POST", "/recommend", b"[" + b'{"k": 1000},' * 20 + b"{}]", 413, "too_large"),
        ("POST", "/events", b"[" + b"{}," * 10_000 + b"{}]", 413, "too_large"),
        ("GET", "/recommend", None, 405, "method_not_allowed"),
        ("GET", "/docs", None, 404, "not_found"),
        ("DELETE", "/users/nobody", None, 404, "not_found"),
        ("DELETE", "/items/nothing", None, 404, "not_found"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_other_errors_have_their_code_and_status(shop, method, path, content, status, code):
    headers = {"content-type": "application/json"}
    response = shop.admin.request(method, path, content=content, headers=headers)
    assert (response.status_code, response.json()["code"]) == (status, code)


def test_an_event_counts_in_the_next_request_on_each_worker_and_a_retry_once(shop):
    clients = list(shop.one_client_for_each_worker().values())
    assert len(clients) == 2
    for n, item in enumerate(["p1", "p50", "p90", "p130"]):
        event = {"user_id": "Both@Example.com", "item_id": item, "event_id": f"both-{n}"}
        assert clients[n % 2].post("/events", json=[event]).json()["events"] == 1
        for client in clients:
            events = client.post("/profile", json={"user_id": "both@example.com"}).json()["events"]
            assert (len(events), events[-1]["item_id"]) == (n + 1, item)
            assert client.post("/events", json=[event]).json()["skipped_events"] == 1


def test_concurrent_posts_share_transactions_and_concurrent_retries_count_once(shop):
    posts = [[{"user_id": f"c{n}", "item_id": "p3", "event_id": f"c{n}"}] for n in range(60)]
    before, batches = shop.info()["events"], 'r3rec_batch_size_count{lane="events"}'
    transactions = shop.metric(batches)
    with ThreadPoolExecutor(24) as pool:
        added = list(pool.map(lambda post: shop.post("/events", post), sorted(posts * 3, key=str)))
    assert sum(own["events"] for own in added) == shop.info()["events"] - before == 60
    assert shop.metric(batches) - transactions < len(added)


def test_an_item_is_added_changed_removed_and_restored(shop):
    def offered():
        request = {"include_categories": ["Boats"]}
        found = shop.post("/recommend", request)["recommendations"]
        return {own["item_id"]: own["attributes"] for own in found}

    kayak = {"item_id": "boats/7", "title": "Sea Kayak", "categories": ["Boats"], "product": "K"}
    assert shop.post("/items", [kayak | {"price": 3.125}])["items"] == 1
    assert offered() == {"boats/7": {"price": 3.125, "product": "K"}}
    assert shop.admin.get("/items", params={"q": "KAYAK sea"}).json()[0]["item_id"] == "boats/7"
    shop.post("/items", [{"item_id": "boats/7", "stock": 0}])
    assert offered() == {}
    shop.post("/items", [{"item_id": "boats/7", "stock": 2, "price": None}])
    assert offered()["boats/7"]["price"] == 3.125
    assert shop.admin.delete("/items/boats%2F7").json() == {"item_id": "boats/7", "removed": True}
    assert offered() == {}
    assert shop.admin.get("/items", params={"q": "boats/7"}).json() == []
    shop.post("/items/boats%2F7/restore")
    assert list(offered()) == ["boats/7"]


def test_metrics_add_up_over_the_workers_and_hold_no_id(shop):
    from prometheus_client.parser import text_string_to_metric_families

    series = 'r3rec_requests_total{route="delete_user",status="404"}'
    before = shop.metric(series)
    for client in shop.one_client_for_each_worker().values():
        client.delete("/users/a-secret-name")
    assert shop.metric(series) == before + 2
    text = shop.admin.get("/metrics").text
    names = {family.name for family in text_string_to_metric_families(text)}
    assert names >= {"r3rec_request_seconds", "r3rec_events_since_fit", "r3rec_erasures_pending"}
    assert "a-secret-name" not in text + shop.log()
