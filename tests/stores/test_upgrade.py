"""Indexes that 0.1.0 wrote. Their files are never made again."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from shop import files_holding, history, ids, state_of, tiny_events, tiny_items
from stored_formats import unpacked

from r3rec import Recommender
from r3rec.cli import main

HERE = Path(__file__).parent


def assert_whole(recommender, expected):
    held = recommender.info()
    assert {name: held[name] for name in expected["info"]} == expected["info"]
    assert (held["format"], held["settings"]["history_limit"]) == (2, 60)
    for user in ("fresh", "session:o2"):
        assert history(recommender, user) == [tuple(own[:2]) for own in expected["histories"][user]]


def test_the_plain_index_opens_whole(tmp_path, capsys):
    folder, expected = unpacked("format-1.tar.xz", tmp_path)
    with pytest.raises(SystemExit):
        main(["info", "--index", str(folder)])
    assert {"Upgrading", "Training"} <= set(capsys.readouterr().err.split())
    recommender = Recommender.open(folder)
    held = recommender.info()
    for total in ("events", "users", "items", "removed_items"):
        assert held[total] == expected["info"].get(total, held[total])
    assert expected["ids"][0] in ids(recommender.recommend(**expected["request"]))
    assert recommender.add(tiny_events().filter(user_id=expected["forgotten"])).events == 0


def test_an_index_with_trees_and_live_edits_opens_whole(tmp_path):
    folder, expected = unpacked("format-1-live.tar.xz", tmp_path)
    recommender = Recommender.open(folder)
    assert_whole(recommender, expected)
    assert len(list(folder.glob("generation-*"))) == 1 and not list(folder.glob("*/truth.sqlite"))
    last_signs = {item: y for item, y, _ in expected["histories"]["u3"]}
    assert dict(history(recommender, "u3")) == last_signs

    for step in (lambda: None, recommender.refit):
        step()
        offered = {own["item_id"]: own for own in recommender.recommend(k=1000)["recommendations"]}
        assert offered.keys().isdisjoint(expected["removed"])
        assert offered["kayak"]["title"] == "Inflatable Sea Kayak"
        assert offered[expected["renamed"]]["title"] == "Walnut Chess Set"
        for item in expected["tagged"]:
            assert "housewarming gift" in offered[item]["evidence"]["keyphrases"]
    assert expected["tagged"]
    assert (
        state_of(recommender, history=[{"item_id": "kayak", "event": "meh"}])["events"][0][
            "polarity"
        ]
        == -1
    )

    assert recommender.add(tmp_path / "day.csv").events == 0
    assert recommender.add(tmp_path / "events.csv").events == 0
    assert recommender.index.snapshot().log.find(expected["forgotten"]) is None
    recommender.restore(expected["removed"])
    assert recommender.info()["removed_items"] == 0


def test_a_build_that_replaces_an_old_index_revives_nothing(tmp_path):
    folder, expected = unpacked("format-1-live.tar.xz", tmp_path)
    rows = (tmp_path / "events.csv").read_text().splitlines()
    (tmp_path / "few.csv").write_text("\n".join(rows[:300]))
    assert any(row.startswith("u2,") for row in rows[:300])
    built = Recommender.build(tmp_path / "few.csv", tiny_items(), index=folder, replace=True)
    assert built.index.snapshot().log.find(expected["forgotten"]) is None
    assert built.info()["removed_items"] == 2
    assert files_holding(folder, b"Sea Kayak") == []


@pytest.mark.long
def test_an_upgrade_that_is_killed_loses_nothing(tmp_path):
    _, expected = unpacked("format-1-live.tar.xz", tmp_path)
    driver = [sys.executable, HERE / "crash_driver.py", tmp_path, "upgrade"]
    outcomes = json.loads(subprocess.check_output(driver, timeout=1200))
    assert {code for _, _, code in outcomes} == {-signal.SIGKILL, 3}
    formats = [
        json.loads(Path(folder, "manifest.json").read_text())["format"] for _, folder, _ in outcomes
    ]
    assert set(formats) == {1, 2}
    (before,) = tmp_path.glob("live.index/*/truth.sqlite")
    for (_, folder, _), number in zip(outcomes, formats, strict=True):
        if number == 1:
            assert Path(folder, before.parent.name, before.name).read_bytes() == before.read_bytes()
        else:
            assert_whole(Recommender.open(folder), expected)
    last_moment = next(folder for _, folder, _ in outcomes if Path(folder, "truth.sqlite").exists())
    assert json.loads(Path(last_moment, "manifest.json").read_text())["format"] == 1
    assert_whole(Recommender.open(last_moment), expected)
