import httpx
import pytest
from langgraph_sdk import get_sync_client
from servers import studio_server
from shop import ids


@pytest.fixture(scope="module")
def url(sample_index, tmp_path_factory):
    with studio_server(tmp_path_factory.mktemp("studio"), sample_index) as url:
        yield url


def test_stop_after_intent_edit_and_resume(url, recommender):
    client = get_sync_client(url=url, api_key=None)
    catalogue = recommender.index.snapshot().catalogue
    request = {"history": ["p1"], "candidates": catalogue.ids[::4], "k": 100}
    plain = client.runs.wait(None, "recommend", input=request)
    assert plain == recommender.recommend(**request)

    thread = client.threads.create()["thread_id"]
    client.runs.wait(thread, "recommend", input=request, interrupt_after=["intent"])
    state = client.threads.get_state(thread)
    assert set(state["values"]["intents"]) == {"Kitchen", "Coffee"}
    assert state["next"] == ["similar_users"]

    wanted = catalogue.words(catalogue.row(ids(plain)[-10])).categories[0]
    client.threads.update_state(thread, {"intents": {wanted: 1.0}}, as_node="intent")
    edited = client.runs.wait(thread, "recommend", input=None)

    def places(result):
        return sum(
            n
            for n, id in enumerate(ids(result))
            if wanted in catalogue.words(catalogue.row(id)).categories
        )

    assert places(edited) < places(plain)


def test_a_graph_of_ones_own_steps_through_the_recommender(url):
    client = get_sync_client(url=url, api_key=None)
    thread = client.threads.create()["thread_id"]
    client.runs.wait(thread, "chat", input={"history": ["p1"], "k": 3}, interrupt_before=["reply"])
    best = client.threads.get_state(thread)["values"]["recommendations"][0]
    assert best["title"] in client.runs.wait(thread, "chat", input=None)["reply"]


def test_other_web_pages_may_not_read_the_server(url):
    def allowed(origin):
        reply = httpx.get(f"{url}/info", headers={"Origin": origin}, trust_env=False)
        return reply.headers.get("access-control-allow-origin")

    assert allowed("https://smith.langchain.com") == "https://smith.langchain.com"
    assert allowed("https://elsewhere.example") is None
