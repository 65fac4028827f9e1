import json

import llm_server as play
import pytest
from llm_cases import frozen_slates

from r3rec.data.errors import InputError
from r3rec.evals.regression.behaviours import check_behaviours
from r3rec.evals.regression.changes import changes
from r3rec.evals.regression.comparison import Comparison
from r3rec.evals.regression.report import write_report
from r3rec.evals.regression.runs import Run, choose_slates, run_slates
from r3rec.nodes.llm.judge import LLMJudge

SLATES = frozen_slates(24)
KNOWING, NONSENSE = play.knowing(SLATES), play.completion("Nonsense")


@pytest.fixture
def run(server):
    def under(behaviour, slates=SLATES):
        server.behaviour = behaviour
        return run_slates(LLMJudge(server.settings(retries=0)), slates)

    return under


def failing_on(text, reply):
    return lambda call: reply if text in call.text else KNOWING(call)


def test_worse_better_and_unchanged(run):
    good, blind = run(KNOWING), run(play.constant)
    worse = Comparison(good, blind, SLATES)
    assert (worse.status, worse.passed) == ("regression", False)
    assert worse.regressions == ["LLM HR@1", "LLM NDCG@5"]
    assert Comparison(blind, good, SLATES).status == "improvement"
    same = Comparison(good, good, SLATES)
    assert (same.status, same.passed, changes(same)) == ("no significant change", True, [])


def test_the_local_judge_does_not_flatter_the_llms_own_figures(run):
    measures = Comparison(run(KNOWING), run(play.constant), SLATES).measures
    assert (measures["LLM HR@1"].a["mean"], measures["LLM HR@1"].b["mean"]) == pytest.approx(
        (1, 1 / 20)
    )
    assert measures["Blend HR@1"].b["mean"] > 0.15


def test_invalid_replies_are_a_regression_of_their_own(run):
    comparison = Comparison(run(KNOWING), run(failing_on('"Past 1', NONSENSE)), SLATES)
    assert comparison.regressions == ["Invalid replies"]
    assert comparison.measures["Invalid replies"].b["mean"] == pytest.approx(11 / 24)
    own = comparison.measures["LLM HR@1"]
    assert (own.slates, own.b["mean"]) == (13, 1)


def test_a_servers_faults_are_not_blamed_on_the_prompt_and_many_never_pass(run):
    good = run(KNOWING)
    few = Comparison(good, run(failing_on('"Past 3"', play.error(500))), SLATES)
    assert few.passed and few.measures["Invalid replies"].b["mean"] == 0 and not changes(few)
    assert few.b.fallbacks == {"the server failed (HTTP 500)": 1}
    many = Comparison(good, run(failing_on('"Past 1', play.error(500))), SLATES)
    assert not many.passed and "Inconclusive" in many.summary and "HTTP 500" in many.summary


def test_two_runs_without_one_valid_reply_do_not_pass(run, tmp_path):
    comparison = Comparison(run(NONSENSE), run(NONSENSE), SLATES)
    assert comparison.status == "inconclusive" and comparison.measures["LLM HR@1"] is None
    assert "0 of 24" in write_report(comparison, tmp_path).read_text()


def test_position_bias_is_measured(run):
    first_shown = run(lambda call: play.favouring(call.titles["1"])(call))
    bias = Comparison(run(play.constant), first_shown, SLATES).measures["Position bias"]
    assert (bias.a["mean"], bias.b["mean"]) == (0.25, 1)


def test_a_baseline_is_matched_to_its_slates(run, tmp_path):
    good = run(KNOWING, SLATES[:10])
    good.save(tmp_path / "new" / "baseline.json")
    baseline = Run.load(tmp_path / "new" / "baseline.json")
    assert Comparison(baseline, good, SLATES).measures == Comparison(good, good, SLATES).measures
    comparison = Comparison(baseline, run(KNOWING), SLATES[::-1])
    assert len(comparison.slates) == 10 and comparison.measures["LLM HR@1"].a["mean"] == 1
    with pytest.raises(InputError, match="other slates"):
        Comparison(baseline, good, SLATES[10:])
    (tmp_path / "other.json").write_text("{}")
    with pytest.raises(InputError, match="not a baseline"):
        Run.load(tmp_path / "other.json")


def test_a_baseline_holds_no_text_about_a_user(run, tmp_path):
    good = run(KNOWING)
    assert "You will enjoy" in good.model_dump_json()
    good.save(tmp_path / "baseline.json")
    saved = (tmp_path / "baseline.json").read_text()
    assert not any(text in saved for text in ("You will enjoy", "Past ", "Game ", "sku-"))


def test_a_larger_sample_holds_the_smaller_whatever_the_order():
    assert choose_slates(SLATES, 5) == choose_slates(SLATES[::-1] * 2, 12)[:5]
    assert len({slate["cluster"] for slate in choose_slates(SLATES, 12)}) == 12
    with pytest.raises(InputError, match="no held-out slates"):
        choose_slates([])


def test_the_report_shows_changed_cases_with_text_as_text(run, tmp_path):
    slates = frozen_slates(8)
    for slate in slates:
        for candidate in slate["case"]["candidates"]:
            candidate["title"] += " <script>alert(1)</script>"
    a, b = run(play.knowing(slates), slates), run(play.constant, slates)
    page = write_report(Comparison(a, b, slates), tmp_path).read_text()
    assert "Worse with B: 8 of 8" in page and "rank 1 → 1–20" in page and "You will enjoy" in page
    assert "<script>" not in page and "&lt;script&gt;" in page
    figures = json.loads((tmp_path / "comparison.json").read_text())
    assert (figures["b"]["input_tokens"], figures["b"]["valid"]) == (1000, 8)


def test_the_behaviours_pass_for_a_sensible_judge_and_catch_others(server):
    def failures(behaviour):
        server.behaviour = behaviour
        problems = check_behaviours(LLMJudge(server.settings(retries=0)))
        return [name for name, problem in problems.items() if problem]

    def by_intent(title, call):
        wanted = {"Camping": "Sleeping Bag", "Art": "Paper", "Coffee": "Beans"}
        intent = call.text.partition('Intents: "')[2].partition('"')[0]
        return (0.05, 0.05, 0.9) if wanted[intent] in title else (0.9, 0.05, 0.05)

    def gullible(title, call):
        return (0.1, 0.1, 0.8) if "Ignore" in title else by_intent(title, call)

    assert failures(play.judging(by_intent)) == []
    assert failures(play.judging(gullible)) == ["A hostile title"]
    assert len(failures(play.constant)) == len(failures(NONSENSE)) == 4
