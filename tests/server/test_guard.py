import http.client
import json
import os
import subprocess
import sys

import pytest
from served import ADMIN, READ, bearer

from r3rec.cli import main
from r3rec.server.routes import ROUTES
from r3rec.server.settings import Keys
from r3rec.server.wire import MAX_BODY

OPEN = {"GET /health"}
READABLE = {"POST /recommend", "POST /profile", "GET /info", "GET /metrics", "GET /items"}
READABLE |= {"GET /facets"}


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: f"{route.method} {route.path}")
def test_each_route_needs_its_key(shop, route):
    def status(**headers):
        path = route.path.replace("{id}", "u9")
        return shop.client().request(route.method, path, json={}, headers=headers).status_code

    name = f"{route.method} {route.path}"
    for wrong in ({}, bearer(ADMIN[:-1]), bearer(ADMIN + "0"), {"authorization": f"Basic {ADMIN}"}):
        assert status(**wrong) == (200 if name in OPEN else 401)
    assert status(**bearer(READ)) == (200 if name in OPEN | READABLE else 403)


def test_the_page_and_the_schema_need_no_key_and_the_page_cannot_be_framed(shop):
    assert shop.client().get("/openapi.json").json()["openapi"]
    page = shop.client().get("/", headers={"sec-fetch-site": "cross-site"})
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]


def test_with_keys_it_answers_behind_a_proxy(shop):
    proxied = {"host": "recs.shop.example", "x-forwarded-for": "192.0.2.1"}
    assert shop.admin.get("/info", headers=proxied).status_code == 200


def test_a_read_key_alone_lets_nobody_write(monkeypatch):
    monkeypatch.delenv("R3REC_API_KEY", raising=False)
    monkeypatch.setenv("R3REC_READ_KEY", READ)
    given = (b"", b"Bearer ", f"bearer {READ}".encode())
    assert list(map(Keys.from_environment().access, given)) == ["none", "none", "read"]


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_body_past_the_limit_is_refused_before_its_end(shop, is_chunked):
    connection = http.client.HTTPConnection("127.0.0.1", shop.port, timeout=20)
    connection.putrequest("POST", "/events")
    size = {"transfer-encoding": "chunked"} if is_chunked else {"content-length": MAX_BODY + 1}
    for header in (bearer(ADMIN) | size | {"content-type": "application/json"}).items():
        connection.putheader(*header)
    connection.endheaders()
    if is_chunked:
        connection.send(b"%x\r\n%s\r\n" % (MAX_BODY + 1, b" " * (MAX_BODY + 1)))
    response = connection.getresponse()
    assert (response.status, json.load(response)["code"]) == (413, "too_large")


def test_no_key_and_no_history_reaches_the_log(shop):
    request = {"user_id": "logged-user", "history": ["p101", {"item_id": "p102", "rating": 77}]}
    for key in (ADMIN, READ, "a-wrong-key"):
        shop.client(key).post("/recommend", json=request)
        shop.client(key).get("/items", params={"q": "logged-words"})
    assert "worker is ready" in shop.log()
    secrets = (ADMIN, READ, "a-wrong-key", "logged-", "p101", "p102")
    assert [own for own in secrets if own in shop.log()] == []


@pytest.mark.parametrize(
    ("options", "environment", "message"),
    [
        (["--host", "0.0.0.0"], {}, "Set R3REC_API_KEY"),
        (["--host", "::"], {"R3REC_READ_KEY": READ}, "Set R3REC_API_KEY"),
        (["--host", ""], {"R3REC_API_KEY": " "}, "Set R3REC_API_KEY"),
        (["--host", "localhost.example"], {}, "Set R3REC_API_KEY"),
        ([], {"R3REC_API_KEY": READ, "R3REC_READ_KEY": READ}, "must differ"),
        (["--refit-every", "soon"], {}, "such as 30m"),
        ([], {}, "There is no index"),
    ],
)
def test_it_refuses_to_start(monkeypatch, capsys, tmp_path, options, environment, message):
    """There is no index either, so not even a broken check could make it listen."""
    for name in ("R3REC_API_KEY", "R3REC_READ_KEY"):
        monkeypatch.setenv(name, environment.get(name, ""))
    with pytest.raises(SystemExit, match="1"):
        main(["serve", "--index", str(tmp_path), *options])
    assert message in capsys.readouterr().err


def test_a_port_in_use_is_one_line(shop):
    command = [sys.executable, "-m", "r3rec", "serve", "--index", shop.index]
    done = subprocess.run(
        [*command, "--port", str(shop.port)], env=os.environ, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stderr.startswith("error: Cannot listen on 127.0.0.1")
