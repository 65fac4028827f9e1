"""Hand-made vectors and events, so that the equations can be worked out on paper."""

import numpy as np

from r3rec.data.feedback import Kind
from r3rec.signals.events import EVENT, arrived, kind_weights, net_timelines
from r3rec.signals.numeric.quantised import Quantised
from r3rec.signals.paper.timeline import Aged
from r3rec.signals.paper.words import Words
from r3rec.stores.items.item_table import phrase_column


def embedder(*vectors):
    """Word n has the nth vector. Tenths are quantised exactly."""
    codes = np.rint(np.array(vectors) * 100).astype(np.int8)
    return lambda rows: (Quantised(codes, np.full(len(codes), 0.01, np.float32)), rows)


def words(*weights):
    """One dict for each user, from a word's number to its weight."""
    rows = phrase_column([list(own) for own in weights]).astype(np.int64)
    values = np.zeros(rows.shape)
    for row, own in zip(values, weights, strict=True):
        row[: len(own)] = list(own.values())
    return Words(rows, values)


def as_dict(found, user=0):
    pairs = zip(found.rows[user].tolist(), found.weights[user].tolist(), strict=True)
    return {row: weight for row, weight in pairs if row >= 0}


def aged(*events):
    """One user's, each as its y, its decay, and whether it is short-term."""
    signs, decays, is_short = (np.array(own) for own in zip(*events, strict=True))
    return Aged(np.array([0, len(events)]), decays, signs * decays, is_short, signs == signs)


def log(*rows):
    """Events in order of arrival: user, item, and perhaps kind, time, quantity and visit."""
    defaults = 0, 0, Kind.PURCHASE, np.nan, np.nan, 0
    whole = [(*row, *defaults[len(row) :]) for row in rows]
    return arrived(np.array([(u, i, k, q, t, 0, v) for u, i, k, t, q, v in whole], EVENT))


def timelines(*rows, users=None):
    events = log(*rows)
    return net_timelines(events, users or events["user"].max() + 1, kind_weights(log((0, 0))))
