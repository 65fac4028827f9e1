import numpy as np
import pytest
from doubles import embedder

from r3rec.signals.paper.neighbours import Sketch, hybrid_similarity, maximal_marginal_relevance


def test_equation_6():
    bm25, cosines = np.array([8.0, 4.0, 2.0]), np.array([0.2, 0.6, 1.0])
    # Normalised BM25 is 1, 0.5 and 0.25, and the last is under the cut-off.
    assert hybrid_similarity(bm25, cosines, 0.25, 0.35) == pytest.approx([0.4, 0.575, 0.75])


def test_without_a_shared_word_the_cosine_decides():
    assert hybrid_similarity(np.zeros(2), np.array([0.2, 0.6]), 0.5, 0.35).tolist() == [0.1, 0.3]


def test_mmr_passes_over_a_twin():
    cosines = np.array([[1, 1, 0], [1, 1, 0], [0, 0, 1]], float)
    assert maximal_marginal_relevance(np.array([0.9, 0.89, 0.7]), cosines, 2) == [0, 2]
    assert maximal_marginal_relevance(np.array([0.9, 0.89, 0.1]), cosines, 5) == [0, 1, 2]


def test_a_sketch_in_its_three_forms():
    sketch = Sketch({"RPG": 1.0}, {"dragon": 2.0})
    assert sketch.text() == "Into RPG. Likes dragon."
    assert sketch.sparse_view(["7"]) == ["rpg", "dragon", "#7"]
    expected = np.array([0.3, 0.7]) / np.hypot(0.3, 0.7)
    assert sketch.dense_view(embedder(RPG=[1, 0], dragon=[0, 1])) == pytest.approx(expected)
