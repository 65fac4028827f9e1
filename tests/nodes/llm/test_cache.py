import llm_server as play
import pytest
from llm_cases import case

from r3rec.data.errors import InputError
from r3rec.nodes.llm.judge import LLMJudge
from r3rec.nodes.llm.tags import LLMTagger


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "new" / "replies.sqlite"


def test_a_rerun_is_free_and_identical(server, cache):
    server.behaviour = play.in_turn(*map(play.guessing, range(9)))
    cases = [case(), case(), case(5)]
    first = LLMJudge(server.settings(), cache=cache).review(cases)
    server.calls.clear()
    again = LLMJudge(server.settings(), cache=cache)
    assert again.calls_needed([*cases, case(6)]) == 1
    assert again.review(cases) == first and not server.calls


def test_an_infinite_log_probability_survives_the_cache(server, cache):
    def with_infinity(call):
        reply = play.constant(call)
        for token in reply.body["choices"][0]["logprobs"]["content"]:
            token["top_logprobs"].append({"token": "?", "logprob": float("-inf")})
        return reply

    server.behaviour = with_infinity
    judge = LLMJudge(server.settings(), cache=cache)
    first = judge.review([case()])
    assert judge.review([case()]) == first and first[0]["warnings"] == []


def test_failed_replies_are_not_kept(server, cache):
    server.behaviour = play.in_turn(play.completion('{"verd', finish="length"), play.constant)
    judge = LLMJudge(server.settings(retries=0), cache=cache)
    assert [judge.review([case()])[0]["judge"] for _ in range(3)] == ["local", "llm", "llm"]
    assert len(server.calls) == 2


def test_the_key_covers_model_endpoint_prompt_limit_and_effort(server, cache):
    LLMJudge(server.settings(), cache=cache).review([case()])
    changes = [{"model": "b"}, {"url": f"{server.url}2"}, {"prompt": "judge/v1"}, {"max_tokens": 9}]
    for change in [*changes, {"reasoning_effort": "high"}]:
        assert LLMJudge(server.settings(**change), cache=cache).calls_needed([case()]) == 1


def test_the_file_holds_no_prompt_endpoint_or_key(server, cache):
    LLMJudge(server.settings(api_key="sk-made-up"), cache=cache).review([case()])
    kept = cache.read_bytes()
    assert b"verdicts" in kept
    assert not any(text in kept for text in [b"Harbour Masters", b"127.0.0.1", b"sk-made-up"])


def test_the_judge_and_the_tags_share_one_file_whatever_its_name(server, tmp_path):
    cache, items = tmp_path / "what? 50%25.sqlite", [{"item_id": "1", "title": "Lamp"}]
    server.behaviour = play.in_turn(play.constant, play.tagging)
    for _ in range(2):
        assert LLMJudge(server.settings(), cache=cache).review([case()])[0]["judge"] == "llm"
        assert LLMTagger(server.settings(), cache)(items) == [["like lamp", "gift idea"]]
    assert len(server.calls) == 2 and list(tmp_path.iterdir()) == [cache]


def test_another_file_is_refused_and_left_alone(server, tmp_path):
    (tmp_path / "notes.txt").write_text("my notes " * 50)
    with pytest.raises(InputError, match="cannot be used as a cache"):
        LLMJudge(server.settings(), cache=tmp_path / "notes.txt")
    assert (tmp_path / "notes.txt").read_text() == "my notes " * 50
