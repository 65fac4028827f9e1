import numpy as np
import pytest

from r3rec.signals.numeric.arrays import top, unit
from r3rec.signals.numeric.ivf import IVFIndex


def test_a_large_catalogue_is_read_in_part_and_a_narrow_filter_in_full():
    random = np.random.default_rng(0)
    vectors = unit(random.normal(size=(80_000, 12))).astype(np.float32)
    cells, query = IVFIndex.fit(vectors, seed=0), vectors[7]
    scores = cells.search(query, np.ones(len(vectors), bool))
    assert np.isfinite(scores).mean() < 0.4
    assert set(top(scores, 20, -np.inf)) >= set(np.argsort(-vectors @ query)[:15])

    far = vectors @ query < -0.6
    scores = cells.search(query, far)
    assert scores[far] == pytest.approx(vectors[far] @ query, abs=0.01)
    assert not np.isfinite(scores[~far]).any()
