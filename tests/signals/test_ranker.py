from dataclasses import replace

import lightgbm
import numpy as np
import pytest
from doubles import log, timelines
from scipy.special import softmax

from r3rec.data.errors import StoreError
from r3rec.data.feedback import Kind
from r3rec.signals.ranking.holdout import cut_points, held_out_questions, sampled_candidates
from r3rec.signals.ranking.ranker import ChoiceModel, Forest, verdict_of
from r3rec.signals.ranking.ranker_training import TrainingRows, fit_ranker
from r3rec.signals.ranking.signal_table import PAPER_SIGNALS, SIGNAL_ROWS, SIGNALS
from r3rec.signals.visits import visit_key

NAMES = list(SIGNAL_ROWS)
DIRECTIONS = np.sign([signal.weight for signal in SIGNALS.values()])


def slates(count, seed, cause="popularity", is_next=False):
    """The target is drawn by the `cause` and, against its allowed direction, by `text_best`."""
    random = np.random.default_rng(seed)
    signals = random.random((count, 20, len(NAMES))).astype(np.float32)
    signals[..., NAMES.index("next_visit")] = is_next
    signals[..., [NAMES.index("repeats"), NAMES.index("repeats_allowed")]] = 0
    logits = 8 * signals[..., NAMES.index(cause)] - signals[..., NAMES.index("text_best")]
    drawn = random.multinomial(1, softmax(logits.astype(float), axis=1))
    signals = np.take_along_axis(signals, np.argsort(-drawn, axis=1)[..., None], axis=1)
    size = count * 20
    is_target = np.arange(size) % 20 == 0
    is_check = np.arange(size) < size / 5
    flags = is_target, is_target, np.ones(size, bool), np.zeros(size), is_check, is_check
    return TrainingRows(signals.reshape(size, -1), *flags, np.full(size, 0.005))


@pytest.fixture(scope="module")
def ranker():
    return fit_ranker(slates(1500, seed=0), tuple(SIGNALS), seed=0)


def test_the_forest_predicts_what_lightgbm_does():
    signals = np.random.default_rng(0).random((500, 4)).astype(np.float32)
    data = lightgbm.Dataset(signals, signals[:, 0] * signals[:, 1])
    booster = lightgbm.train({"verbosity": -1, "num_leaves": 16, "min_data_in_leaf": 5}, data, 20)
    forest = Forest.of(booster.dump_model()["tree_info"], 4)
    trees = {"weights": np.zeros(4), "forest": forest, "typical": np.zeros(4)}
    model = replace(ChoiceModel.fixed(NAMES[:4]), signal_reasons=list("abcd"), **trees)
    credit = model.contributions(signals.T.copy())
    assert np.ptp(credit.sum(axis=1) - booster.predict(signals)) < 1e-5
    assert np.abs(credit[:, :2]).mean() > 50 * np.abs(credit[:, 2:]).mean()


def test_a_ranker_finds_its_signals_by_name(ranker, monkeypatch):
    signals = slates(5, seed=1).signals.T.copy()
    model = ranker.this_visit
    before, names = model.log_odds(signals), ["new", *reversed(NAMES)]
    for row, name in enumerate(names):
        monkeypatch.setitem(SIGNAL_ROWS, name, row)
    assert (replace(model).log_odds(np.vstack([signals[:1], signals[::-1]])) == before).all()
    monkeypatch.delitem(SIGNAL_ROWS, "trend")
    with pytest.raises(StoreError, match=r"'trend'.*refit"):
        replace(model).log_odds(signals)


def test_chances_are_calibrated_and_credited_to_the_real_cause(ranker):
    fresh = slates(1000, seed=1)
    contributions = ranker.contributions(fresh.signals.T.copy())
    scores = ranker.chances(ranker.scores(fresh.signals.T.copy()), fresh.signals.T)
    for low, high in ((0, 0.05), (0.05, 0.2), (0.2, 1)):
        inside = (scores >= low) & (scores < high)
        assert fresh.is_target[inside].mean() == pytest.approx(scores[inside].mean(), 0.25, 0.005)
    assert ranker.reasons[contributions.std(axis=0).argmax()] == "popularity"


def test_strong_is_the_surest_part_of_a_top_10_and_no_is_below_an_average_item(ranker):
    signals = slates(1000, seed=1).signals.T.copy()
    scores = ranker.scores(signals)
    top = np.sort(scores.reshape(-1, 20))[:, -10:]
    assert (top >= 0.5).mean() == pytest.approx(0.3, abs=0.03)
    assert ((scores < 0.05) == (ranker.chances(scores, signals) < 0.005)).all()


def test_an_age_beyond_any_that_was_learned_counts_as_the_highest_of_those():
    model = fit_ranker(slates(400, 0, "repeat_age"), tuple(SIGNALS), seed=0).this_visit
    signals = np.full((len(NAMES), 3), 0.5, np.float32)
    signals[SIGNAL_ROWS["repeat_age"]] = 0.5, 1, 50
    middling, highest, beyond = model.log_odds(signals)
    assert middling < highest == beyond


def test_a_few_large_orders_are_enough_for_a_model_of_their_own():
    orders = slates(100, 1, "repeat_due", is_next=True)
    due = orders.signals[:, SIGNAL_ROWS["repeat_due"]]
    both = TrainingRows.joined([slates(400, 0), orders._replace(is_target=due > 0.8)])
    ranker = fit_ranker(both, tuple(SIGNALS), seed=0)
    assert (ranker.this_visit.examples, ranker.next_visit.examples) == (400, 100)


def test_each_question_has_its_own_model_within_one_batch():
    both = TrainingRows.joined([slates(400, 0), slates(400, 1, "repeat_due", is_next=True)])
    ranker = fit_ranker(both, tuple(SIGNALS), seed=0)
    signals = both.signals[np.random.default_rng(0).permutation(len(both.signals))].T.copy()
    moved, is_next = ranker.contributions(signals), signals[SIGNAL_ROWS["next_visit"]] > 0
    causes = [ranker.reasons[moved[own].std(axis=0).argmax()] for own in (~is_next, is_next)]
    assert causes == ["popularity", "repeat"]
    assert ranker.scores(signals)[is_next] == pytest.approx(ranker.scores(signals[:, is_next]))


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
    assert ranker.next_visit.weights.tolist() == [signal.weight for signal in SIGNALS.values()]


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
    held_out = held_out_questions(log(*rows), range(300, 401), 1, timelines(*rows), random)
    targets = [own.targets.item() for own in held_out.questions]
    histories = held_out.histories(held_out.questions)
    assert sorted(targets) == [t for t in range(300, 399) if kinds[t] == Kind.LIKE]
    for n, target in enumerate(targets):
        own = histories["item"][histories["user"] == n].tolist()
        past = [t for t in range(target) if users[t] == users[target]]
        assert own and own == past[-len(own) :]


def test_orders_give_questions_about_a_cart_and_about_the_next_order():
    rows = [
        (order % 100, 4 * order + line, Kind.PURCHASE, 3600.0 * order, 1, visit_key(str(order), ""))
        for order in range(1000)
        for line in range(4)
    ]
    events, random = log(*rows), np.random.default_rng(0)
    cuts = cut_points(events)
    assert len(cuts) == 3 and len(cut_points(events[:400])) == 1
    held_out = held_out_questions(events, range(*cuts[:2]), 1, timelines(*rows), random)
    carts = set()
    for own in held_out.questions:
        past, (order,) = held_out.events[own.history], set(own.targets // 4)
        assert 4 * order >= cuts[0] and set(past["user"]) <= {order % 100}
        assert (past["time"] <= own.now).all() and not set(own.targets) & set(past["item"])
        lines = past["item"][past["item"] // 4 == order] % 4
        assert len(own.targets) == (4 if own.is_between_visits else 1)
        carts.add((*sorted(lines), *own.targets % 4))
    assert {(2,), (0, 3), (3, 0), (0, 1, 3, 2), (0, 1, 2, 3)} <= carts


def test_the_offsets_undo_the_sampling_of_candidates():
    random, items = np.random.default_rng(0), np.arange(1000)
    samples = [
        sampled_candidates(np.array([3, 500]), items[:100], items, (10, 20), random)
        for _ in range(200)
    ]
    for own in samples:
        assert len(set(own.items)) == len(own.items)
        assert sorted(own.items[own.is_target]) == [3, 500]
    stands_for = [np.exp(own.offsets[~own.is_target]).sum() for own in samples]
    assert np.mean(stands_for) == pytest.approx(998, rel=0.02)
