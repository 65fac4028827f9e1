import asyncio
import io
import json
import runpy
import sys
from pathlib import Path

import pytest
from langchain_core.utils.function_calling import convert_to_openai_tool
from llm_server import LLMServer, completion, in_turn
from shop import ids

from r3rec import InputError
from r3rec.cli import main


def found(tool, config=None, **arguments):
    return [item["id"] for item in json.loads(tool.invoke(arguments, config))["items"]]


def calling(**arguments):
    reply = completion(None, finish="tool_calls")
    function = {"name": "recommend", "arguments": json.dumps(arguments)}
    reply.body["choices"][0]["message"]["tool_calls"] = [
        {"id": "1", "type": "function", "function": function}
    ]
    return reply


def test_every_argument_is_optional_and_described_and_the_output_is_short(recommender):
    tool = recommender.as_tool()
    schema = tool.tool_call_schema.model_json_schema()
    assert not schema.get("required")
    assert all(own["description"] for own in schema["properties"].values())
    assert '"Garden"' in tool.description and '"price":{"min":3.5' in tool.description
    answer = tool.invoke({"query": "coffee grinder"})
    assert len(answer) < 1500 and json.loads(answer)["items"][0]["id"] == "p2"
    assert asyncio.run(tool.ainvoke({"query": "coffee grinder"})) == answer
    assert "Aquarium" in json.loads(tool.invoke({"describe": "categories"}))
    assert "Brenna" in json.loads(tool.invoke({"describe": "attributes"}))["brand"]


@pytest.mark.parametrize("user", ["u1", None])
def test_a_bound_user_is_not_the_models_to_choose(recommender, user):
    tool = recommender.as_tool(user_id=user)
    assert "user_id" not in tool.args
    assert "no such field" in tool.invoke({"user_id": "u2"})
    assert found(tool, {"configurable": {"user_id": "u2"}}) == ids(
        recommender.recommend(user_id=user, k=5)
    )


def test_a_user_can_be_bound_for_each_run(recommender):
    own = found(recommender.as_tool(), {"configurable": {"user_id": "u1"}}, user_id="u2")
    assert own == ids(recommender.recommend(user_id="u1", k=5))


def test_a_model_names_a_user_only_where_that_is_allowed(recommender):
    call = {"type": "tool_call", "id": "1", "name": "recommend", "args": {"user_id": "u2"}}
    theirs, tool = ids(recommender.recommend(user_id="u2", k=5)), recommender.as_tool()
    assert "user_id" not in json.dumps(convert_to_openai_tool(tool))
    for refused in (tool.invoke(call), asyncio.run(tool.ainvoke(call))):
        assert "no such field" in refused.content and refused.artifact is None
    assert found(tool, user_id="u2") == theirs
    staff = recommender.as_tool(any_user=True)
    assert "user_id" in staff.args and ids(staff.invoke(call).artifact) == theirs


def test_a_model_can_find_what_the_shopper_has_had(recommender):
    tool = recommender.as_tool(history=["p2"])
    assert "p2" not in found(tool, query="burr coffee grinder")
    assert "p2" in found(tool, query="burr coffee grinder", allow_repeats=True)


def test_a_model_can_only_narrow_what_is_bound(recommender):
    tool = recommender.as_tool(where={"brand": "Brenna"}, exclude_ids=["p2"], k=20)
    everything = found(tool, where={"$or": [{"price": {"$gt": 0}}]}, exclude_ids=["p1"])
    assert set(everything) == set(found(tool)) - {"p1"} and "p2" not in everything
    assert found(tool, where={"brand": "Torvik"}) == []
    with pytest.raises(InputError, match="'colour'"):
        recommender.as_tool(where={"colour": "red"})


def test_a_bad_call_comes_back_as_advice(recommender):
    tool = recommender.as_tool()
    assert "This catalogue has: brand" in tool.invoke({"where": {"colour": "red"}})
    assert "at k" in tool.invoke({"k": 500})


def test_the_graph_as_a_tool_requires_nothing(recommender):
    with pytest.warns(Warning, match="beta"):
        tool = recommender.graph.as_tool()
    assert not tool.tool_call_schema.model_json_schema().get("required")
    assert tool.invoke({"user_id": "u1"}) == recommender.recommend(user_id="u1")


def test_the_retriever_gives_matches_alone(recommender):
    retriever = recommender.as_retriever(user_id="u1", k=3)
    documents = retriever.invoke("coffee grinder")
    assert (documents[0].id, documents[0].metadata["price"]) == ("p2", 129)
    assert documents[0].page_content.startswith("Brenna Burr Coffee Grinder")
    assert asyncio.run(retriever.ainvoke("coffee grinder")) == documents
    cheap = retriever.invoke("coffee", where={"price": {"$lt": 5}})
    assert [document.id for document in cheap] == ["p6"]
    assert retriever.invoke("mortgage advice") == []


def test_the_command_line_takes_every_rule(recommender, sample_index, capsys):
    where, boost = {"price": {"$lt": 40}}, {"where": {"brand": "Thornby"}, "by": 2}
    flags = ["--user", "u3", "--shelf", "trending", "--query", "garden", "--avoid", "seeds"]
    flags += ["--where", json.dumps(where), "--boost", json.dumps(boost), "--max-per", "brand=2"]
    with pytest.raises(SystemExit) as exit:
        main(["recommend", "--index", str(sample_index), *flags, "--variety", "0", "--json"])
    assert exit.value.code == 0
    assert json.loads(capsys.readouterr().out) == recommender.recommend(
        user_id="u3",
        shelf="trending",
        query="garden",
        avoid=["seeds"],
        where=where,
        boost=[boost],
        max_per={"brand": 2},
        variety=0,
    )


def test_the_assistant_example_remembers_the_conversation(sample_index, monkeypatch, capsys):
    replies = in_turn(
        calling(query="coffee", user_id="u2"),
        calling(query="coffee grinder"),
        completion("Try the grinder."),
        calling(query="coffee", where={"price": {"$lt": 5}}, k=1),
        completion("Filters, then."),
    )
    with LLMServer(replies) as server:
        for name, value in {"INDEX": sample_index, "LLM_MODEL": "m", "LLM_URL": server.url}.items():
            monkeypatch.setenv(f"R3REC_{name}", str(value))
        monkeypatch.setenv("OPENAI_API_KEY", "not-for-this-server")
        monkeypatch.setattr(sys, "argv", ["assistant.py", "u1"])
        monkeypatch.setattr(sys, "stdin", io.StringIO("A coffee gift?\nCheaper, please.\n"))
        runpy.run_path(
            str(Path(__file__).parents[2] / "examples/assistant.py"), run_name="__main__"
        )
    assert capsys.readouterr().out.splitlines() == ["Try the grinder.", "Filters, then."]
    last = server.calls[-1]
    said = [(own["role"], own["content"]) for own in last.body["messages"]]
    refused, first, second = (text for role, text in said if role == "tool")
    assert (
        "no such field" in refused and "Burr Coffee Grinder" in first and "Paper Coffee" in second
    )
    assert [text for role, text in said if role == "user"] == ["A coffee gift?", "Cheaper, please."]
    assert "u1" not in json.dumps(last.body) and "not-for-this" not in last.headers["authorization"]
