import numpy as np
import pytest

from r3rec.signals.items.newcomers import Newcomers


def test_an_item_that_came_with_the_build_or_long_ago_borrows_nothing():
    arrivals = np.array([0, 1, 90_000, 100_001])
    shares = Newcomers.of(np.zeros(4, int), np.full(4, 0.9), arrivals, 100_000).shares
    assert shares[0] == shares[1] == 0 < shares[2] < shares[3] == pytest.approx(0.85)
