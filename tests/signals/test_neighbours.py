import numpy as np
import pytest
from doubles import embedder, words

from r3rec.signals.numeric.arrays import Ragged
from r3rec.signals.paper.neighbours import (
    Sketch,
    hybrid_similarity,
    maximal_marginal_relevance,
    neighbour_votes,
    sketch_text,
)


def test_equation_6():
    bm25, cosines = np.array([[8.0, 4.0, 2.0], [0, 0, 0]]), np.array([[0.2, 0.6, 1.0]] * 2)
    # Normalised BM25 is 1, 0.5 and 0.25, and the last is under the cut-off.
    shared, unshared = hybrid_similarity(bm25, cosines, 0.25, 0.35)
    assert shared == pytest.approx([0.4, 0.575, 0.75])
    assert unshared == pytest.approx([0.15, 0.45, 0.75])


def test_mmr_passes_over_a_twin():
    cosines = np.float32([[[1, 1, 0], [1, 1, 0], [0, 0, 1]]] * 2)
    picked = maximal_marginal_relevance(
        np.float32([[0.9, 0.89, 0.7], [0.9, 0.89, 0.1]]), cosines, 4
    )
    assert picked.tolist() == [[0, 2, 1, -1], [0, 1, 2, -1]]


def test_a_sketch_in_its_three_forms():
    sketch = Sketch(words({0: 1.0}), words({1: 2.0}))
    assert sketch_text(["RPG"], ["dragon"]) == "Into RPG. Likes dragon."
    assert sketch.sparse_view(Ragged.of([[7]])).values.tolist() == [0, 2, 15]
    expected = np.array([0.3, 0.7]) / np.hypot(0.3, 0.7)
    assert sketch.dense_view(embedder([1, 0], [0, 1]))[0] == pytest.approx(expected)


def test_votes_are_a_mean_over_each_users_own_neighbours():
    similarities = np.array([[0.8, 0.4], [0.6, np.nan]])
    liked, slates = Ragged.of([[1, 2], [2], [1], []]), Ragged.of([[1, 2, 3], [2, 1]])
    votes, fans = neighbour_votes(similarities, liked, slates, 4)
    assert votes == pytest.approx([0.4, 0.6, 0, 0, 0.6])
    assert fans.tolist() == [1, 2, 0, 0, 1]
