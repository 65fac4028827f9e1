from dataclasses import replace

import lightgbm
import numpy as np
import pytest
from doubles import log, timelines
from scipy.special import softmax

from r3rec.data.errors import StoreError
from r3rec.data.feedback import Kind
from r3rec.signals.ranking.holdout import held_out_events, random_negatives
from r3rec.signals.ranking.ranker import Forest, Ranker, verdict_of
from r3rec.signals.ranking.ranker_training import TrainingRows, fit_ranker
from r3rec.signals.ranking.signal_table import PAPER_SIGNALS, SIGNAL_ROWS, SIGNALS

NAMES = list(SIGNALS)
DIRECTIONS = np.sign([signal.weight for signal in SIGNALS.values()])


def slates(count, seed):
    """The target is drawn by `popularity` and, against its allowed direction, by `text_best`."""
    random = np.random.default_rng(seed)
    signals = random.random((count, 20, len(NAMES))).astype(np.float32)
    logits = 8 * signals[..., NAMES.index("popularity")] - signals[..., NAMES.index("text_best")]
    drawn = random.multinomial(1, softmax(logits.astype(float), axis=1))
    signals = np.take_along_axis(signals, np.argsort(-drawn, axis=1)[..., None], axis=1)
    size = count * 20
    is_target = np.arange(size) % 20 == 0
    is_check = np.arange(size) < size / 5
    return TrainingRows(
        signals.reshape(size, -1), is_target, np.ones(size, bool), np.zeros(size), is_check
    )


@pytest.fixture(scope="module")
def ranker():
    return fit_ranker(slates(1500, seed=0), tuple(SIGNALS), seed=0)


def test_the_forest_predicts_what_lightgbm_does():
    signals = np.random.default_rng(0).random((500, 4)).astype(np.float32)
    data = lightgbm.Dataset(signals, signals[:, 0] * signals[:, 1])
    booster = lightgbm.train({"verbosity": -1, "num_leaves": 16, "min_data_in_leaf": 5}, data, 20)
    forest = Forest.of(booster.dump_model()["tree_info"], 4)
    ranker = Ranker(NAMES[:4], list("abcd"), np.zeros(4), forest, np.zeros(4), 1, 0, 0)
    credit = ranker.contributions(signals.T.copy())
    assert np.ptp(credit.sum(axis=1) - booster.predict(signals)) < 1e-5
    assert np.abs(credit[:, :2]).mean() > 50 * np.abs(credit[:, 2:]).mean()


def test_a_ranker_finds_its_signals_by_name(ranker, monkeypatch):
    signals = slates(5, seed=1).signals.T.copy()
    before, names = ranker.scores(signals), ["new", *reversed(NAMES)]
    for row, name in enumerate(names):
        monkeypatch.setitem(SIGNAL_ROWS, name, row)
    assert (replace(ranker).scores(np.vstack([signals[:1], signals[::-1]])) == before).all()
    monkeypatch.delitem(SIGNAL_ROWS, "trend")
    with pytest.raises(StoreError, match=r"'trend'.*refit"):
        replace(ranker).scores(signals)


def test_scores_are_calibrated_and_credited_to_the_real_cause(ranker):
    fresh = slates(1000, seed=1)
    contributions = ranker.contributions(fresh.signals.T.copy())
    scores = ranker.scores(fresh.signals.T.copy())
    for low, high in ((0, 0.05), (0.05, 0.2), (0.2, 1)):
        inside = (scores >= low) & (scores < high)
        assert fresh.is_target[inside].mean() == pytest.approx(scores[inside].mean(), 0.25, 0.005)
    assert ranker.reasons[contributions.std(axis=0).argmax()] == "popularity"


def test_no_signal_counts_against_its_direction(ranker):
    signals = slates(10, seed=2).signals.T.copy()
    before = ranker.scores(signals)
    for column in np.flatnonzero(DIRECTIONS):
        moved = signals.copy()
        moved[column] += 0.3 * DIRECTIONS[column]
        assert (ranker.scores(moved) > before).all()


def test_the_paper_ranker_sees_only_the_papers_signals():
    ranker = fit_ranker(slates(1100, seed=0), tuple(PAPER_SIGNALS), seed=0)
    signals = slates(5, seed=3).signals.T.copy()
    blanked = signals * np.array([[name in PAPER_SIGNALS] for name in NAMES])
    assert ranker.contributions(signals) == pytest.approx(ranker.contributions(blanked))


def test_too_few_examples_leave_the_weights_fixed():
    ranker = fit_ranker(slates(20, seed=0), tuple(SIGNALS), seed=0)
    assert ranker.examples == 0
    assert ranker.weights.tolist() == [signal.weight for signal in SIGNALS.values()]


def test_verdict_bounds():
    assert list(map(verdict_of, (0.049, 0.05, 0.499, 0.5))) == [
        "No",
        "Partial",
        "Partial",
        "Strong",
    ]


def test_examples_are_positive_events_past_the_cut_with_only_their_past():
    random = np.random.default_rng(0)
    users, kinds = random.integers(9, size=400), random.choice(list(Kind)[4:7], 400)
    rows = [(users[t], t, kinds[t], t) for t in range(400)]  # each event has an item of its own
    rows.append((*rows[-1][:2], Kind.RETURN, 400))
    held_out = held_out_events(log(*rows), 300, timelines(*rows), random)
    targets, histories = held_out.targets, held_out.histories()
    assert sorted(targets["item"]) == [t for t in range(300, 399) if kinds[t] == Kind.LIKE]
    for n, (user, target) in enumerate(targets[["user", "item"]].tolist()):
        own = histories["item"][histories["user"] == n].tolist()
        assert own == [t for t in range(target) if users[t] == user]


def test_random_negatives_are_distinct_and_never_the_target():
    assert sorted(random_negatives(np.arange(5), 2, np.random.default_rng(0))) == [0, 1, 3, 4]
