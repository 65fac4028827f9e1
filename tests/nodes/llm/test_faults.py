import llm_server as play
import pytest
from llm_cases import case
from llm_server import Reply, completion, error

from r3rec.data.errors import LLMError
from r3rec.nodes.llm.judge import LLMJudge


def review(server, **settings):
    return LLMJudge(server.settings(**settings)).review([case()])[0]


def incomplete(call):
    return play.verdicts(call, dict.fromkeys(call.keys[:-1], (0.9, 0.05, 0.05)))


FAULTS = {
    "rate limit was reached (HTTP 429)": error(429, headers={"retry-after": "0"}),
    "failed (HTTP 500)": error(500),
    "failed (HTTP 502)": Reply("<html>Bad gateway</html>", 502),
    "connection to 127.0.0.1": Reply("", hang_up=True),
    "not a chat completion": Reply("<html>Sign in</html>"),
    "is not a chat completion": Reply({"choices": []}),
    "inside HTTP 200: Overloaded": Reply({"error": {"message": "Overloaded"}}),
    "refused": completion(None, refusal="I cannot help with that."),
    "model refused": completion("", finish="content_filter"),
    "truncated": completion('{"verdicts":{"1":"no","2":"par', finish="length"),
    "not the JSON": completion("Sure! I like the third one."),
    "incomplete: it judges 19 of 20": incomplete,
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_lasting_fault_ends_in_the_local_result_and_names_its_cause(server, cause):
    server.behaviour = FAULTS[cause]
    result = review(server)
    assert result["judge"] == "local" and result["recommendations"] == case()["candidates"]
    (warning,) = result["warnings"]
    assert cause in warning and len(server.calls) == 3


def test_passing_faults_are_retried_and_every_attempt_is_paid_for(server):
    server.behaviour = play.in_turn(error(503), incomplete, play.constant)
    result = review(server)
    assert (result["judge"], result["warnings"]) == ("llm", [])
    assert result["usage"]["input_tokens"] == 2000


@pytest.mark.parametrize("reply", [Reply("", delay=60), Reply("", drip=True)])
def test_a_silent_or_dripping_server_times_out(server, reply):
    server.behaviour = reply
    result = review(server, timeout=0.1, retries=1)
    assert result["judge"] == "local" and "timed out after 0.1 s" in result["warnings"][0]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (error(429, code="insufficient_quota"), "quota"),
        (error(402, "Add more credits.", code=402), "quota is used up (HTTP 402: Add more"),
        (error(429, headers={"retry-after": "3600"}), "rate limit"),
        (error(400, "The prompt exceeds the context length."), "exceeds the context length"),
    ],
)
def test_what_cannot_pass_soon_is_not_retried(server, reply, cause):
    server.behaviour = play.in_turn(play.constant, reply)
    _, result = LLMJudge(server.settings(concurrency=1)).review([case()] * 2)
    assert cause in result["warnings"][0] and len(server.calls) == 2


def test_one_failure_leaves_the_rest_of_a_batch(server):
    server.behaviour = lambda call: error(500) if "Cursed" in call.text else play.constant(call)
    results = LLMJudge(server.settings()).review([case(), case(name="Cursed"), case()])
    assert [result["judge"] for result in results] == ["llm", "local", "llm"]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (error(401, "Incorrect API key provided."), "refused the API key.*R3REC_LLM_API_KEY"),
        (error(403, "Forbidden"), "refused the API key"),
        (error(400, "Please pass a valid API key."), "refused the API key"),
        (error(404, "model 'double' not found"), "does not serve the model 'double'"),
        (error(400, "double is not a valid model ID"), "does not serve the model 'double'"),
        (Reply("404 page not found", 404), "ends in /v1"),
    ],
)
def test_a_wrong_key_model_or_path_is_an_error_that_stops_the_batch(server, reply, message):
    server.behaviour = Reply(reply.body, reply.status, delay=0.02)
    with pytest.raises(LLMError, match=message):
        LLMJudge(server.settings(concurrency=1)).review([case()] * 100)
    assert len(server.calls) < 50


def refusing(*names, status=400):
    def behave(call):
        for name in names:
            if name in call.body:
                hint = " Use 'max_completion_tokens' instead." * (name == "max_tokens")
                return error(status, f"Unsupported parameter: '{name}'.{hint}", param=name)
        return play.favouring("Game 4")(call)

    return behave


@pytest.mark.parametrize(
    ("names", "status"),
    [
        (["logprobs"], 400),
        (["logprobs"], 403),
        (["top_logprobs"], 422),
        (["response_format"], 400),
        (["reasoning_effort", "max_tokens", "temperature", "logprobs", "seed"], 400),
    ],
)
def test_refused_parameters_are_dropped_once_and_for_all(server, names, status):
    server.behaviour = refusing(*names, status=status)
    judge = LLMJudge(server.settings(retries=0))
    (result,) = judge.review([case()])
    assert result["judge"] == "llm" and result["recommendations"][0]["title"] == "Game 4"
    assert len(result["warnings"]) == ("logprobs" in names)
    body = server.calls[-1].body
    assert ("temperature" in body) == ("temperature" not in names)
    assert body.get("max_tokens", body.get("max_completion_tokens")) == 512
    server.calls.clear()
    judge.review([case()])
    assert len(server.calls) == 1


def test_a_reasoning_model_gives_log_probabilities_once_its_reasoning_is_off(server):
    server.behaviour = lambda call: (
        play.constant if call.body.get("reasoning_effort") == "none" else refusing("logprobs")
    )(call)
    assert review(server)["warnings"] == []


def test_an_error_that_echoes_every_parameter_costs_later_calls_none(server):
    server.behaviour = lambda call: error(422, f"Cannot read {call.body}")
    judge = LLMJudge(server.settings())
    assert judge.review([case()])[0]["judge"] == "local" and len(server.calls) <= 10
    server.behaviour = play.constant
    assert judge.review([case()])[0]["warnings"] == []
