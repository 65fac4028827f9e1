import json
import re
import shutil
from pathlib import Path

import llm_server as play
import pytest
from llm_server import server  # noqa: F401

from r3rec import Recommender
from r3rec.cli import main
from r3rec.data.sample import sample_items
from r3rec.evals.regression.runs import choose_slates
from r3rec.prompts.loader import load_prompt
from r3rec.stores.index import Index

IDS = sample_items()["item_id"].to_list()
REQUEST = f"--history {' '.join(IDS[:3])} --candidates {' '.join(IDS[10:100:10])}"


@pytest.fixture
def llm(request):
    return request.getfixturevalue("server")


@pytest.fixture
def r3rec(llm, sample_index, tmp_path, monkeypatch, capsys):
    """Runs a command beside a copy of the sample index. LLM stands for the double's options."""
    shutil.copytree(sample_index, tmp_path / "shop.index")
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        with pytest.raises(SystemExit) as stopped:
            main(line.replace("LLM", f"--llm double --llm-url {llm.url}").split())
        printed = capsys.readouterr()
        assert stopped.value.code == status, printed
        return printed

    return run


@pytest.fixture
def slates(sample_index):
    return choose_slates(Index(sample_index).frozen_slates(), 60)


def test_list_and_show_need_no_index(r3rec):
    assert f"judge/v2  {load_prompt('judge/v2').hash}" in r3rec("prompts list").out
    assert "sleeping bag" in r3rec("prompts show judge/v1 --json").out
    assert "Down Sleeping Bag" in r3rec("prompts show tags/v1").out
    assert r3rec("prompts show --source").out == load_prompt("judge/v3").source


def test_show_prints_what_recommend_sends_and_makes_no_call(r3rec, llm):
    shown = json.loads(r3rec(f"prompts show judge/v1 --json --index shop.index {REQUEST}").out)
    assert not llm.calls
    options = "--prompt judge/v1 --input-price 1 --output-price 10 --json"
    result = json.loads(r3rec(f"recommend --index shop.index LLM {options} {REQUEST}").out)
    assert [call.body["messages"] for call in llm.calls] == [shown]
    assert (result["judge"], result["usage"]["cost"]) == ("llm", pytest.approx(0.002))


@pytest.mark.parametrize(("knows", "weights"), [(True, (0.3, 1)), (False, (0, 0))])
def test_calibrate_stores_a_weight_that_recommend_then_uses(r3rec, llm, slates, knows, weights):
    llm.behaviour = play.knowing(slates) if knows else play.guessing()
    # The local judge seldom misses on the sample, so even an oracle needs many slates to show.
    printed = r3rec("calibrate --index shop.index LLM --slates 60")
    assert 55 <= len(llm.calls) <= 60  # two visitors with one history share a call
    assert f"{len(llm.calls)} calls" in printed.err and "60 valid replies" in printed.out
    stored = Index(Path("shop.index")).calibration(f"double@{load_prompt('judge/v3').hash}")
    assert weights[0] <= stored["weight"] <= weights[1]

    local = json.loads(r3rec(f"recommend --index shop.index --json {REQUEST}").out)
    first, *_, last = (item["title"] for item in local["recommendations"])
    llm.behaviour = play.favouring(last)
    blended = json.loads(r3rec(f"recommend --index shop.index --json LLM {REQUEST}").out)
    assert blended["recommendations"][0]["title"] == (last if knows else first)


def test_a_broken_prompt_fails_against_a_saved_baseline(r3rec, llm, slates):
    llm.behaviour = play.knowing(slates)
    options = "--index shop.index LLM --slates 16 --save-baseline base.json"
    first = r3rec(f"prompts compare judge/v2 judge/v2 {options}")
    assert "20 calls" in first.err and len(llm.calls) == 20 and "No significant" in first.out
    baseline = Path("base.json").read_bytes()

    again = r3rec(f"prompts compare judge/v2 judge/v2 {options}")
    assert "0 calls" in again.err and len(llm.calls) == 20 and again.out == first.out

    source = load_prompt("judge/v2").source
    Path("broken.jinja").write_text(source.replace("{{ item.title }}", '"an item"'))
    failed = r3rec(f"prompts compare base.json broken.jinja {options}", status=1)
    assert "Regression: B (broken.jinja) is worse" in failed.out
    page = Path(failed.out.rpartition("The cases that changed: ")[2].strip())
    assert re.search("Worse with B: 1[3-6] of 16", page.read_text())  # a guess can be right
    assert Path("base.json").read_bytes() == baseline


def kept_files():
    return sorted(p.name for p in Path().rglob("*") if p.stem in ("comparison", "replies"))


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("calibrate", ["replies.sqlite"]),
        (
            "prompts compare judge/v1 judge/v2",
            ["comparison.html", "comparison.json", "replies.sqlite"],
        ),
    ],
)
def test_forget_erases_the_replies_and_reports_about_an_indexs_users(r3rec, line, kept):
    r3rec(f"{line} --index shop.index LLM --slates 12")
    assert kept_files() == kept
    r3rec("forget --index shop.index --user u1")
    assert kept_files() == []


def test_a_forget_during_a_comparison_leaves_nothing_behind(r3rec, llm):
    def forget_first(call):
        Recommender.open("shop.index").forget("u1")
        return play.constant(call)

    llm.behaviour = play.in_turn(forget_first, play.constant)
    line = "prompts compare judge/v1 judge/v2 --index shop.index LLM --slates 2 --llm-concurrency 1"
    assert "rewritten during the run" in r3rec(line, status=1).err
    assert kept_files() == []


def test_a_named_cache_and_report_folder_are_used(r3rec):
    places = "--cache mine/replies.sqlite --out mine"
    r3rec(f"prompts compare judge/v1 judge/v2 --index shop.index LLM --slates 2 {places}")
    assert sorted(p.name for p in Path("mine").iterdir()) == kept_files() != []


def test_show_warns_of_an_unknown_user_and_needs_no_request(r3rec):
    assert "no user 'ghost'" in r3rec("prompts show --index shop.index --user ghost").err
    assert r3rec("prompts show --index shop.index").out == r3rec("prompts show").out


def test_the_environment_names_the_model_only_where_one_is_needed(r3rec, llm, monkeypatch):
    monkeypatch.setenv("R3REC_LLM_MODEL", "from-the-environment")
    monkeypatch.setenv("R3REC_LLM_URL", llm.url)
    r3rec("recommend --index shop.index --user u1")
    assert not llm.calls
    r3rec("prompts check", status=1)
    assert {call.body["model"] for call in llm.calls} == {"from-the-environment"}


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("recommend --index shop.index --user u1", 0),
        ("calibrate --index shop.index --slates 12", 0),
        ("prompts compare judge/v1 judge/v2 --index shop.index --slates 2", 0),
        ("prompts check", 1),
    ],
)
def test_the_reasoning_effort_reaches_the_server(r3rec, llm, line, status):
    r3rec(f"{line} LLM --reasoning-effort high", status)
    assert {call.body["reasoning_effort"] for call in llm.calls} == {"high"}


def test_check_fails_a_judge_without_an_opinion(r3rec):
    assert r3rec("prompts check LLM", status=1).out.count("FAIL") == 4


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("prompts show judge/v7", "judge/v1, judge/v2"),
        ("prompts show --user 1", "--index"),
        ("prompts compare judge/v1 judge/v2 LLM", "--index DIR, or --benchmark"),
        ("prompts compare judge/v1 tags/v1 LLM --index shop.index", "cannot be rendered"),
        ("prompts compare gone.json judge/v2 LLM --index shop.index", "cannot be read"),
        ("prompts compare judge/v1 judge/v2 LLM --index shop.index --out /dev/null", "report"),
        ("recommend --index shop.index --pure-llm", "add --llm"),
    ],
)
def test_a_mistake_is_one_line_and_costs_no_call(r3rec, llm, line, message):
    (said,) = r3rec(line, status=1).err.splitlines()
    assert message in said and not llm.calls
