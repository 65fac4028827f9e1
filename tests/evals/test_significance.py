import numpy as np
import pytest
from scipy import stats

from r3rec.evals.significance import estimate, paired_test


def test_independent_trials_give_the_ordinary_paired_t_test():
    first, second = np.random.default_rng(0).random((2, 60))
    expected = stats.ttest_rel(first, second)
    found = paired_test(first, second, range(60))
    assert found["p"] == pytest.approx(expected.pvalue)
    assert (found["low"], found["high"]) == pytest.approx(expected.confidence_interval())


def test_independent_hits_give_wilsons_interval():
    expected = stats.binomtest(60, 400).proportion_ci(method="wilson")
    found = estimate(np.arange(400) < 60, range(400))
    assert (found["low"], found["high"]) == pytest.approx(expected, abs=5e-4)


def test_repeating_each_session_adds_no_confidence():
    first, second = np.random.default_rng(1).random((2, 50)) < 0.5
    once = np.arange(50)
    first5, second5, fivefold = (np.tile(values, 5) for values in (first, second, once))
    assert estimate(first5, fivefold) == pytest.approx(estimate(first, once))
    assert paired_test(first5, second5, fivefold) == pytest.approx(paired_test(first, second, once))


def test_intervals_cover_the_truth_for_sessions_of_uneven_size():
    rng = np.random.default_rng(2)
    covered = []
    for _ in range(400):
        clusters = np.repeat(np.arange(60), rng.integers(1, 9, 60))
        found = estimate(rng.random(len(clusters)) < rng.beta(0.6, 1.4, 60)[clusters], clusters)
        covered.append(found["low"] <= 0.3 <= found["high"])
    assert 0.92 <= np.mean(covered) <= 0.98


def test_a_few_sessions_prove_nothing():
    assert estimate([0, 0, 0], range(3))["high"] > 0.5
    assert paired_test([1, 1, 1], [0, 0, 0], range(3))["p"] == 0.25
    assert paired_test([1] * 30, [0] * 30, [7] * 30)["p"] == 1


def test_equal_systems_do_not_differ():
    assert paired_test([1, 0, 1], [1, 0, 1], range(3)) == {"mean": 0, "low": 0, "high": 0, "p": 1}
