"""An index that 0.2.0 wrote, with trees, attributes and live edits."""

import numpy as np
import pytest
from shop import scores
from stored_formats import BLEND, FOLDER, POSTED, contents, trees, unpacked

from r3rec import Recommender
from r3rec.stores import posts
from r3rec.stores.disk.folder import FORMAT


@pytest.fixture
def stored(tmp_path):
    folder, expected = unpacked("format-2.tar.xz", tmp_path)
    with Recommender.open(folder) as shop:
        yield shop, expected


def test_every_format_has_a_stored_index():
    assert all((FOLDER / f"format-{n + 1}.tar.xz").exists() for n in range(FORMAT))


def test_it_opens_without_a_refit_and_answers_as_it_did(stored):
    shop, expected = stored
    held = shop.info()
    settings = expected["info"].pop("settings")
    assert {name: held[name] for name in expected["info"]} == expected["info"]
    assert {name: held["settings"][name] for name in settings} == settings
    assert held["erasures_pending"] == 1 and len(shop.index.frozen_slates()) > 0
    assert trees(shop) == expected["trees"]
    for request, then in expected["answers"]:
        now = scores(shop.recommend(**request, k=1000))
        assert now.keys() == then.keys()
        # Another processor rounds otherwise, which takes a few items across a tree's split.
        shifts = np.abs([np.log((now[item] + 1e-4) / (then[item] + 1e-4)) for item in then])
        assert np.quantile(shifts, 0.8) < 0.05, request


def test_nothing_that_it_was_given_is_lost_before_or_after_a_refit(stored, tmp_path):
    shop, expected = stored
    for step in (lambda: None, shop.refit):
        step()
        assert contents(shop) == expected["contents"]
        offered = {own["item_id"]: own for own in shop.recommend(k=1000)["recommendations"]}
        assert "p8" in offered and offered.keys().isdisjoint(["p6", "p7"])
        assert offered["kayak"]["attributes"].items() >= {"price": 310.5, "colour": "teal"}.items()
        assert offered["p5"]["title"] == "Walnut Chess Set"
        assert offered["p5"]["attributes"]["price"] == 42
        assert "housewarming gift" in offered["p2"]["evidence"]["keyphrases"]
        assert list(scores(shop.recommend(where={"colour": "teal"}))) == ["kayak"]
        assert shop.index.calibration("a model") == BLEND

        assert shop.add(tmp_path / "day.csv").events == 0
        assert shop.add(tmp_path / "events.csv").events == 0
        assert posts.store(shop.index, [[POSTED]])[0].events == 0
        for erased in ("u2", "u4"):
            assert "no user" in shop.recommend(user_id=erased)["warnings"][0]
    assert shop.info()["erasures_pending"] == 0
