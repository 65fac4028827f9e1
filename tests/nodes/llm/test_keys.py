import logging
import traceback

import llm_server as play
import pytest
from llm_cases import case

from r3rec.data.errors import InputError, LLMError
from r3rec.data.llm_settings import LLMSettings
from r3rec.nodes.llm.judge import LLMJudge

KEY = "sk-made-up-4f9a77c1"


def test_the_openai_account_is_kept_from_other_servers(server, monkeypatch):
    for name in ["OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"]:
        monkeypatch.setenv(name, KEY)
    assert LLMJudge(server.settings()).review([case()])[0]["judge"] == "llm"
    assert KEY not in str(server.calls) and "authorization" not in server.calls[0].headers


def test_the_openai_key_goes_to_the_server_that_it_was_set_with(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url + "/")
    settings = LLMSettings(model="double")
    assert settings.endpoint == server.url
    LLMJudge(settings).review([case()])
    assert server.calls[0].headers["authorization"] == f"Bearer {KEY}"


def test_an_unusable_openai_url_is_no_matter_to_another_server(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}?api-version=2024-10-21")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert LLMJudge(server.settings()).review([case()])[0]["judge"] == "llm"
    assert KEY not in str(server.calls)
    with pytest.raises(InputError, match="/openai/v1"):
        LLMJudge(LLMSettings(model="double"))


def test_a_quoted_error_names_neither_the_account_nor_the_path(server):
    server.behaviour = lambda call: play.error(400, f"org-Ab12 has called {call.path} too often")
    settings = server.settings(url=server.url.replace("/v1", "/s3cret/v1"))
    (warning,) = LLMJudge(settings).review([case()])[0]["warnings"]
    assert "too often" in warning and "Ab12" not in warning and "s3cret" not in warning


def test_our_own_key_goes_to_the_named_server_and_is_never_shown(server, monkeypatch):
    monkeypatch.setenv("R3REC_LLM_API_KEY", KEY + "\n")
    settings = server.settings()
    LLMJudge(settings).review([case()])
    assert server.calls[0].headers["authorization"] == f"Bearer {KEY}"
    assert KEY not in f"{settings!r} {settings.model_dump()} {settings.model_dump_json()}"


def test_settings_with_neither_a_url_nor_a_key_have_no_key_to_give(server):
    with pytest.raises(LLMError, match="--llm-url"):
        LLMSettings(model="double").key()


def test_a_redirect_is_not_followed(server):
    with play.LLMServer() as elsewhere:
        server.behaviour = play.Reply("", 307, {"location": f"{elsewhere.url}/chat/completions"})
        with pytest.raises(LLMError, match="HTTP 307"):
            LLMJudge(server.settings(api_key=KEY)).review([case()])
    assert not elsewhere.calls


@pytest.mark.parametrize("status", [200, 400, 401, 402, 403, 404, 429, 500])
def test_a_key_that_the_server_echoes_goes_no_further(server, caplog, status):
    server.behaviour = play.error(status, f"Got 'Bearer {KEY}', that is {KEY[:8]}***{KEY[-4:]}.")
    caplog.set_level(logging.DEBUG)
    try:
        shown = str(LLMJudge(server.settings(api_key=KEY)).review([case()]))
    except LLMError as error:
        shown = "".join(traceback.format_exception(error))
    for part in (KEY[:8], KEY[-4:] + "."):
        assert part not in shown + caplog.text


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"url": f"http://me:{KEY}@127.0.0.1/v1"}, "R3REC_LLM_API_KEY"),
        ({"url": f"http://127.0.0.1/v1?key={KEY}"}, "R3REC_LLM_API_KEY"),
        ({"url": "http://127.0.0.1/openai/deployments/d?api-version=2024-10-21"}, "/openai/v1"),
        ({"url": f"http://127.0.0.1/openai/v1?api-version=preview&key={KEY}"}, "no api-version"),
        ({"reasoning_effort": "off"}, "'none', 'minimal'"),
        ({"url": KEY}, "must look like"),
        ({"url": "localhost:11434"}, "must look like"),
        ({"url": "http://127.0.0.1:port"}, "must look like"),
        ({"key": KEY}, "key: there is no such"),
        ({"model": " "}, "model"),
        ({"concurrency": 0}, "concurrency"),
        ({"timeout": float("nan")}, "timeout"),
        ({"input_price": 1}, "both"),
    ],
)
def test_bad_settings_are_one_line_that_quotes_no_key(fields, message):
    with pytest.raises(InputError, match=message) as caught:
        LLMSettings(**{"model": "double", **fields})
    assert KEY not in str(caught.value) and "\n" not in str(caught.value)


def test_a_key_that_cannot_be_a_header_is_refused_before_any_call(server):
    with pytest.raises(LLMError, match="line break"):
        LLMJudge(server.settings(api_key=f"{KEY}\n{KEY}"))


def test_the_full_path_of_the_endpoint_is_understood(server):
    assert server.settings(url=f"{server.url}/chat/completions").endpoint == server.url
