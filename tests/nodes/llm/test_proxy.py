import os

import llm_server as play
import pytest
from llm_cases import case

from r3rec.nodes.llm.client.connection import is_loopback
from r3rec.nodes.llm.judge import LLMJudge


@pytest.fixture
def proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with play.LLMServer() as running:
        yield running


@pytest.mark.parametrize("host", ["127.0.0.1", "127.1"])
@pytest.mark.parametrize(
    ("variable", "scheme"),
    [
        ("HTTP_PROXY", "http"),
        ("all_proxy", "http"),
        ("ALL_PROXY", "socks5"),
        ("OPENAI_PROXY", "http"),
    ],
)
def test_a_call_to_this_machine_goes_to_no_proxy(
    server, proxy, monkeypatch, host, variable, scheme
):
    monkeypatch.setenv(variable, f"{scheme}://127.0.0.1:{proxy.server_port}")
    settings = server.settings(url=server.url.replace("127.0.0.1", host), api_key="sk-made-up")
    assert LLMJudge(settings).review([case()])[0]["judge"] == "llm"
    assert len(server.calls) == 1 and not proxy.calls


def test_a_call_to_another_machine_goes_through_the_proxy(server, proxy, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{proxy.server_port}")
    monkeypatch.setattr("r3rec.nodes.llm.client.connection.is_loopback", lambda host: False)
    LLMJudge(server.settings()).review([case()])
    assert [call.path for call in proxy.calls] == [f"{server.url}/chat/completions"]
    assert not server.calls


def test_which_hosts_are_this_machine():
    own = ["localhost", "localhost.", "llm.localhost", "127.8.0.2", "::1", "::ffff:127.0.0.1"]
    others = ["localhost.example", "127.0.0.1.example", "notlocalhost", "192.0.2.1", "2001:db8::1"]
    assert all(map(is_loopback, [*own, "0.0.0.0", "::"])) and not any(map(is_loopback, others))
