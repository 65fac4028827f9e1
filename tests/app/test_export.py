import csv
import json

import polars as pl
import pytest
from shop import ids, tiny_events, tiny_items

from r3rec import InputError
from r3rec.cli import main

ITEMS = tiny_items()["item_id"].to_list()
USERS = tiny_events()["user_id"].unique(maintain_order=True).to_list()


def test_each_format_holds_every_users_shelf(live, tmp_path, monkeypatch):
    monkeypatch.setattr("r3rec.exporting.ROWS_IN_PART", 50)
    live.add({"user_id": "newcomer", "item_id": ITEMS[0]}, {"sku": ITEMS[1], "price": 2.5})
    request = {"k": 3, "exclude_ids": ITEMS[2:9], "detail": "brief"}
    expected = {user: live.recommend(user_id=user, **request) for user in [*USERS, "newcomer"]}
    for suffix in ("csv", "parquet", "jsonl"):
        options = "--index", live.index.folder, "--out", tmp_path / f"all.{suffix}", "-k", 3
        with pytest.raises(SystemExit, match="0"):
            main(list(map(str, ["export", *options, "--exclude-ids", *ITEMS[2:9]])))
    lines = map(json.loads, (tmp_path / "all.jsonl").read_text().splitlines())
    assert {line.pop("user_id"): line for line in lines} == expected
    rows = [
        (user, rank, item["item_id"], item["rationale"], item["attributes"].get("price"))
        for user, result in expected.items()
        for rank, item in enumerate(result["recommendations"], 1)
    ]
    for frame in (
        pl.read_csv(tmp_path / "all.csv", schema_overrides={"price": pl.Float64}),
        pl.read_parquet(tmp_path / "all.parquet"),
    ):
        assert frame.select("user_id", "rank", "item_id", "rationale", "price").rows() == rows


def test_guests_are_left_out(live, tmp_path):
    live.add({"order_id": "7", "item_id": ITEMS[0]})
    assert live.export(out := tmp_path / "all.csv", k=1) == len(USERS) == live.info()["users"] - 1
    assert pl.read_csv(out)["user_id"].to_list() == USERS


def test_a_formula_stays_text_in_a_spreadsheet(live, tmp_path):
    live.add({"user_id": "@sum", "item_id": ITEMS[0]}, {"item_id": "-7", "title": "=1+1"})
    live.export(out := tmp_path / "all.csv", candidates=["-7"])
    *_, last = csv.DictReader(out.read_text().splitlines())
    assert (last["user_id"], last["item_id"], last["title"]) == ("'@sum", "-7", "'=1+1")


def test_a_failure_leaves_the_earlier_file_and_nothing_else(live, tmp_path):
    (folder := tmp_path / "out").mkdir()
    (out := folder / "all.csv").write_text("last week's")

    def interrupt(step, done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        live.export(out, progress=interrupt)
    with pytest.raises(InputError, match="'ghost'"):
        live.export(out, candidates=["ghost"])
    with pytest.raises(InputError, match=r"\.parquet"):
        live.export(folder / "all.xlsx")
    with pytest.raises(InputError, match="Cannot write"):
        live.export(folder / "absent" / "all.csv")
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [
        ("all.csv", "last week's")
    ]


def test_brief_leaves_out_the_evidence_and_nothing_else(live):
    full = live.recommend(user_id=USERS[0])
    for item in full["recommendations"]:
        del item["evidence"]
    assert ids(full) and live.graph.invoke({"user_id": USERS[0], "detail": "brief"}) == full
