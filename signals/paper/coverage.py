"""Coverage features (§2.4)."""

from collections.abc import Sequence

import numpy as np

from r3rec.signals.numeric.arrays import Floats, dots


def coverage(keywords: Floats, keyphrases: Floats, counts: Sequence[int]) -> Floats:
    """Eq. 7 for each item: the best cosine of any keyword with any of its keyphrases.

    `keyphrases` holds `counts[i]` rows for item i. With no keyword or no keyphrase it is zero.
    """
    covered = np.zeros(len(counts), np.float32)
    if len(keywords) and len(keyphrases):
        sizes = np.asarray(counts)
        starts = (np.cumsum(sizes) - sizes)[sizes > 0]
        covered[sizes > 0] = np.maximum.reduceat(dots(keyphrases, keywords).max(axis=1), starts)
    return covered
