import asyncio
import json

import llm_server as play
import pytest
from blockbuster import blockbuster_ctx
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
from langsmith import get_tracing_context, tracing_context
from llm_server import server  # noqa: F401

from r3rec import Recommender
from r3rec.data.sample import sample_events, sample_items
from r3rec.nodes.llm.client.chat import Chat

IDS = sample_items()["item_id"].to_list()
USERS = sample_events()["user_id"].drop_nulls().unique().sort().to_list()
REQUEST = {"history": IDS[:3], "candidates": IDS[5:125:4], "k": 30}
KEY = "sk-made-up-4f9a77c1"


@pytest.fixture
def llm(request):
    running = request.getfixturevalue("server")
    running.behaviour = play.guessing()
    return running


@pytest.fixture
def judged(llm, sample_index):
    return Recommender.open(sample_index, llm=llm.settings(api_key=KEY))


def test_every_way_in_gives_one_answer_whatever_the_callers_order(judged, llm):
    backwards = {**REQUEST, "candidates": REQUEST["candidates"][::-1]}
    graph = judged.graph

    async def without_blocking():
        with blockbuster_ctx():
            return await graph.ainvoke(REQUEST)

    results = [
        judged.recommend(**REQUEST),
        *judged.recommend_many([backwards]),
        graph.invoke(backwards),
        asyncio.run(without_blocking()),
    ]
    assert {result["judge"] for result in results} == {"llm"}
    assert len(llm.calls) == 4 and len({call.text for call in llm.calls}) == 1
    assert all(r["recommendations"] == results[0]["recommendations"] for r in results)
    judged = ["llm" in item["evidence"] for item in results[0]["recommendations"]]
    assert judged == [True] * 20 + [False] * 10


def test_a_short_list_is_still_chosen_among_twenty(judged, llm):
    assert len(judged.recommend(user_id=USERS[0], k=3)["recommendations"]) == 3
    assert len(llm.calls[0].titles) == 20


def test_a_failing_server_gives_the_local_result_and_both_warnings(judged, llm, recommender):
    llm.behaviour = play.error(503)
    request = {"history": [*IDS[:3], "no-such-item"], "k": 5}
    result, local = judged.recommend(**request), recommender.recommend(**request)
    assert (result["judge"], result["recommendations"]) == ("local", local["recommendations"])
    assert result["warnings"][:-1] == local["warnings"] != [] and "503" in result["warnings"][-1]


def test_no_user_id_reaches_the_model_and_no_key_the_state(judged, llm):
    states = list(judged.graph.stream({"user_id": USERS[0]}, stream_mode="debug"))
    assert "Similar shopper" in llm.calls[0].text
    assert not [user for user in USERS if user in json.dumps(llm.calls[0].body)]
    assert KEY not in repr(states) and llm.url not in repr(states)


def test_a_tracer_is_given_what_the_privacy_section_says(judged, llm):
    def recorded(run):
        fields = [run.inputs, run.outputs, run.extra, run.serialized, run.error]
        return repr(fields) + "".join(map(recorded, run.child_runs))

    in_memory = RunCollectorCallbackHandler()
    judged.graph.invoke({"user_id": USERS[0]}, {"callbacks": [in_memory]})
    trace = "".join(map(recorded, in_memory.traced_runs))
    assert f"'user_id': '{USERS[0]}'" in trace and "Similar shopper" in trace and llm.url in trace
    assert KEY not in trace


def test_tracing_that_is_turned_off_stays_off_where_the_calls_are_made(judged, monkeypatch):
    seen, send = [], Chat._send

    def watched(*arguments):
        seen.append(get_tracing_context()["enabled"])
        return send(*arguments)

    monkeypatch.setattr(Chat, "_send", watched)
    with tracing_context(enabled=False):
        judged.recommend(**REQUEST)
        judged.graph.invoke(REQUEST)
    assert seen == [False, False]


def test_a_key_alone_sends_nothing(llm, sample_index, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", llm.url)
    assert Recommender.open(sample_index).recommend(**REQUEST)["judge"] == "local"
    assert not llm.calls


def test_tags_reach_the_keyphrases_and_the_key_no_file(llm, tmp_path):
    llm.behaviour = play.tagging
    built = Recommender.build(
        items=sample_items().select("item_id", "title").head(10),
        index=tmp_path / "shop.index",
        tags=llm.settings(api_key=KEY),
    )
    (item,) = built.recommend(candidates=IDS[:1])["recommendations"]
    assert "gift idea" in item["evidence"]["keyphrases"]
    files = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert KEY.encode() not in files and llm.url.encode() not in files
