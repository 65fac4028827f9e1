import math

import numpy as np
import pytest
from doubles import embedder, event
from hypothesis import given
from hypothesis import strategies as st

from r3rec.data.settings import Settings
from r3rec.signals.numeric.arrays import unit
from r3rec.signals.paper.adapter import Adapter
from r3rec.signals.paper.intent import intent_vector, intent_weights, signed_evidence, top_intents
from r3rec.signals.paper.polarity import mine_polarity, polarity_vector, time_aware_tf_idf
from r3rec.signals.paper.timeline import DAY, aged, in_time_order, split_by_polarity

CATEGORIES = {"a": ["RPG"], "b": ["RPG", "Racing"], "c": ["Racing"], "d": ["Puzzle"]}.get
KEYPHRASES = {"a": ["dragon", "quest"], "b": ["dragon", "car"], "c": ["car"]}.get
IDF = {"dragon": 2.0, "quest": 3.0, "car": 1.0}.get


def test_decay_halves_with_each_half_life_before_the_last_event():
    events = [("a", 1, 0.0), ("b", 1, 310 * DAY), ("c", 1, 400 * DAY)]
    old, middle, last = aged(events, Settings(half_life_days=90))
    assert [old.decay, middle.decay, last.decay] == pytest.approx([0.5 ** (400 / 90), 0.5, 1])
    assert [e.is_short_term for e in (old, middle, last)] == [False, False, True]
    assert [e.is_long_term for e in (old, middle, last)] == [False, True, True]


def test_without_times_the_short_horizon_is_the_last_five_events():
    events = aged([(str(n), 1, None) for n in range(8)], Settings())
    assert [e.item_id for e in events if e.is_short_term] == list("34567")
    assert all(e.is_long_term for e in events)


def test_ties_and_missing_times_keep_their_order():
    events = [("b", 1, 5.0), ("x", 1, None), ("c", 1, 5.0), ("a", 1, 1.0)]
    assert [item for item, _, _ in in_time_order(events)] == ["a", "b", "x", "c"]


def test_a_return_overrules_the_purchase():
    events = [("a", 1, None), ("b", -1, None), ("a", -1, None), ("b", 1, None)]
    assert split_by_polarity(events) == (["b"], ["a"])


def test_equation_1():
    events = [event("a", 1, 0.25), event("b", 1, 0.5), event("c", -1, 1.0), event("d", 0, 1.0)]
    assert signed_evidence(events, CATEGORIES) == {"RPG": 0.75, "Racing": -0.5, "Puzzle": 0}


def test_equation_2():
    # exp(κg) is 4 and 1.
    weights = intent_weights({"RPG": 2.0, "Racing": 0.0}, sharpness=math.log(2))
    assert weights == pytest.approx({"RPG": 0.8, "Racing": 0.2})


def test_equation_3():
    embed = embedder(RPG=[1, 0], Racing=[0.6, 0.8])
    assert intent_vector({"RPG": 0.75, "Racing": 0.25}, embed) == pytest.approx([0.9, 0.2])


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from([-1, 0, 1])), max_size=30))
def test_a_disliked_category_loses_weight(history):
    events = [event("a"), event("c"), *(event(*pair) for pair in history)]
    before = intent_weights(signed_evidence(events, CATEGORIES), 0.5)
    after = intent_weights(signed_evidence([*events, event("c", -1)], CATEGORIES), 0.5)
    assert after["Racing"] < before["Racing"]
    assert sum(after.values()) == pytest.approx(1)


def test_a_category_that_is_only_disliked_is_no_intent():
    assert top_intents([event("c", -1)], CATEGORIES, Settings()) == {}
    events = [event("a"), event("a"), event("d"), event("c", -1)]
    assert list(top_intents(events, CATEGORIES, Settings())) == ["RPG", "Puzzle"]
    assert list(top_intents(events, CATEGORIES, Settings(intent_count=1))) == ["RPG"]


def test_time_aware_tf_idf():
    events = [event("a", 1, 0.5), event("b", 1, 0.25), event("c", -1, 1.0)]
    assert time_aware_tf_idf(events, KEYPHRASES, IDF) == {"dragon": 1.5, "quest": 1.5, "car": -0.75}


def test_equation_4():
    embed = embedder(dragon=[1, 0], quest=[0, 1], car=[0.6, 0.8])
    keywords = {"liked": {"dragon": 3.0, "quest": 1.0}, "disliked": {"car": 2.0}}
    assert polarity_vector(keywords, embed) == pytest.approx([0.75 - 0.6, 0.25 - 0.8], abs=1e-6)
    assert polarity_vector({**keywords, "disliked": {}}, embed) == pytest.approx([0.75, 0.25])


def test_the_horizons_show_a_change_of_taste():
    events = [event("c", 1, 0.9, short=False), event("c", 1, 0.9, short=False), event("c", -1)]
    polarity = mine_polarity(events, KEYPHRASES, IDF, Settings())
    assert polarity["short"] == {"liked": {}, "disliked": {"car": 1.0}}
    assert polarity["long"] == {"liked": {"car": 0.8}, "disliked": {}}


def test_the_adapter_is_the_affine_map_of_the_paper():
    adapter = Adapter(np.arange(12, dtype=np.float32).reshape(2, 6), np.float32([1, -1]))
    assert adapter.fuse(np.float32([[1, 0], [0, 1], [0, 2]])).tolist() == [14, 36]


def test_training_aligns_the_adapter_without_collapse():
    random = np.random.default_rng(0)
    # The parts differ in length, so their plain mean, where training starts, is not the best.
    parts = (random.normal(size=(600, 3, 16)) * np.array([0.3, 1, 1])[:, None]).astype(np.float32)
    train, unseen = parts[:500], parts[500:]

    def fused(adapter):
        return unit(np.array([adapter.fuse(own) for own in unseen]))

    def alignment(adapter):
        return np.einsum("ud,upd->", fused(adapter), unit(unseen)) / 300

    trained = Adapter.fit(train, seed=0)
    assert alignment(trained) > alignment(Adapter.fit(train[:0], seed=0)) + 0.002
    assert np.abs(fused(trained) @ fused(trained).T).mean() < 0.4
