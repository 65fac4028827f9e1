import numpy as np
import pytest
import torch
from doubles import timelines

from r3rec.signals.numeric.arrays import Ragged, unit
from r3rec.signals.paper.terms import TermCounts, bags_of
from r3rec.signals.sequence.model import WINDOW, SequenceModel
from r3rec.signals.sequence.optimiser import Optimiser
from r3rec.signals.sequence.training import NetworkTrainer
from r3rec.signals.sequence.transformer import WIDTH, SessionTower


def test_onnx_gives_torchs_query_at_every_length_and_no_position_sees_its_future():
    torch.manual_seed(0)
    tower = SessionTower().eval()
    vectors = unit(np.random.default_rng(0).normal(size=(WINDOW, WIDTH))).astype(np.float32)
    expected = tower(torch.tensor(vectors)[None])[0].detach().numpy()
    model = SequenceModel(np.frombuffer(tower.to_onnx(), np.uint8), {}, None, None, None)
    lengths = [1, 2, 2, 7, WINDOW]
    queries = model.queries(vectors, Ragged.of([[], *map(range, lengths)]))
    assert not queries[0].any()
    assert queries[1:] == pytest.approx(expected[np.array(lengths) - 1], abs=1e-3)


def test_it_learns_what_follows_what_and_places_an_unseen_item_by_its_text():
    random = np.random.default_rng(0)
    documents = [[str(n)] for n in range(31)]
    counts = TermCounts.of(documents)
    weights = counts.weights(words := bags_of(documents, 2))
    text = unit(random.normal(size=(31, 24))).astype(np.float32)
    items = {"text": text, "words": words, "words_weights": weights}
    starts = enumerate(random.integers(30, size=300))
    rows = [(user, (start + step) % 30) for user, start in starts for step in range(6)]
    trainer = NetworkTrainer(items, counts.hashes, event_count=1800, seed=0)
    trainer.fit(timelines(*rows[:1620]), timelines(*rows[1620:]), lambda done: None)
    model, vectors = trainer.export()
    guesses = (model.queries(vectors, Ragged.of([[n] for n in range(30)])) @ vectors.T).argmax(
        axis=1
    )
    assert sum(guess == (n + 1) % 30 for n, guess in enumerate(guesses)) >= 28
    assert model.new_item_vectors(items)[30] @ vectors[30] > 0.99


def test_a_large_table_moves_every_few_steps_and_loses_no_gradient(monkeypatch):
    monkeypatch.setattr("r3rec.signals.sequence.optimiser.ROWS_PER_STEP", 2)
    table = torch.nn.Embedding.from_pretrained(torch.zeros(6, 1), freeze=False, sparse=True)
    network = torch.nn.Sequential(table, torch.nn.Linear(1, 1))
    optimiser, moved = Optimiser(network), []
    for row in range(3):
        network(torch.tensor([row])).sum().backward()
        optimiser.step(epoch_steps=100)
        moved.append(table.weight.nonzero()[:, 0].tolist())
    assert moved == [[], [], [0, 1, 2]]
