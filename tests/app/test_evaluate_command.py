# ruff: noqa: F811
import json
import re
import shutil

import llm_server as play
import numpy as np
import pytest
from llm_server import server  # noqa: F401
from po4isr_double import ITEMS, slate, title, write_benchmark
from shop import tiny_events, tiny_items

from r3rec import Recommender
from r3rec.cli import main
from r3rec.evals.peer import export_splits
from r3rec.evals.po4isr import load_benchmark


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code


def benchmark(folder, out, *options, index=None):
    index = index or folder / "index"
    return run("benchmark", "games", "--data", folder, "--index", index, "--out", out, *options)


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """An invented benchmark, with its kept index and its report on the test slates."""
    folder = write_benchmark(tmp_path_factory.mktemp("benchmark"))
    assert benchmark(folder, folder, "--min-hr1", 0.3) == 0
    return folder


def test_the_report_pools_the_seeds_and_its_figures_follow_from_its_trials(folder):
    report = read(folder / "games-test.json")
    slates, catalogue = report["views"].values()
    assert (len(slates["trials"]), len(catalogue["trials"])) == (100, 20)
    assert report["data"]["sessions"] == 20
    assert list(slates["metrics"])[:2] == ["r3rec", "The paper's signals alone"]
    for name, figures in slates["metrics"].items():
        places = [trial["ranks"][name] for trial in slates["trials"]]
        hits = [(first == 1) / last for first, last in places]
        assert figures["HR@1"]["mean"] == pytest.approx(np.mean(hits))
    assert slates["lead"]["Popularity"]["HR@1"]["low"] > 0
    assert slates["metrics"]["r3rec"] != slates["metrics"]["The paper's signals alone"]
    in_lists = report["questions"]["next_item"]["metrics"]["r3rec"]["HR@10"]["mean"]
    assert in_lists == pytest.approx(catalogue["metrics"]["r3rec"]["HR@10"]["mean"])
    assert report["build"]["peak_megabytes"] > 50
    assert "quoted, not rerun" in (folder / "games-test.html").read_text(encoding="utf-8")


def test_a_kept_index_is_used_again_beside_a_peer(folder, tmp_path, capsys):
    digest = read(export_splits(load_benchmark("games", folder), tmp_path))["digest"]
    ranks = {"validation": {"slate": [[0, 19]] * 12, "catalogue": [[10, 0]] * 12}}
    system = {"name": "Constant", "chosen": {}, "tried": [{}], "ranks": ranks}
    (tmp_path / "games.ranks.json").write_text(json.dumps({"digest": digest, "systems": [system]}))
    assert benchmark(folder, tmp_path, "--split", "validation", "--peer", tmp_path) == 0
    report = read(tmp_path / "games-validation.json")
    assert report["build"] == read(folder / "games-test.json")["build"]
    assert "published" not in report
    assert re.search(r"Constant +0\.050 +0\.250 +0\.500", capsys.readouterr().out)


def test_a_missed_floor_fails_after_the_report_is_written(folder, tmp_path, capsys):
    data = shutil.copytree(folder / "po4isr", tmp_path / "po4isr") / "Dataset/games/ID"
    slates = np.load(data / "valid_candidate.npy")
    unrelated = [[int(own[0]) % 60 + 1, int(own[1])] for own in slates]
    np.save(data / "valid.npy", unrelated)
    options = "--split", "validation", "--min-hr1", 0.9, "--min-lead", 50
    assert benchmark(tmp_path, tmp_path, *options, index=folder / "index") == 1
    assert re.search(
        r"gate failed: HR@1 is 0\.\d+, below 0\.9; NDCG@10 is", capsys.readouterr().err
    )
    assert (tmp_path / "games-validation.html").exists()


def test_an_index_with_other_settings_data_or_later_events_is_refused(folder, tmp_path, capsys):
    assert benchmark(folder, tmp_path, "--set", "history_limit=7") == 1
    assert "built with history_limit=100" in capsys.readouterr().err
    other = write_benchmark(tmp_path / "other", train=[[1, 2, 3]])
    assert benchmark(other, tmp_path, index=folder / "index") == 1
    assert "not built from this benchmark" in capsys.readouterr().err
    changed = shutil.copytree(folder / "index", tmp_path / "changed")
    Recommender.open(changed).add(events=[{"user_id": "new", "item_id": "1"}])
    assert benchmark(folder, tmp_path, index=changed) == 1
    assert "has changed since" in capsys.readouterr().err


def test_a_small_log_is_evaluated_and_its_text_stays_text(tmp_path, capsys):
    items = [f"i{n},Mug <x{n}> & $ale" for n in range(25)]
    events = [f"u{n % 5},i{n * 7 % 24},{1_700_000_000 + n * 3600},{5 - n % 4}" for n in range(40)]
    events.append("u0,i24,1800000000,5")
    (tmp_path / "items.csv").write_text("\n".join(["item_id,title", *items]))
    (tmp_path / "events.csv").write_text("\n".join(["user_id,item_id,timestamp,rating", *events]))
    files = "--events", tmp_path / "events.csv", "--items", tmp_path / "items.csv"
    assert run("evaluate", *files, "--out", tmp_path / "out") == 0
    assert "these figures are rough" in capsys.readouterr().out
    groups = read(tmp_path / "out/evaluation.json")["views"]["slate"]["groups"]
    assert (groups["Warm target"]["trials"], groups["Cold target"]["trials"]) == (3, 1)
    page = (tmp_path / "out/evaluation.html").read_text(encoding="utf-8")
    assert "Mug &lt;x" in page and "<x" not in page
    assert "<svg" in page and not re.search(r'(src|href)="(?!#)', page)


def test_a_report_folder_that_is_a_file_stops_the_run_before_the_build(tmp_path, capsys):
    write_benchmark(tmp_path)
    (tmp_path / "taken").touch()
    assert benchmark(tmp_path, tmp_path / "taken") == 1
    assert "Cannot write the report" in capsys.readouterr().err
    assert not (tmp_path / "index").exists()


@pytest.fixture
def hard(folder, tmp_path):
    """Validation slates whose histories often mislead, and a server's way to their answers."""
    ids = shutil.copytree(folder / "po4isr", tmp_path / "po4isr") / "Dataset/games/ID"
    rng = np.random.default_rng(0)
    rows = [[n, n + 1 if n % 2 else int(rng.choice(ITEMS))] for n in range(1, 41)]
    offered = [slate(rng, target) for _, target in rows]
    np.save(ids / "valid.npy", rows)
    np.save(ids / "valid_candidate.npy", offered)
    answers = {
        frozenset(map(title, own)): title(row[1]) for own, row in zip(offered, rows, strict=True)
    }
    return lambda call: play.favouring(answers[frozenset(call.titles.values())])(call)


def ask(folder, out, server, count, *more):
    llm = "--llm", "double", "--llm-url", server.url, "--slates", count, "--cache", out / "replies"
    assert benchmark(out, out, "--split", "validation", *llm, *more, index=folder / "index") == 0
    return read(out / "games-validation.json")["llm"]


def test_a_model_that_knows_shows_its_gain_and_a_longer_run_resumes(
    folder, tmp_path, server, hard, capsys
):
    server.behaviour = hard
    ask(folder, tmp_path, server, 12, "--verdicts-only")
    assert "12 calls to double" in capsys.readouterr().err
    llm = ask(folder, tmp_path, server, 36, "--verdicts-only")
    said = capsys.readouterr()
    assert "24 calls to double, plus any retries; 12 replies are cached" in said.err
    assert len(server.calls) == llm["slates"] == 36 and "1,000 tokens in and 100 out" in said.out
    hits = {name: figures["HR@1"]["mean"] for name, figures in llm["metrics"].items()}
    assert hits["The LLM alone"] == hits["The blend"] == 1 and hits["The local judge"] < 0.7
    assert hits["Chance"] == pytest.approx(0.05) and llm["gain"]["The blend"]["HR@1"]["low"] > 0
    assert "The LLM alone" in (tmp_path / "games-validation.html").read_text(encoding="utf-8")


def test_with_a_random_model_the_blend_loses_nothing(folder, tmp_path, server, hard):
    server.behaviour = lambda call: (
        play.error(500) if call.text == server.calls[0].text else play.guessing()(call)
    )
    llm = ask(folder, tmp_path, server, 40)
    assert llm["metrics"]["The blend"] == llm["metrics"]["The local judge"]
    assert llm["gain"]["The LLM alone"]["HR@1"]["high"] < 0
    assert sum(llm["fallbacks"].values()) == 1


def test_a_study_asks_each_question_and_the_llm_under_each_variant(tmp_path, server, capsys):
    tiny_events().write_csv(tmp_path / "shop.csv")
    tiny_items().write_csv(tmp_path / "items.csv")
    files = "--events", tmp_path / "shop.csv", "--items", tmp_path / "items.csv", "--out", tmp_path
    llm = "--llm", "double", "--llm-url", server.url, "--slates", 3
    assert run("study", "short_days", *files, *llm) == 0
    findings = read(tmp_path / "shop-short_days.json")
    assert list(findings) == ["default", "short_days=15", "short_days=60"]
    varied = findings["short_days=15"]
    assert "NDCG@10" in varied["all signals"]["questions"]["next_visit"]["change"]
    assert varied["LLM"]["llm"]["slates"] == 3
    assert f"{len(server.calls)} calls to double" in capsys.readouterr().err
    assert run("evaluate", *files, *llm) == 0
    report = read(tmp_path / "evaluation.json")["llm"]
    assert report["metrics"]["The LLM alone"] == report["metrics"]["Chance"]
