import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from r3rec.signals.numeric.arrays import Ragged, unit
from r3rec.signals.numeric.ivf import IVFIndex
from r3rec.signals.numeric.selection import Allowed, best_of_all


def test_a_large_catalogue_is_read_in_part_and_a_narrow_filter_in_full():
    vectors = unit(np.random.default_rng(0).normal(size=(40_000, 12))).astype(np.float32)
    index, cosines = IVFIndex.fit(vectors, seed=0), vectors @ vectors[7]
    masks = np.array([cosines < 2, cosines < -0.6])
    allowed = Allowed(masks, np.arange(2), np.arange(len(vectors)), Ragged.of([[7], []]))
    near, far = index.search(vectors[[7, 7]], allowed, np.array([20, masks[1].sum()]))
    assert index.searched < 0.3 * len(vectors)
    assert set(near[:20]) >= set(np.argsort(-cosines)[1:15])
    assert 7 not in near
    assert set(far) == set(np.flatnonzero(masks[1]))


@given(
    st.lists(st.tuples(st.integers(0, 9), st.sampled_from([None, 100, 101, 102])), min_size=3),
    st.integers(1, 8),
)
def test_the_best_hold_one_variant_of_each_product_that_is_not_barred(items, count):
    scores = np.float32([score for score, _ in items])
    products = np.array([row if own is None else own for row, (_, own) in enumerate(items)])
    mask = np.arange(len(items)) != 2
    allowed = Allowed(mask[None], np.zeros(1, int), products, Ragged.of([[~1, 102]]))
    expected = {}
    for row in np.argsort(-scores, kind="stable").tolist():
        if row not in (1, 2) and products[row] != 102:
            expected.setdefault(products[row], row)
    (best,) = best_of_all(scores, allowed, np.array([count]))
    assert best[best >= 0].tolist() == list(expected.values())[:count]
