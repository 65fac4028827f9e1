import json
import subprocess
import sys
from importlib.metadata import version

import pytest
from shop import ids, tiny_events, tiny_items

from r3rec.cli import main, spread


@pytest.fixture
def r3rec(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return (stop.value.code, *capsys.readouterr())

    return run


def test_flags_take_several_values():
    assert spread(["x", "--history=a", "-1", "--json"]) == [
        "x",
        "--history=a",
        "--history",
        "-1",
        "--json",
    ]
    assert spread(["forget", "--user", "a", "b"]) == ["forget", "--user", "a", "--user", "b"]
    assert spread(["recommend", "--user", "a", "b"]) == ["recommend", "--user", "a", "b"]


def test_the_help_cuts_no_summary_short_and_the_version_is_told(r3rec, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    commands = r3rec("--help")[1].partition("Commands:")[2]
    assert "recommend" in commands and "..." not in commands
    assert r3rec("--version")[:2] == (0, f"r3rec {version('r3rec')}\n")


def test_the_life_of_an_index(r3rec, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    events, index = tiny_events(), ("--index", "shop.index")
    user, items = events["user_id"][0], tiny_items()["item_id"].to_list()
    for name, part in (
        ("a", events[:40]),
        ("b", events[40:-5]),
        ("c", events[-5:]),
        ("items", tiny_items()),
    ):
        part.write_csv(f"{name}.csv")

    code, out, err = r3rec("build", "--events", "a.csv", "b.csv", "--items", "items.csv", *index)
    assert (code, out) == (0, "")
    assert "item_id = item_id" in err
    assert "Training the judge" in err
    assert "Added 5 events" in r3rec("add", *index, "--events", "c.csv")[2]
    assert r3rec("remove", *index, "--item", *items[:2])[0] == 0
    assert r3rec("restore", *index, "--item", items[1])[0] == 0
    assert r3rec("forget", *index, "--user", user)[0] == 0
    held = json.loads(r3rec("info", *index, "--json")[1])
    assert (held["users"], held["removed_items"], held["events_since_fit"]) == (39, 1, 5)
    assert r3rec("refit", *index)[0] == 0
    assert "events_since_fit  0" in r3rec("info", *index)[1]


def test_json_is_all_that_is_printed(r3rec, sample_index, recommender):
    code, out, _ = r3rec(
        "recommend", "--index", sample_index, "--history", "p1", "ghost", "-k", 3, "--json"
    )
    assert (code, json.loads(out)) == (0, recommender.recommend(history=["p1", "ghost"], k=3))


def test_a_bad_line_gives_an_error_in_its_place(r3rec, sample_index, recommender, tmp_path):
    lines = [
        '{"user_id": "u1"}',
        "{oops",
        '{"candidates": ["ghost"]}',
        '{"history": ["p1"], "k": 1}',
    ]
    (requests := tmp_path / "requests.jsonl").write_text("\n".join(lines))
    code, out, _ = r3rec(
        "recommend", "--index", sample_index, "--requests", requests, "-k", 2, "--json"
    )
    first, broken, unknown, last = map(json.loads, out.splitlines())
    assert (code, first) == (0, recommender.recommend(user_id="u1", k=2))
    assert "line 2" in broken["error"]
    assert "'ghost'" in unknown["error"]
    assert len(ids(last)) == 1


def test_tables_say_which_request_they_answer(r3rec, sample_index, tmp_path):
    (requests := tmp_path / "requests.jsonl").write_text('{oops\n{"user_id": "u1"}')
    _, out, err = r3rec("recommend", "--index", sample_index, "--requests", requests)
    assert out.startswith("Request 2:") and "request 1" in err


def test_an_empty_result_prints_a_warning_and_no_table(r3rec, sample_index):
    _, out, err = r3rec("recommend", "--index", sample_index, "--include-categories", "Ghosts")
    assert out == "" and "'Ghosts'" in err


def test_one_event_is_singular(r3rec, live, tmp_path):
    (day := tmp_path / "day.csv").write_text(f"user_id,item_id\nann,{tiny_items()['item_id'][0]}")
    said = r3rec("add", "--index", live.index.folder, "--events", day)[2]
    assert "Added 1 event and 0 new or changed items." in said


def test_titles_are_never_markup_or_control_codes(r3rec, live):
    live.add(items=[{"item_id": "x", "title": "[red]Sale[/bold] :smile: \x1b[2J"}])
    code, out, _ = r3rec("recommend", "--index", live.index.folder, "--candidates", "x")
    assert code == 0
    assert "[red]Sale[/bold] :smile:" in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("build --events absent.csv --index new", "absent.csv"),
        ("build --events wrong.csv --index new", "item_id"),
        ("build --events wrong.csv --index new --set neighbours=0", "neighbours"),
        ("build --index new", "nothing to read"),
        ("recommend --index new --user 1", "no index at"),
        ("refit --index new", "no index at"),
        ("study nonsense", "no study"),
    ],
)
def test_a_mistake_gives_one_line(r3rec, tmp_path, monkeypatch, arguments, named):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "wrong.csv").write_text("user_id,colour\nann,red\n")
    code, out, err = r3rec(*arguments.split())
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert named in err
    assert not (tmp_path / "new").exists()


def test_the_demo_explains_the_sample(r3rec, sample_index):
    code, out, _ = r3rec("demo", "--index", sample_index)
    assert code == 0
    assert "synthetic" in out
    assert "Coffee" in out


def test_the_demo_does_not_pass_another_index_off_as_the_sample(r3rec, live):
    code, out, err = r3rec("demo", "--index", live.index.folder)
    assert (code, out) == (1, "") and "another index" in err


def test_serving_known_items_imports_no_heavy_library(sample_index):
    command = [
        "-X",
        "importtime",
        "-m",
        "r3rec",
        "recommend",
        "--index",
        sample_index,
        "--user",
        "u1",
    ]
    run = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "chromadb" in imported
    assert not imported & {
        "torch",
        "sentence_transformers",
        "lightgbm",
        "polars",
        "openai",
        "langgraph",
    }
