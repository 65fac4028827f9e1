import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rank_bm25 import BM25Plus

from r3rec.signals.numeric.arrays import Ragged
from r3rec.stores.users.bm25 import BM25Statistics

CORPORA = st.lists(st.lists(st.integers(0, 7), min_size=1, max_size=9), min_size=1, max_size=12)


def scores(statistics, documents, query):
    terms, (starts, users, values) = statistics.postings(
        np.arange(len(documents)), Ragged.of(documents)
    )
    totals = np.zeros(len(documents))
    for term in query:
        for row in np.flatnonzero(terms == term):
            totals[users[starts[row] : starts[row + 1]]] += values[starts[row] : starts[row + 1]]
    return totals


@given(CORPORA, st.lists(st.integers(0, 8), max_size=6))
def test_scores_equal_rank_bm25s_in_any_segment(documents, query):
    expected = BM25Plus(documents, delta=0).get_scores(query)
    statistics = BM25Statistics.of(Ragged.of(documents))
    assert scores(statistics, documents, query) == pytest.approx(expected, abs=1e-4)
    assert scores(statistics, documents[:1], query) == pytest.approx(expected[:1], abs=1e-4)


def test_the_statistics_of_an_empty_corpus_still_score_later_users():
    assert scores(BM25Statistics.of(Ragged.of([])), [[1], [2]], [1]) == pytest.approx(
        [np.log(2), 0]
    )
