"""What two shortcuts of the dense view cost: m_v as a mean of phrases, and Chroma's approximation.

    python scripts/dense_view_study.py NAME DATA INDEX

INDEX is one that `r3rec benchmark NAME --index INDEX` kept. The requests are the validation trials.
"""

import sys

import numpy as np

from r3rec import Recommender
from r3rec.evals.po4isr import load_benchmark
from r3rec.evals.significance import paired_test
from r3rec.graph.stages import run_stages
from r3rec.nodes.resolve import check, resolve
from r3rec.signals.paper.neighbours import Sketch, sketch_text
from r3rec.stores.users.dense import ExactView

NEAREST = 10

name, data, folder = sys.argv[1:]
trials, context = load_benchmark(name, data).validation, Recommender.open(folder).context()
snapshot = context.snapshot
catalogue, memory = snapshot.catalogue, snapshot.derived.memory
stored = memory.sketches.select(memory.holders[:, -1])

block = resolve([check({"history": trial.seen}, snapshot) for trial in trials], context)
run_stages(block, last="intent")
asked = Sketch(block.intents, block.polarity.long.liked)
means = asked.dense_view(catalogue.embed)
by_mean = ExactView(stored.vectors.vectors).nearest(means, NEAREST)


def encoded(intents: np.ndarray, keyphrases: np.ndarray) -> np.ndarray:
    pairs = zip(intents, keyphrases, strict=True)
    return snapshot.encoder.encode([sketch_text(*map(catalogue.phrases, own)) for own in pairs])


def hits(nearest: np.ndarray) -> np.ndarray:
    """Whether the target is among what the holders of the nearest sketches liked."""
    pairs = zip(trials, nearest, strict=True)
    return np.array([catalogue.row(t.target) in stored.liked.select(n).values for t, n in pairs])


wholes = ExactView(lambda: encoded(stored.intents, stored.keyphrases))
by_whole = wholes.nearest(encoded(asked.intents.rows, asked.keyphrases.rows), NEAREST)
test = paired_test(hits(by_mean), hits(by_whole), [trial.cluster for trial in trials])
print(f"Target found: {hits(by_mean).mean():.3f} by the mean of phrases,", end=" ")
print(f"{hits(by_whole).mean():.3f} by the whole sketch (p = {test['p']:.2f})")

pairs = zip(snapshot.memory.dense.nearest(means @ memory.axes.T, 2 * NEAREST), by_mean, strict=True)
recall = np.mean([len(set(found) & set(exact)) for found, exact in pairs]) / NEAREST
print(f"Chroma's shortlists over {len(stored.users):,} sketches hold {recall:.1%} of the nearest")
