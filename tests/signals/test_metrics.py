from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import brier_score_loss, ndcg_score

from r3rec.signals.metrics import brier, hit_rate, mrr, ndcg, reliability, target_ranks

tie_heavy_scores = st.lists(st.integers(0, 3), min_size=2, max_size=6)


def test_metrics_of_known_ranks():
    ranks = target_ranks([[0.9, 0.5, 0.1], [0.9, 0.5, 0.1, 0.0]], [0, 2])
    assert hit_rate(ranks, 2).tolist() == [1, 0]
    assert ndcg(ranks, 3) == pytest.approx([1, 0.5])
    assert mrr(ranks) == pytest.approx([1, 1 / 3])
    assert mrr(ranks, 2).tolist() == [1, 0]


@pytest.mark.parametrize("k", [1, 5, 10])
def test_a_constant_scorer_scores_chance_wherever_the_target_stands(k):
    assert hit_rate(target_ranks(np.ones((20, 20)), range(20)), k) == pytest.approx([k / 20] * 20)


@given(tie_heavy_scores)
def test_a_tie_counts_as_the_mean_over_all_its_orders(scores):
    orders = permutations(range(len(scores)))
    places = np.array([sorted(order, key=lambda i: -scores[i]).index(0) + 1 for order in orders])
    ranks = target_ranks([scores], [0])
    assert mrr(ranks)[0] == pytest.approx(np.mean(1 / places))
    assert hit_rate(ranks, 2)[0] == pytest.approx(np.mean(places <= 2))


@given(tie_heavy_scores, st.integers(1, 6))
def test_ndcg_agrees_with_scikit_learn(scores, k):
    truth = np.eye(len(scores))[:1]
    assert ndcg(target_ranks([scores], [0]), k)[0] == pytest.approx(
        ndcg_score(truth, [scores], k=k)
    )


def test_a_target_without_a_score_comes_last():
    assert target_ranks([[np.nan, 0.1, -5]], [0]).above.tolist() == [2]


def test_brier_of_scores_and_of_a_constant():
    scores, labels = [0.9, 0.2, 0.4], [True, False, False]
    assert brier(scores, labels) == pytest.approx(brier_score_loss(labels, scores))
    assert brier(0.05, [1] + [0] * 19) == pytest.approx(0.0475)


def test_reliability_keeps_both_ends_and_drops_empty_bins():
    assert reliability([0.0, 0.5, 0.6, 1.0], [0, 1, 0, 1]) == [
        {"score": 0.0, "rate": 0.0, "count": 1},
        {"score": 0.55, "rate": 0.5, "count": 2},
        {"score": 1.0, "rate": 1.0, "count": 1},
    ]
