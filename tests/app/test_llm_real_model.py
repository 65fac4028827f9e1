"""Against a real Ollama server: `make test-llm`. A tiny model proves the wiring, never quality."""

import json
import os

import pytest
from typer.testing import CliRunner

from r3rec import LLMSettings, Recommender
from r3rec.cli import prompts
from r3rec.data.errors import LLMError
from r3rec.data.sample import sample_items
from r3rec.nodes.llm.tags import LLMTagger

pytestmark = pytest.mark.llm


@pytest.fixture
def settings():
    if "R3REC_TEST_LLM_URL" not in os.environ:
        pytest.fail("Run these tests through scripts/with_ollama.sh.")
    model, url = os.environ["R3REC_TEST_LLM_MODEL"], os.environ["R3REC_TEST_LLM_URL"]
    return LLMSettings(model=model, url=url, timeout=200, retries=0, concurrency=1, max_tokens=320)


def test_the_judge_scores_a_slate_from_log_probabilities(settings, sample_index):
    ids = sample_items()["item_id"].to_list()
    recommender = Recommender.open(sample_index, llm=settings)
    result = recommender.recommend(history=ids[:3], candidates=ids[3::7][:20], k=20)
    assert result["judge"] == "llm", result["warnings"]
    assert not any("log-probabilities" in warning for warning in result["warnings"])
    # Verdicts alone could give only three scores.
    assert len({item["evidence"]["llm"]["score"] for item in result["recommendations"]}) > 3
    assert result["usage"]["input_tokens"] > 500 and result["usage"]["output_tokens"] > 40


def test_an_unknown_model_is_a_clear_error(settings, sample_index):
    recommender = Recommender.open(sample_index, llm=settings.model_copy(update={"model": "nil"}))
    with pytest.raises(LLMError, match="does not serve the model 'nil'"):
        recommender.recommend(history=sample_items()["item_id"].to_list()[:1])


def test_tags(settings, tmp_path):
    items = [{"item_id": "1", "title": "Down Sleeping Bag"}, {"item_id": "2", "title": "Teapot"}]
    tags = LLMTagger(settings, tmp_path / "tags.sqlite")(items)
    assert len(tags) == 2 and any(tags)


def test_compare(settings, sample_index, tmp_path):
    arguments = f"compare judge/v1 judge/v2 --slates 2 --llm {settings.model} --llm-url "
    arguments += f"{settings.url} --llm-concurrency 1 --llm-timeout 200"
    paths = ["--index", sample_index, "--out", tmp_path, "--cache", tmp_path / "replies.sqlite"]
    environment = {"R3REC_LLM_MAX_TOKENS": str(settings.max_tokens), "R3REC_LLM_RETRIES": "0"}
    ran = CliRunner().invoke(prompts.app, [*arguments.split(), *map(str, paths)], env=environment)
    assert ran.exit_code == 0, ran.output
    figures = json.loads((tmp_path / "comparison.json").read_text())
    assert [(figures[s]["valid"], figures[s]["without_logprobs"]) for s in "ab"] == [(2, 0)] * 2
