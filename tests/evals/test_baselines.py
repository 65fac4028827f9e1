import numpy as np
import polars as pl
import pytest

from r3rec.data.dataset import Dataset
from r3rec.evals.baselines import baseline_ranks, fit_baselines
from r3rec.evals.trials import Trial

ITEMS = list("abcde")
VECTORS = np.array([[1, 0], [0, 1], [0.6, 0.8], [0.8, 0.6], [-1, 0]], dtype=np.float32)


def fitted(liked, disliked=()):
    signed = [(row, "like") for row in liked] + [(row, "dislike") for row in disliked]
    rows = [(str(n), item, kind) for n, (row, kind) in enumerate(signed) for item in row]
    events = pl.DataFrame(rows, ["user_id", "item_id", "event"], orient="row")
    return fit_baselines(Dataset.of(events, pl.DataFrame({"item_id": ITEMS})), VECTORS)


@pytest.fixture
def baselines():
    return fitted(["ab", "ab", "ac", "cd", "a"], disliked=["ae"] * 9)


def test_popularity_counts_positive_events(baselines):
    assert baselines["Popularity"]([]).tolist() == [4, 2, 2, 1, 0]


def test_item_knn_sums_cosines_with_the_latest_item_heaviest(baselines):
    to_a = np.array([1, 2 / 8**0.5, 1 / 8**0.5, 0, 0])
    to_d = np.array([0, 0, 1 / 2**0.5, 1, 0])
    assert baselines["Item-kNN"]([0, 3]) == pytest.approx(0.8 * to_a + to_d)


def test_text_cosine_takes_the_closest_liked_item(baselines):
    assert baselines["Text cosine"]([0, 1]) == pytest.approx([1, 1, 0.8, 0.8, 0])


@pytest.mark.parametrize("name", ["Popularity", "Item-kNN", "Text cosine"])
def test_with_nothing_liked_every_candidate_ties(name):
    trial = Trial([{"item_id": "a", "event": "dislike"}], ITEMS, "c", 0, signs=[-1])
    ranks = baseline_ranks(fitted([], disliked=["ab"])[name], ITEMS, [trial])
    assert (ranks.above[0], ranks.tied[0]) == (0, 4)


def test_the_catalogue_leaves_seen_items_out_and_a_slate_does_not(baselines):
    trials = [Trial(["a"], ITEMS, "d", 0), Trial(["a"], ITEMS, "a", 1)]
    slate, catalogue = (
        baseline_ranks(baselines["Popularity"], ITEMS, trials, view)
        for view in ("slate", "catalogue")
    )
    assert slate.above.tolist() == [3, 0]
    assert catalogue.above[0] == 2 and catalogue.above[1] >= 10
