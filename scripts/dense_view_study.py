"""What two shortcuts of the dense view cost: m_v as a mean of phrases, and Chroma's approximation.

    python scripts/dense_view_study.py NAME DATA INDEX

INDEX is one that `r3rec benchmark NAME --index INDEX` kept. The requests are the validation trials.
"""

import sys
from pathlib import Path

import numpy as np

from r3rec import Recommender
from r3rec.evals.po4isr import load_benchmark
from r3rec.evals.significance import paired_test
from r3rec.graph.batch import run_stages
from r3rec.nodes.resolve import resolve
from r3rec.signals.paper.neighbours import Sketch
from r3rec.stores.users.dense import ChromaView, ExactView

NEAREST = 10

name, data, folder = sys.argv[1:]
trials = load_benchmark(name, data).validation
recommender = Recommender.open(folder)
context, manifest = recommender.context(), recommender.index.manifest()
catalogue, stored = context.snapshot.catalogue, context.snapshot.memory.sketches

states = resolve([{"history": trial.seen} for trial in trials], context)
run_stages(states, context, "item_semantics", "polarity")
sketches = [Sketch.of(state["intents"], state["polarity"]) for state in states]
means = np.array([sketch.dense_view(catalogue.embed) for sketch in sketches])
by_mean = ExactView(stored.vectors).nearest(means, NEAREST)
wholes = catalogue.encoder.encode([sketch.text() for sketch in sketches])
by_whole = ExactView(catalogue.encoder.encode(stored.texts)).nearest(wholes, NEAREST)


def hits(nearest: list[list[int]]) -> np.ndarray:
    """Whether the target is among what the holders of the nearest sketches liked."""
    holders = (stored.holders.last_columns(np.array(rows), 1) for rows in nearest)
    liked = (np.concatenate([stored.liked.row(user) for user in users]) for users in holders)
    return np.array(
        [catalogue.rows[t.target] in own for t, own in zip(trials, liked, strict=True)], float
    )


test = paired_test(hits(by_mean), hits(by_whole), [trial.cluster for trial in trials])
print(f"Target found: {hits(by_mean).mean():.3f} by the mean of phrases,", end=" ")
print(f"{hits(by_whole).mean():.3f} by the whole sketch (p = {test['p']:.2f})")

chroma = ChromaView(Path(folder).absolute() / manifest.generation / "chroma", manifest.collection)
pairs = zip(chroma.nearest(means, NEAREST), by_mean, strict=True)
shared = np.array([len(set(found) & set(exact)) for found, exact in pairs])
print(f"Chroma over {len(stored.texts):,} sketches: recall {shared.mean() / NEAREST:.3f},", end=" ")
print(f"all {NEAREST} right in {(shared == NEAREST).mean():.1%} of requests")
