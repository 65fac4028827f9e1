import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from shop import files_holding, tiny_events, tiny_items

from r3rec import Recommender


def state(folder):
    recommender = Recommender.open(folder)
    assert recommender.recommend(history=tiny_items()["item_id"][:2].to_list())["recommendations"]
    held = recommender.info()
    return held["events"], held["users"], held["events_since_fit"]


@pytest.mark.long
def test_a_write_that_is_killed_or_fills_the_disk_is_all_or_nothing(live, tmp_path):
    items = tiny_items()
    live.add([{"user_id": "acknowledged", "item_id": items["item_id"][0]}])
    inputs = shutil.copytree(live.index.folder, tmp_path / "runs" / "start.index").parent
    items.write_csv(inputs / "items.csv")
    tiny_events().head(12).with_columns(pl.col("user_id") + "2").write_csv(inputs / "new.csv")
    (inputs / "user").write_text(tiny_events()["user_id"][0])

    driver = [sys.executable, Path(__file__).with_name("crash_driver.py"), inputs]
    driver += ["build", "add", "forget", "refit"]
    outcomes = json.loads(subprocess.check_output(driver, timeout=900))

    codes = [code for _, _, code in outcomes]
    assert codes.count(-signal.SIGKILL) >= 30
    assert codes.count(3) == 4 == len(codes) - codes.count(-signal.SIGKILL)
    before, seen = state(inputs / "start.index"), set()
    for kind, folder, code in outcomes:
        after, found = state(inputs / f"{kind}-whole"), state(folder)
        assert after != before
        assert found in ((before,) if code == 3 else (before, after)), folder
        seen.add((kind, found == after))
        Recommender.open(folder).remove(items["item_id"][5])
        assert len(list(Path(folder).glob("generation-*"))) == 1
        if kind == "forget" and found == after:
            assert files_holding(Path(folder), (inputs / "user").read_bytes()) == []
    assert seen >= {(kind, done) for kind in ("build", "forget", "refit") for done in (True, False)}
