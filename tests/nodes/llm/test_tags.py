import llm_server as play
import pytest

from r3rec.data.errors import LLMError
from r3rec.nodes.llm.tags import LLMTagger

ITEMS = [{"item_id": f"sku-{i}", "title": f"Lamp {i}", "categories": "Home"} for i in range(20)]
TAGS = [[f"like lamp {i}", "gift idea"] for i in range(20)]


@pytest.fixture
def tag(server, tmp_path):
    server.behaviour = play.tagging

    def run(items, **settings):
        server.calls.clear()
        return LLMTagger(server.settings(**settings), tmp_path / "tags.sqlite")(items)

    return run


def test_items_are_tagged_in_batches_and_twins_once(server, tag):
    assert tag(ITEMS + ITEMS) == TAGS + TAGS
    assert sorted(len(call.titles) for call in server.calls) == [4, 8, 8]
    assert not any("sku-" in call.text or "logprobs" in call.body for call in server.calls)
    assert tag([]) == []


def test_only_new_or_changed_items_are_asked_about_again(server, tag):
    tag(ITEMS)
    changed = {**ITEMS[0], "description": "Now in brass."}
    assert tag([changed, *ITEMS[:0:-1]]) == [TAGS[0], *TAGS[:0:-1]]
    assert [call.titles for call in server.calls] == [{"1": "Lamp 0"}]
    tag(ITEMS, model="another")
    assert len(server.calls) == 3


def test_tags_are_read_after_the_thinking(server, tag):
    server.behaviour = play.after_thinking('{"tags": {"1": ["draft"]}}? No.</think>', play.tagging)
    assert tag(ITEMS[:1]) == TAGS[:1]


def test_a_run_of_moderated_items_does_not_stop_the_build(server, tag, caplog):
    flagged = play.error(403, "Your input was flagged.")
    server.behaviour = lambda call: flagged if "Dagger" in call.text else play.tagging(call)
    daggers = [{"item_id": str(i), "title": f"Dagger {i}"} for i in range(96)]
    assert tag(daggers + ITEMS) == [[]] * 96 + TAGS
    assert "96 of 116 items: moderation" in caplog.text


def test_a_stopped_build_resumes(server, tag):
    server.behaviour = play.in_turn(play.tagging, play.error(401))
    with pytest.raises(LLMError, match="API key"):
        tag(ITEMS, concurrency=1)
    server.behaviour = play.tagging
    assert tag(ITEMS) == TAGS
    assert not any("Lamp 0" in call.text for call in server.calls)


def test_a_failed_batch_is_reported_and_retried_next_time(server, tag, caplog):
    server.behaviour = lambda call: (
        play.error(500) if "Lamp 19" in call.text else play.tagging(call)
    )
    assert tag(ITEMS) == TAGS[:16] + [[]] * 4
    assert "4 of 20 items" in caplog.text and "HTTP 500" in caplog.text
    server.behaviour = play.tagging
    assert tag(ITEMS) == TAGS and len(server.calls) == 1


@pytest.mark.parametrize("count", [20, 4000])
def test_a_useless_server_is_an_error_and_is_not_asked_to_the_end(server, tag, count):
    server.behaviour = play.completion("I would rather not.")
    with pytest.raises(LLMError, match="not the JSON"):
        tag([{"item_id": str(i), "title": f"Lamp {i}"} for i in range(count)], retries=0)
    assert len(server.calls) < 400
