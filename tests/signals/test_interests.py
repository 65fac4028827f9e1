import math

import numpy as np
import pytest
from doubles import aged, as_dict, embedder, timelines, words
from hypothesis import given
from hypothesis import strategies as st

from r3rec.data.feedback import Kind
from r3rec.data.settings import Settings
from r3rec.signals.numeric.arrays import unit
from r3rec.signals.paper.adapter import Adapter
from r3rec.signals.paper.intent import intent_vectors, intent_weights, signed_evidence, top_intents
from r3rec.signals.paper.polarity import Sides, mine_polarity, polarity_vectors, time_aware_tf_idf
from r3rec.signals.paper.timeline import DAY
from r3rec.stores.items.item_table import phrase_column

RPG, RACING, PUZZLE = DRAGON, QUEST, CAR = range(3)
CATEGORIES = {"a": [RPG], "b": [RPG, RACING], "c": [RACING], "d": [PUZZLE]}
KEYPHRASES = {"a": [DRAGON, QUEST], "b": [DRAGON, CAR], "c": [CAR]}
IDF = np.array([2.0, 3.0, 1.0]).take


def history(table, *events):
    """From an item, and perhaps y, ρ and whether it is short-term, to the equations' input."""
    whole = [(*event, *("", 1.0, 1.0, True)[len(event) :]) for event in events]
    return aged(*(own[1:] for own in whole)), phrase_column([table[own[0]] for own in whole])


def totals(found):
    return dict(zip(found[0].values.tolist(), found[1].tolist(), strict=True))


def test_decay_halves_with_each_half_life_before_the_users_own_last_event():
    rows = [(0, n, Kind.LIKE, day * DAY) for n, day in enumerate((0, 310, 400))]
    events = timelines(*rows, (1, 0, Kind.LIKE, 5)).aged(Settings(half_life_days=90))
    assert events.decays == pytest.approx([0.5 ** (400 / 90), 0.5, 1, 1])
    assert events.is_short_term.tolist() == [False, False, True, True]
    assert events.is_long_term.tolist() == [False, True, True, True]


def test_without_times_the_short_horizon_is_the_last_five_events():
    events = timelines(*((0, item) for item in range(8))).aged(Settings())
    assert events.is_short_term.tolist() == [False] * 3 + [True] * 5
    assert events.is_long_term.all()


def test_equation_1():
    events = history(CATEGORIES, ("a", 1, 0.25), ("b", 1, 0.5), ("c", -1), ("d", 0))
    assert totals(signed_evidence(*events)) == {RPG: 0.75, RACING: -0.5, PUZZLE: 0}


def test_equation_2():
    # exp(κg) is 4 and 1 for the first user.
    weights = intent_weights(np.array([0, 0, 1]), np.array([2.0, 0, 5]), np.full(2, math.log(2)))
    assert weights == pytest.approx([0.8, 0.2, 1])


def test_equation_3():
    found = intent_vectors(words({RPG: 0.75, RACING: 0.25}, {}), embedder([1, 0], [0.6, 0.8]))
    assert found == pytest.approx(np.array([[0.9, 0.2], [0, 0]]))


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from([-1, 0, 1])), max_size=30))
def test_a_disliked_category_loses_weight(others):
    def weights(*events):
        met, evidence = signed_evidence(*history(CATEGORIES, ("a",), ("c",), *others, *events))
        return totals((met, intent_weights(met.owners, evidence, np.array([0.5]))))

    assert weights(("c", -1))[RACING] < weights()[RACING]
    assert sum(weights().values()) == pytest.approx(1)


def test_a_category_that_is_only_disliked_is_no_intent():
    assert as_dict(top_intents(*history(CATEGORIES, ("c", -1)), Settings())) == {}
    events = history(CATEGORIES, ("a",), ("a",), ("d",), ("c", -1))
    assert list(as_dict(top_intents(*events, Settings()))) == [RPG, PUZZLE]
    assert list(as_dict(top_intents(*events, Settings(intent_count=1)))) == [RPG]


def test_time_aware_tf_idf():
    events, keyphrases = history(KEYPHRASES, ("a", 1, 0.5), ("b", 1, 0.25), ("c", -1))
    found = time_aware_tf_idf(events, events.is_long_term, keyphrases, IDF)
    assert totals(found) == {DRAGON: 1.5, QUEST: 1.5, CAR: -0.75}


def test_equation_4():
    sides = Sides(words(*[{DRAGON: 3.0, QUEST: 1.0}] * 2), words({CAR: 2.0}, {}))
    found = polarity_vectors(sides, embedder([1, 0], [0, 1], [0.6, 0.8]))
    assert found == pytest.approx(np.array([[0.75 - 0.6, 0.25 - 0.8], [0.75, 0.25]]), abs=1e-6)


def test_the_horizons_show_a_change_of_taste():
    events = history(KEYPHRASES, ("c", 1, 0.9, False), ("c", 1, 0.9, False), ("c", -1))
    short, long = mine_polarity(*events, IDF, Settings())
    assert list(map(as_dict, short)) == [{}, {CAR: 1.0}]
    assert list(map(as_dict, long)) == [{CAR: 0.8}, {}]


def test_the_adapter_is_the_affine_map_of_the_paper():
    adapter = Adapter(np.arange(12, dtype=np.float32).reshape(2, 6), np.float32([1, -1]))
    interests = np.float32([[[1, 0], [0, 1], [0, 2]], [[0, 0]] * 3])
    assert adapter.fuse(interests).tolist() == [[14, 36], [0, 0]]


def test_training_aligns_the_adapter_without_collapse():
    random = np.random.default_rng(0)
    # The parts differ in length, so their plain mean, where training starts, is not the best.
    parts = (random.normal(size=(600, 3, 16)) * np.array([0.3, 1, 1])[:, None]).astype(np.float32)
    train, unseen = parts[:500], parts[500:]

    def fused(adapter):
        return unit(adapter.fuse(unseen))

    def alignment(adapter):
        return np.einsum("ud,upd->", fused(adapter), unit(unseen)) / 300

    trained = Adapter.fit(train, seed=0)
    assert alignment(trained) > alignment(Adapter.fit(train[:0], seed=0)) + 0.002
    assert np.abs(fused(trained) @ fused(trained).T).mean() < 0.4
