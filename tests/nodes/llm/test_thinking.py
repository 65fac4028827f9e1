"""Models that think before they answer, as each provider's server presents them."""

import json

import llm_server as play
import pytest
from llm_cases import case
from llm_server import Reply, completion, error

from r3rec.data.errors import LLMError
from r3rec.nodes.llm.judge import LLMJudge

ANSWER = play.favouring("Game 4")
DRAFT = json.dumps(
    {
        "verdicts": {str(key): "partial" for key in range(1, 21)},
        "reasons": [{"item": key, "why": "A draft about this game."} for key in range(1, 21)],
    }
)


def review(server, slates=1, **settings):
    return LLMJudge(server.settings(concurrency=1, **settings)).review([case()] * slates)


def sent(server):
    """The effort and the token limit of each call."""
    return [
        (body.get("reasoning_effort"), body.get("max_tokens", body.get("max_completion_tokens")))
        for body in (call.body for call in server.calls)
    ]


def is_the_answer(result):
    first = result["recommendations"][0]
    verdict = first["evidence"].get("llm", {}).get("verdict")
    return (result["judge"], first["title"], verdict) == ("llm", "Game 4", "Strong")


def thinker(tokens, refusals=None, off="none", cut=None):
    """Needs so many tokens, unless the effort is `off`. `refusals` are replies by effort."""

    def behave(call):
        effort = call.body.get("reasoning_effort")
        if effort in (refusals or {}):
            return refusals[effort]
        limit = call.body.get("max_tokens", call.body.get("max_completion_tokens"))
        if effort != off and limit < tokens:
            return cut or completion("", finish="length")
        return ANSWER(call)

    return behave


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("", "</think>"),
        ("<think>", "</think>"),
        ("<thought>", "</thought>"),
        ("[THINK]", "[/THINK]"),
        ("<seed:think>", "</seed:think>"),
        ("◁think▷", "◁/think▷"),
        ("<|channel>thought", "<channel|>"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
        ("analysis", "assistantfinal"),
    ],
)
def test_verdicts_scores_and_reasons_come_from_after_the_thinking(server, opening, closing):
    server.behaviour = ANSWER
    (plain,) = review(server)
    server.behaviour = play.after_thinking(f"{opening}\nPerhaps {DRAFT}. No.\n{closing}\n", ANSWER)
    (result,) = review(server)
    assert is_the_answer(result) and result["warnings"] == []
    assert result["recommendations"] == plain["recommendations"]


def test_thinking_that_is_only_in_the_tokens_does_not_score(server):
    def parsed_apart(call):
        reply = ANSWER(call)
        reply.body["choices"][0]["logprobs"]["content"].insert(0, play.token(f"{DRAFT}</think>"))
        return reply

    server.behaviour = parsed_apart
    (result,) = review(server)
    assert is_the_answer(result) and result["warnings"] == []


@pytest.mark.parametrize(
    ("text", "finish"),
    [
        (f"Perhaps {DRAFT}. But wait, the", "length"),
        (f"Perhaps {DRAFT[:-30]}", "length"),
        (f"{DRAFT} But wait, the", "length"),
        (f"Perhaps {DRAFT}</think>", "length"),
        (f'Perhaps {DRAFT}</think>{{"verdicts": {{"1": "no', "length"),
        (f"Perhaps {DRAFT}</think>I cannot decide.", "stop"),
        (f"[THINK]Perhaps {DRAFT}", "stop"),
    ],
    ids=range(7),
)
def test_a_draft_without_an_answer_is_no_answer(server, text, finish):
    server.behaviour = completion(text, finish=finish)
    assert review(server)[0]["recommendations"] == case()["candidates"]


@pytest.mark.parametrize("before", ["", "```json\n", f"{DRAFT}</think>Here it is: "], ids=range(3))
@pytest.mark.parametrize("tail", [',"reasons":[{"item":1,"why":"So </think> it', "}\n\n\n"])
def test_an_answer_that_is_cut_after_its_verdicts_stands(server, before, tail):
    cut = play.favouring("Game 4", tail=tail, finish="length")
    server.behaviour = play.after_thinking(before, cut)
    assert is_the_answer(review(server)[0]) and len(server.calls) == 1


def test_thinking_is_turned_off_where_it_can_be(server):
    server.behaviour = thinker(2000)
    assert is_the_answer(review(server)[0]) and sent(server) == [("none", 512)]


def gemini_error(message):
    return Reply([{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}], 400)


UNSUPPORTED = error(400, "Unsupported value: 'reasoning_effort' does not support 'none'.")
ALWAYS_THINKING = {
    "openai": ({"none": UNSUPPORTED}, "minimal"),
    "openrouter": ({"none": error(400, "Reasoning is mandatory for this endpoint.")}, "minimal"),
    "gemini": (
        {
            "none": gemini_error("Budget 0 is invalid. This model only works in thinking mode."),
            "minimal": gemini_error("Thinking level MINIMAL is not supported."),
        },
        "low",
    ),
}


@pytest.mark.parametrize("provider", ALWAYS_THINKING)
def test_a_model_that_must_think_gets_its_least_effort_and_room_for_it(server, provider):
    refusals, least = ALWAYS_THINKING[provider]
    server.behaviour = thinker(2000, refusals)
    results = review(server, slates=2, retries=0)
    assert all(is_the_answer(r) and r["usage"]["output_tokens"] == 100 for r in results)
    assert sent(server)[len(refusals) :] == [(least, 4096)] * 2


def test_an_openai_reasoning_model_that_refuses_most_parameters_is_paid_once(server):
    def behave(call):
        if "max_tokens" in call.body:
            return error(400, "Unsupported parameter. Use 'max_completion_tokens' instead.")
        for name in call.body.keys() & {"logprobs", "temperature"}:
            return error(400, f"Unsupported parameter: '{name}'.", param=name)
        return thinker(2000, {"none": UNSUPPORTED})(call)

    server.behaviour = behave
    (result,) = review(server, retries=0)
    assert is_the_answer(result) and result["usage"]["input_tokens"] == 1000


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "Unrecognized request argument supplied: reasoning_effort"),
        Reply({"detail": [{"type": "extra_forbidden", "loc": ["body"]}]}, 422),
        gemini_error("Request contains an invalid argument."),
    ],
)
def test_a_server_that_knows_no_effort_is_sent_none_again(server, refusal):
    server.behaviour = lambda call: refusal if "reasoning_effort" in call.body else ANSWER(call)
    assert all(map(is_the_answer, review(server, slates=2, retries=0)))
    assert sent(server) == [("none", 512), (None, 512), (None, 512)]


def test_one_rejected_slate_does_not_turn_thinking_on(server):
    rejection = error(400, "qwen3-thinking cannot read this prompt.")
    server.behaviour = play.in_turn(ANSWER, rejection, ANSWER)
    results = review(server, slates=3, model="qwen3-thinking")
    assert [r["judge"] for r in results] == ["llm", "local", "llm"]
    assert sent(server) == [("none", 512)] * 3


@pytest.mark.parametrize(
    "cut",
    [
        completion("", finish="length"),
        completion(f"Perhaps {DRAFT}. But", finish="length"),
        error(400, "Could not finish because max_tokens or model output limit was reached."),
    ],
    ids=["empty", "draft", "http 400"],
)
def test_a_model_that_thinks_regardless_gets_more_room_which_later_calls_keep(server, cut):
    server.behaviour = thinker(5000, off="never", cut=cut)
    assert all(map(is_the_answer, review(server, slates=2)))
    assert [limit for _, limit in sent(server)] == [512, 4096, 16_384, 16_384]


@pytest.mark.parametrize(("max_tokens", "limits"), [(None, [512, 4096, 16_384]), (700, [700])])
def test_a_cut_call_is_never_repeated_and_a_given_limit_never_passed(server, max_tokens, limits):
    server.behaviour = thinker(10**6, off="never")
    (result,) = review(server, retries=10, max_tokens=max_tokens)
    assert [limit for _, limit in sent(server)] == limits
    assert f"truncated at {limits[-1]} tokens" in result["warnings"][0]


@pytest.mark.parametrize(
    ("effort", "call"), [("high", ("high", 4096)), ("default", (None, 512))], ids=str
)
def test_a_given_effort_is_sent_as_it_is(server, monkeypatch, effort, call):
    monkeypatch.setenv("R3REC_LLM_REASONING_EFFORT", effort)
    assert review(server)[0]["judge"] == "llm" and sent(server) == [call]


def test_a_given_effort_that_is_refused_is_an_error_and_is_not_replaced(server):
    server.behaviour = error(400, '"double" does not support thinking')
    with pytest.raises(LLMError, match=r"effort 'high' .*does not support thinking"):
        review(server, reasoning_effort="high")
    assert len(server.calls) == 1


def test_thinking_that_is_counted_only_in_the_total_is_paid_for(server):
    def behave(call):
        reply = ANSWER(call)
        reply.body["usage"]["total_tokens"] += 900
        return reply

    server.behaviour = behave
    assert review(server)[0]["usage"]["output_tokens"] == 1000
