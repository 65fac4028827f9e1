"""Hand-made vectors, so that the equations can be worked out on paper."""

import numpy as np

from r3rec.signals.paper.timeline import Aged


def embedder(**vectors):
    width = len(next(iter(vectors.values())))
    return lambda words: np.array([vectors[w] for w in words], np.float32).reshape(-1, width)


def event(item_id, polarity=1, decay=1.0, short=True, long=True):
    return Aged(item_id, polarity, decay, short, long)
