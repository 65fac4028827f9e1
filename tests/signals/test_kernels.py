"""The compiled loops against NumPy, SciPy and scikit-learn."""

import numpy as np
import pytest
from doubles import timelines
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from r3rec.data.feedback import Kind
from r3rec.signals.items.affinity import paired_bags
from r3rec.signals.items.behaviour import CoOccurrence, item_statistics
from r3rec.signals.numeric.arrays import Ragged, dots, offer, paired_dots, round_robin_turns
from r3rec.signals.numeric.sparse import SparseRows, paired_values
from r3rec.signals.paper.terms import TermCounts, bags_of

SEEDS = st.integers(0, 10_000)


@given(SEEDS)
def test_dots(seed):
    left, right = np.random.default_rng(seed).normal(size=(2, 7, 33)).astype(np.float32)
    assert dots(left, right[:3]) == pytest.approx(left @ right[:3].T, abs=1e-4)


GROUPS = st.lists(
    st.tuples(*[st.lists(st.integers(0, 39), max_size=7, unique=True)] * 2), min_size=1
)


def blocks(dense, groups):
    return np.concatenate([dense[np.ix_(*map(np.int64, own))].ravel() for own in groups])


@given(SEEDS, GROUPS)
def test_paired_dots(seed, groups):
    vectors = np.random.default_rng(seed).normal(size=(40, 19)).astype(np.float32)
    lefts, rights = map(Ragged.of, zip(*groups, strict=True))
    expected = blocks(vectors @ vectors.T, groups)
    assert paired_dots(vectors, lefts, vectors, rights) == pytest.approx(expected, abs=1e-4)


@given(st.lists(st.integers(-3, 9), max_size=30), st.integers(1, 12))
def test_offer(values, count):
    rows, scores, size = np.empty(count, np.int64), np.empty(count, np.float32), 0
    for row in reversed(range(len(values))):
        size = offer(rows, scores, size, row, np.float32(values[row]))
    assert rows[:size].tolist() == sorted(range(len(values)), key=lambda i: -values[i])[:count]


@given(SEEDS, GROUPS)
def test_paired_values(seed, groups):
    matrix = sparse.random_array((36, 40), density=0.7, rng=seed)
    found = paired_values(
        SparseRows.from_scipy(matrix), *map(Ragged.of, zip(*groups, strict=True)), 40
    )
    assert found == pytest.approx(blocks(np.vstack([matrix.toarray(), np.zeros((4, 40))]), groups))


@given(st.lists(st.lists(st.sampled_from("abcdefgh"), max_size=6), min_size=1, max_size=8))
def test_bag_cosines_are_tf_idf_cosines(documents):
    present = np.array([[term in document for term in "abcdefgh"] for document in documents])
    weights = present * np.log((len(documents) + 1) / present.sum(axis=0).clip(1))
    weights /= np.linalg.norm(weights, axis=1, keepdims=True).clip(1e-12)
    bags, every = bags_of(documents, 8), Ragged.of([range(len(documents))] * 2)
    found = paired_bags(bags, TermCounts.of(documents).weights(bags), every, every)
    assert found == pytest.approx(np.tile((weights @ weights.T).ravel(), 2), abs=1e-5)


def test_counts_are_of_people_and_leave_out_dislikes():
    again = [(0, 0), (0, 1), (0, 2)] * 2
    events = timelines((1, 2), (1, 3, Kind.DISLIKE), *again[:3])
    counts, every = CoOccurrence.count(events, 4), Ragged.of([range(4)])
    scale = np.sqrt(np.outer([4, 4, 5, 3], [4, 4, 5, 3]))

    def people(table):
        return paired_values(table, every, every, 4).reshape(4, 4) * scale

    follows = [[0, 1, 0.5, 0], [0, 0, 1, 0], [0, 0, 0, 0], [0, 0, 0, 0]]
    together = [[0, 1, 1, 0], [1, 0, 1, 0], [1, 1, 0, 0], [0, 0, 0, 0]]
    assert people(counts.follows) == pytest.approx(np.array(follows))
    assert people(counts.together) == pytest.approx(np.array(together))
    assert people(CoOccurrence.count(timelines((1, 2), *again), 4).follows).max() == pytest.approx(
        1
    )
    assert item_statistics(events, 4, seed=0)["approval"].argmin() == 3


@given(st.lists(st.integers(0, 4)))
def test_turns_count_the_earlier_members_of_a_group(groups):
    assert round_robin_turns(groups).tolist() == [
        groups[:i].count(group) for i, group in enumerate(groups)
    ]
