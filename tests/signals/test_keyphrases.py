import math
from itertools import combinations

import numpy as np
import pytest
from doubles import embedder
from hypothesis import given
from hypothesis import strategies as st

from r3rec.signals.numeric.arrays import unit
from r3rec.signals.paper import keyphrases
from r3rec.signals.paper.coverage import coverage
from r3rec.signals.paper.keyphrases import cohesion, facility_location, pmi_chunks, short_name
from r3rec.signals.paper.terms import TermCounts, words_and_pairs

TITLES = [
    *(f"Star Wars {word}" for word in ("red", "blue", "green")),
    *(f"{colour} {thing}" for colour in ("red", "blue", "green") for thing in "abcde"),
]
COUNTS = TermCounts.of(map(words_and_pairs, TITLES))


def test_cohesion_is_normalised_pmi():
    # Of 18 titles, smoothed to 20: "wars" is in 3, "red" in 6, and "wars red" in 1.
    expected = math.log((1 / 20) / (3 / 20 * 6 / 20)) / math.log(20)
    assert cohesion(["star", "wars", "red"], COUNTS) == pytest.approx([1, expected])


def test_chunks_keep_collocations_and_drop_stop_words_years_and_quantities():
    assert pmi_chunks("The Star Wars red (1995), 16 ounce", COUNTS) == ["star wars", "red"]
    assert pmi_chunks("Of the 1995", COUNTS) == []


def test_a_short_title_is_one_phrase():
    assert short_name("Beauty and the Beast (1991)") == ["beauty and the beast"]
    assert short_name("The 1995") == []


def test_equation_5_prefers_coverage_to_a_redundant_phrase():
    cosines = np.array([[1, 0.8, 0], [0.8, 1, 0], [0, 0, 1]])
    # First: 0.9 + λ·1.8 beats the others. Then 0.5 + λ·1 beats 0.8 + λ·0.2, at λ = 0.5.
    assert facility_location(np.array([0.9, 0.8, 0.5]), cosines, 2, 2) == [0, 2]


@given(st.integers(0, 10_000))
def test_near_duplicates_are_not_both_chosen(seed):
    random = np.random.default_rng(seed)
    base = random.normal(size=(6, 32))
    vectors = unit(np.vstack([base, base + 0.05 * random.normal(size=base.shape)]))
    chosen = facility_location(random.random(12), vectors @ vectors.T, 5, 8)
    assert len({place % 6 for place in chosen}) == len(chosen) >= 5


@given(st.integers(0, 10_000))
def test_the_greedy_choice_is_close_to_the_best(seed):
    random = np.random.default_rng(seed)
    vectors, psi = unit(random.normal(size=(8, 32))), random.random(8)
    cosines = (vectors @ vectors.T).clip(0)

    def objective(chosen):
        chosen = list(chosen)
        return psi[chosen].sum() + keyphrases.COVERAGE_WEIGHT * cosines[chosen].max(axis=0).sum()

    best = max(map(objective, combinations(range(8), 3)))
    assert objective(facility_location(psi, cosines, 3, 3)) >= 0.9 * best


def test_equation_7():
    embed = embedder([1, 0], [0, 1], [0.6, 0.8], [-1, 0], [-0.6, -0.8])
    keywords, keyphrases = (
        np.array([[0, 1, 0], [-1, -1, -1]]),
        np.array([[2, 3], [-1, -1], [4, -1], [2, 3]]),
    )
    assert coverage(keywords, np.array([0, 3, 4]), keyphrases, embed) == pytest.approx(
        [0.8, 0, -0.6, 0]
    )
