"""Errors in the forms that gateways and providers give them."""

import json
import time
from email.utils import formatdate

import llm_server as play
import pytest
from llm_cases import case
from llm_server import Reply, error

from r3rec.data.errors import LLMError
from r3rec.nodes.llm.judge import LLMJudge


def review(server, **settings):
    return LLMJudge(server.settings(**settings)).review([case()])[0]


def as_it_is(reply):
    return reply


def inside_a_200(reply):
    return Reply({"error": {**reply.body["error"], "code": reply.status}})


def inside_the_choice(reply):
    partial = play.completion('{"verd', finish="error")
    partial.body["choices"][0] |= inside_a_200(reply).body
    return partial


def from_provider(status, message):
    metadata = {"provider_name": "Acme", "raw": json.dumps({"error": {"message": message}})}
    return error(status, "Provider returned error", code=status, metadata=metadata)


everywhere = pytest.mark.parametrize("place", [as_it_is, inside_a_200, inside_the_choice])
FLAGGED = {"reasons": ["violence"], "flagged_input": "Cursed seed tray", "provider_name": "Acme"}
MODERATION = {
    "violence": error(403, "The model requires moderation.", metadata=FLAGGED),
    "prompt injection": error(403, "Request blocked: prompt injection patterns detected"),
    "management policy": error(400, "Filtered by our management policy.", code="content_filter"),
}


@pytest.mark.parametrize("cause", MODERATION)
def test_a_moderated_slate_falls_back_alone_and_at_once(server, cause):
    server.behaviour = lambda c: MODERATION[cause] if "Cursed" in c.text else play.constant(c)
    results = LLMJudge(server.settings()).review([case(name="Cursed"), case(), case()])
    assert [result["judge"] for result in results] == ["local", "llm", "llm"]
    (warning,) = results[0]["warnings"]
    assert "moderation blocked" in warning and cause in warning and "Cursed" not in warning
    assert len(server.calls) == 3


@everywhere
@pytest.mark.parametrize(
    ("status", "cause", "calls"),
    [(429, "rate limit", 3), (502, "failed", 3), (403, "rejected", 1), (404, "rejected", 1)],
)
def test_a_providers_error_is_named_and_stops_no_batch(server, place, status, cause, calls):
    server.behaviour = place(from_provider(status, "Acme is having a bad day."))
    (warning,) = review(server)["warnings"]
    assert cause in warning and str(status) in warning and "a bad day" in warning
    assert len(server.calls) == calls


@everywhere
def test_a_parameter_that_the_provider_refuses_is_dropped(server, place):
    refusal = place(from_provider(400, "logprobs is not supported"))
    server.behaviour = lambda call: refusal if "logprobs" in call.body else play.constant(call)
    assert review(server, retries=0)["judge"] == "llm"


def test_a_providers_error_in_plain_text_is_named(server):
    server.behaviour = error(429, "Provider returned error", metadata={"raw": "Busy upstream."})
    assert "Busy upstream." in review(server)["warnings"][0]


def test_a_run_of_one_error_has_one_cause_for_reports_to_count(server):
    server.behaviour = lambda call: from_provider(429, f"Try again in {len(server.calls)}.5s.")
    first, second = (review(server)["warnings"][0] for _ in range(2))
    assert first == second and "Try again" in first


def test_an_answer_with_an_empty_error_field_stands(server):
    server.behaviour = lambda call: Reply({**play.constant(call).body, "error": None})
    assert review(server)["warnings"] == []


@pytest.mark.parametrize(
    "body",
    [[], [7], {"error": 7}, {"error": {"metadata": 7, "details": [7]}}, {"error": {"code": []}}],
)
@pytest.mark.parametrize("status", [200, 400, 500])
def test_an_error_of_any_shape_ends_in_the_local_result(server, body, status):
    server.behaviour = Reply(body, status)
    assert review(server, retries=0)["judge"] == "local"


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (error(403, "Key limit exceeded.", code=403), "API key .*Key limit exceeded"),
        (Reply([{"error": {"message": "Please pass a valid API key"}}], 400), "refused the API"),
        (error(404, "Resource not found", code="404"), "/openai/v1"),
        (error(404, "No such deployment.", code="DeploymentNotFound"), "deployment's name"),
    ],
)
def test_what_no_slate_could_pass_is_an_error_with_advice(server, reply, advice):
    server.behaviour = reply
    with pytest.raises(LLMError, match=advice):
        review(server)


def retry_info(delay):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}]
    return Reply([{"error": {"code": 429, "message": "Slow down.", "details": details}}], 429)


SLOW_CLOCK = {"date": formatdate(1e9, usegmt=True), "retry-after": formatdate(1e9 + 1, usegmt=True)}


@pytest.mark.parametrize(
    ("reply", "milliseconds"),
    [
        (error(429, headers={"retry-after": "0.2"}), 200),
        (error(429, headers={"retry-after-ms": "200", "retry-after": "3600"}), 200),
        (error(503, headers=SLOW_CLOCK), 1000),
        (retry_info("0.2s"), 200),
    ],
)
def test_the_wait_that_a_server_asks_for_is_honoured(server, reply, milliseconds):
    server.behaviour = play.in_turn(reply, play.constant)
    result = review(server)
    assert result["judge"] == "llm" and result["usage"]["latency_ms"] >= milliseconds


@pytest.mark.parametrize(
    ("headers", "calls"),
    [
        ({"retry-after": formatdate(time.time() + 86_400, usegmt=True)}, 1),
        ({"retry-after-ms": "3600000"}, 1),
        ({"retry-after": formatdate(1e9, usegmt=True)}, 3),
        ({"retry-after": "soon", "retry-after-ms": "-1"}, 3),
    ],
)
def test_a_long_wait_is_not_begun_and_a_past_or_unreadable_one_is_none(server, headers, calls):
    server.behaviour = error(429, headers=headers)
    assert review(server)["judge"] == "local" and len(server.calls) == calls
