import numpy as np
import polars as pl
import pytest

from r3rec.data.dataset import Dataset
from r3rec.evals.baseline_runs import BaselineRuns
from r3rec.evals.baselines import Baselines, Pasts
from r3rec.evals.logs import load_split
from r3rec.evals.top_lists import list_hits
from r3rec.evals.trials import Trial

ITEMS = list("abcde")
VECTORS = np.array([[1, 0], [0, 1], [0.6, 0.8], [0.8, 0.6], [-1, 0]], dtype=np.float32)


def fitted(liked, disliked=()):
    signed = [(row, "like") for row in liked] + [(row, "dislike") for row in disliked]
    rows = [(str(n), item, kind) for n, (row, kind) in enumerate(signed) for item in row]
    events = pl.DataFrame(rows, ["user_id", "item_id", "event"], orient="row")
    return Baselines(Dataset.of(events, pl.DataFrame({"item_id": ITEMS})), VECTORS)


@pytest.fixture
def baselines():
    return fitted(["ab", "ab", "ac", "cd", "a"], disliked=["ae"] * 9)


def scores(baselines, name, history, setting=""):
    scorer = next(own for label, own in baselines.systems[name].items() if setting in label)
    return scorer(Pasts.of([Trial(history, (), "a", 0)], baselines.row_of))[0]


def test_popularity_counts_positive_events(baselines):
    assert scores(baselines, "Popularity", []).tolist() == [4, 2, 2, 1, 0]


def test_recent_bestsellers_prefer_what_sold_last():
    assert scores(fitted(["a"] * 9 + ["b"] * 2), "Recent bestsellers", []).argmax() == 1


def test_item_knn_sums_cosines_with_the_latest_item_heaviest(baselines):
    to_a = np.array([1, 2 / 8**0.5, 1 / 8**0.5, 0, 0])
    to_d = np.array([0, 0, 1 / 2**0.5, 1, 0])
    found = scores(baselines, "Item-kNN", ["a", "d"], "plain baskets, × 0.8")
    assert found == pytest.approx(0.8 * to_a + to_d)


def test_ease_is_a_ridge_regression_of_each_item_on_the_others(baselines):
    users = np.array([[1, 1, 0, 0], [1, 1, 0, 0], [1, 0, 1, 0], [0, 0, 1, 1], [1, 0, 0, 0]], float)
    users /= np.sqrt(users.sum(axis=1, keepdims=True))
    others, penalty = users[:, [0, 2, 3]], (users**2).sum() / 4
    weights = np.linalg.solve(others.T @ others + penalty * np.eye(3), others.T @ users[:, 1])
    found = scores(baselines, "EASE", ["a"], "by user, penalty 1,")
    assert found[:2] == pytest.approx([0, weights[0]], abs=1e-6)


def test_an_order_is_one_step_and_counts_an_item_once(baselines):
    lines = [{"item_id": item, "order_id": order} for item, order in ("a1", "b1", "a2", "a2", "c2")]
    assert scores(baselines, "Own items", lines, "0.5 a step").tolist() == [1.5, 0.5, 1, 0, 0]


def test_text_cosine_takes_the_closest_liked_item(baselines):
    assert scores(baselines, "Text cosine", ["a", "b"]) == pytest.approx([1, 1, 0.8, 0.8, 0])


@pytest.mark.parametrize("name", list(fitted(["ab"]).systems))
def test_with_nothing_liked_every_candidate_ties(name):
    trial = Trial([{"item_id": "a", "event": "dislike"}], ITEMS, "c", 0, signs=[-1])
    ranks = BaselineRuns(fitted([], disliked=["ab"]), [trial]).ranks(name)
    assert (ranks.above[0], ranks.tied[0]) == (0, 4)


def test_the_catalogue_leaves_seen_items_out_and_a_slate_does_not(baselines):
    runs = BaselineRuns(baselines, [Trial(["a"], ITEMS, "d", 0), Trial(["a"], ITEMS, "a", 1)])
    slate, catalogue = (runs.ranks("Popularity", view) for view in ("slate", "catalogue"))
    assert slate.above.tolist() == [3, 0]
    assert catalogue.above[0] == 2 and catalogue.above[1] >= 10


def test_a_list_holds_what_its_request_allows(baselines):
    options = {}, {"allow_repeats": True}, {"shelf": "again"}
    trials = [Trial(["a", "d"], (), "b", 0, options=own) for own in options]
    _, lists = BaselineRuns(baselines, trials, unknown=["e"]).top_lists("Popularity")
    assert ["".join(own) for own in lists] == ["cb", "acbd", "ad"]


def test_the_setting_that_suits_the_trials_is_chosen(baselines):
    trial = Trial(["a", "a", "b"], (), "b", 0, options={"allow_repeats": True})
    setting, (top,) = BaselineRuns(baselines, [trial]).top_lists("Own items")
    assert (setting, top[0]) == ("× 0.5 a step back", "b")


@pytest.mark.slow
def test_the_retail_protocol_gives_the_known_baselines(real_data):
    split = load_split("retail", real_data)
    trials = split.questions["next_visit"]
    vectors = np.zeros((split.dataset.items.height, 1), np.float32)
    runs = BaselineRuns(Baselines(split.dataset, vectors), trials, split.new_items)
    found = [
        list_hits(runs.top_lists(name)[1], trials).ndcg().mean()
        for name in ("Recent bestsellers", "Own items")
    ]
    assert len(trials) == 688 and found == pytest.approx([0.139, 0.355], abs=0.005)
