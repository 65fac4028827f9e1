import numpy as np
import pytest

from r3rec import Settings
from r3rec.signals.numeric.arrays import Ragged, unit
from r3rec.signals.numeric.quantised import Quantised
from r3rec.stores.users.bm25 import BM25Statistics
from r3rec.stores.users.dense import ExactView
from r3rec.stores.users.memory import RECENT_USERS, FittedMemory, UserMemory
from r3rec.stores.users.sketches import Sketches


def sketches_of(users, random):
    users, words = np.array(users, np.int64), np.zeros((len(users), 1), np.int32)
    vectors = Quantised.of(unit(random.normal(size=(len(users), 8))))
    terms = Ragged.of([random.choice(16, 3, replace=False) for _ in users])
    return Sketches(users, words, words, vectors, terms, Ragged.of([[user] for user in users]))


def memory_of(count, random):
    fitted = FittedMemory.of(sketches_of(range(count), random))
    return UserMemory.of(fitted, ExactView(fitted.dense_vectors))


@pytest.mark.parametrize("stored", [0, 100])
def test_changes_one_by_one_give_the_neighbours_that_all_at_once_do(stored):
    random = np.random.default_rng(0)
    start = stepwise = memory_of(stored, random)
    latest = {}
    for user in random.integers(600, size=700).tolist():
        latest[user] = sketches_of([user] * (random.random() < 0.9), random)
        stepwise = stepwise.changed(np.array([user]), latest[user])
    everyone = Sketches.joined(list(latest.values()))
    askers = everyone.select(np.arange(50))
    query = askers.vectors.vectors(), askers.terms, askers.users, Settings()
    found, at_once = (
        stepwise.search(*query),
        start.changed(np.array([*latest]), everyone).search(*query),
    )
    assert all(len(part.users) for part in stepwise.parts[1:])
    assert (found.users >= 0).all() and (found.users != askers.users[:, None]).all()
    assert found.users.tolist() == at_once.users.tolist()
    assert found.similarities.tolist() == at_once.similarities.tolist()
    assert stepwise.liked(found.users.ravel()).values.tolist() == found.users.ravel().tolist()


def test_a_change_does_not_index_all_earlier_ones_again(monkeypatch):
    random, sizes, build = np.random.default_rng(0), [], BM25Statistics.postings
    memory = memory_of(10, random).changed(np.arange(1000), sketches_of(range(1000), random))
    monkeypatch.setattr(
        BM25Statistics, "postings", lambda *given: sizes.append(len(given[1])) or build(*given)
    )
    for user in range(1000, 1100):
        memory = memory.changed(np.array([user]), sketches_of([user], random))
    assert max(sizes) == 100 < RECENT_USERS
