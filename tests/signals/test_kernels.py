"""The compiled loops against NumPy, SciPy and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from r3rec.signals.items.behaviour import CoOccurrence, EventArrays, item_statistics
from r3rec.signals.items.terms import TermCounts, bag_cosines
from r3rec.signals.numeric.arrays import dots, round_robin_turns, top
from r3rec.signals.numeric.sparse import SparseRows

SEEDS = st.integers(0, 10_000)


@given(SEEDS)
def test_dots(seed):
    left, right = np.random.default_rng(seed).normal(size=(2, 7, 33)).astype(np.float32)
    assert dots(left, right[:3]) == pytest.approx(left @ right[:3].T, abs=1e-4)


@given(st.lists(st.integers(-3, 9), max_size=30), st.integers(1, 12))
def test_top(values, count):
    expected = sorted((i for i, v in enumerate(values) if v > 0), key=lambda i: -values[i])
    assert top(np.float32(values), count, 0.0).tolist() == expected[:count]


@given(SEEDS)
def test_sparse_rows(seed):
    matrix = sparse.random_array((6, 9), density=0.4, rng=seed)
    dense = np.vstack([matrix.toarray(), np.zeros(9)])
    table, rows, columns = SparseRows.from_scipy(matrix), np.array([4, -1, 0]), np.array([8, 0, 3])
    assert table.block(rows, columns) == pytest.approx(dense[np.ix_(rows, columns)])
    assert table.weighted_sum(rows, np.float32([1, 2, 3])) == pytest.approx([1, 2, 3] @ dense[rows])


@given(st.lists(st.lists(st.sampled_from("abcdefgh"), max_size=6), min_size=1, max_size=8))
def test_bag_cosines_are_tf_idf_cosines(documents):
    present = np.array([[term in document for term in "abcdefgh"] for document in documents])
    weights = present * np.log((len(documents) + 1) / present.sum(axis=0).clip(1))
    weights /= np.linalg.norm(weights, axis=1, keepdims=True).clip(1e-12)
    bags = TermCounts.of(documents).bags(documents, 8)
    assert bag_cosines(*bags, *bags) == pytest.approx(weights @ weights.T, abs=1e-5)


def test_counts_stay_within_a_user_and_leave_out_dislikes():
    users, items, polarities = np.array([[0, 1, 0, 1, 0], [0, 2, 1, 3, 2], [1, 1, 1, -1, 1]])
    events = EventArrays(users, items, polarities, np.full(5, np.nan))
    counts, every = CoOccurrence.count(events, 4), np.arange(4)
    scale = np.sqrt(np.outer([4, 4, 5, 3], [4, 4, 5, 3]))
    follows = [[0, 1, 0.5, 0], [0, 0, 1, 0], [0, 0, 0, 0], [0, 0, 0, 0]]
    together = [[0, 1, 1, 0], [1, 0, 1, 0], [1, 1, 0, 0], [0, 0, 0, 0]]
    assert counts.follows.block(every, every) * scale == pytest.approx(np.array(follows))
    assert counts.together.block(every, every) * scale == pytest.approx(np.array(together))
    statistics = item_statistics(events, 4, seed=0)
    assert statistics["people"].tolist() == [1, 1, 2, 0]
    assert statistics["approval"].argmin() == 3


@given(st.lists(st.integers(0, 4)))
def test_turns_count_the_earlier_members_of_a_group(groups):
    assert round_robin_turns(groups).tolist() == [
        groups[:i].count(group) for i, group in enumerate(groups)
    ]
