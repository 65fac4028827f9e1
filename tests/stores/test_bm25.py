import pytest
from hypothesis import given
from hypothesis import strategies as st
from rank_bm25 import BM25Plus

from r3rec.stores.users.bm25 import BM25Index

WORDS = st.sampled_from("abcdefgh")
CORPORA = st.lists(st.lists(WORDS, min_size=1, max_size=9), min_size=1, max_size=12)


@given(CORPORA, st.lists(st.sampled_from("abcdefghz"), max_size=6))
def test_scores_equal_rank_bm25s(documents, query):
    expected = BM25Plus(documents, delta=0).get_scores(query)
    assert BM25Index.of(documents).scores(query) == pytest.approx(expected, abs=1e-4)


@given(CORPORA, st.lists(WORDS, max_size=6))
def test_a_document_scores_the_same_in_a_side_index(documents, query):
    main = BM25Index.of(documents)
    side = BM25Index.of(documents[:1], beside=main)
    assert side.scores(query)[0] == pytest.approx(main.scores(query)[0])


def test_an_empty_corpus_has_no_scores():
    assert BM25Index.of([]).scores(["a"]).tolist() == []
