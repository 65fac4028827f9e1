import random

import numpy as np
import pytest

from r3rec import Settings
from r3rec.signals.numeric.arrays import unit
from r3rec.stores.users.dense import ExactView
from r3rec.stores.users.memory import Query, UserMemory
from r3rec.stores.users.sketches import Sketches, UserSketch

WIDTH = 8


def entry(user, draw):
    vector = unit(np.array([draw.gauss() for _ in range(WIDTH)], np.float32))
    return UserSketch(user, str(draw.random()), vector, draw.sample("abcdefghijklmnop", 3), [1])


def memory_of(count, draw):
    sketches = Sketches.of([entry(str(user), draw) for user in range(count)], WIDTH)
    return UserMemory(sketches, ExactView(sketches.vectors))


@pytest.mark.parametrize("stored", [0, 100])
def test_changes_one_by_one_give_the_neighbours_that_all_at_once_do(stored):
    draw = random.Random(0)
    start = stepwise = memory_of(stored, draw)
    latest = {}
    for user in map(str, draw.choices(range(400), k=500)):
        latest[user] = entry(user, draw) if draw.random() < 0.9 else None
        stepwise = stepwise.changed({user: latest[user]})
    askers = [entry(user, draw) for user in list(latest)[:50]]
    queries = [Query(asker.vector, asker.terms, asker.user_id) for asker in askers]

    def neighbours(memory):
        return [[match[:3] for match in own] for own in memory.search(queries, Settings())]

    assert all(neighbours(stepwise))
    assert neighbours(stepwise) == neighbours(start.changed(latest))


def test_a_change_does_not_index_all_earlier_ones_again(monkeypatch):
    draw, sizes, build = random.Random(0), [], Sketches.of
    memory = memory_of(10, draw).changed({str(n): entry(str(n), draw) for n in range(1000)})

    def counted(*arguments):
        sizes.append(len((sketches := build(*arguments)).user_ids))
        return sketches

    monkeypatch.setattr(Sketches, "of", counted)
    for user in map(str, range(1000, 1100)):
        memory = memory.changed({user: entry(user, draw)})
    assert max(sizes) <= 100
