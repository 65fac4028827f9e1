"""Training of the next-item network: every position at once, with a sampled softmax."""

import copy
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from r3rec.signals.items.behaviour import sequences_of
from r3rec.signals.numeric.arrays import Columns, Floats, Ints
from r3rec.signals.numeric.precision import fast_arithmetic
from r3rec.signals.paper.timeline import Timelines
from r3rec.signals.sequence.model import SequenceModel
from r3rec.signals.sequence.optimiser import Optimiser
from r3rec.signals.sequence.transformer import WIDTH, ContentTower, SessionTower, content_inputs
from r3rec.signals.sequence.windows import NO_ITEM, batches_of, target_count

BATCH_TARGETS = 2048
RANDOM_NEGATIVES = 512
MAX_EPOCHS = 24
PATIENCE = 2
CATCH_UP_EPOCHS = 3
REFERENCE_ITEMS = 256
SHAPE_STEP = 256
"""torch keeps a kernel for each shape that it meets, so the items of a step are padded."""


class Recipe(NamedTuple):
    content_dropout: float
    """Of an item's id, and of its words."""
    hidden_dropout: float
    sampling_correction: float
    """At 1 the network learns popularity in full. Less is safer where items have few events."""
    most_targets: int
    """Over all epochs. Past this a larger log gets fewer epochs."""


SPARSE, DENSE = Recipe(0.3, 0.2, 0.5, 12_000_000), Recipe(0.075, 0.1, 1.0, 22_000_000)
DENSE_EVENTS_PER_ITEM = 50


class Network(nn.Module):
    def __init__(self, item_count: int, text_width: int, term_count: int, recipe: Recipe) -> None:
        super().__init__()
        self.recipe = recipe
        self.ids = nn.Embedding(item_count, WIDTH, sparse=True)
        nn.init.zeros_(self.ids.weight)
        self.content = ContentTower(text_width, term_count, recipe.content_dropout)
        self.session = SessionTower(recipe.hidden_dropout)

    def item_vectors(self, rows: Tensor, content: Sequence[Tensor]) -> Tensor:
        ids, dropout = self.ids(rows), self.recipe.content_dropout
        own = [part.index_select(0, rows) for part in content]
        if self.training:  # so that the text alone must also do, as it will for a new item
            is_kept = torch.rand(len(rows), 1, device=rows.device) > dropout
            ids = ids * (is_kept | ~own[0].any(dim=1, keepdim=True))
        return functional.normalize(ids + self.content(*own))


class NetworkTrainer:
    """Trains on the earlier events, and later goes on from there with all of them."""

    def __init__(self, items: Columns, known_terms: Ints, event_count: int, seed: int) -> None:
        torch.manual_seed(seed)
        self._random = np.random.default_rng(seed)
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._known_terms = known_terms
        self._content = [part.to(self._device) for part in content_inputs(items, known_terms)]
        self._item_count, text_width = items["text"].shape
        recipe = DENSE if event_count >= DENSE_EVENTS_PER_ITEM * self._item_count else SPARSE
        self._network = Network(self._item_count, text_width, len(known_terms), recipe)
        with torch.no_grad():  # an item without text has only its id to start from
            is_bare = torch.from_numpy(~items["text"].any(axis=1))
            self._network.ids.weight[is_bare] = torch.randn(int(is_bare.sum()), WIDTH) / WIDTH**0.5
        self._network.to(self._device)
        self._optimiser = Optimiser(self._network)
        self._average = cast(Network, self._optimiser.average)
        self._count([])
        self._batch_size = BATCH_TARGETS
        self.epochs = 0

    def fit(self, early: Timelines, late: Timelines, report: Callable[[float], None]) -> None:
        """Train until the loss on the `late` events stops falling, and keep the best epoch."""
        sequences, held_out = self._sequences(early), self._sequences(late)
        self._count(sequences)
        # A small log needs small batches to get enough steps.
        self._batch_size = int(np.clip(target_count(sequences) // 64, 128, BATCH_TARGETS))
        affordable = self._network.recipe.most_targets // max(target_count(sequences), 1)
        limit = int(np.clip(affordable, 2, MAX_EPOCHS))
        checks = batches_of(held_out, self._batch_size, self._random)[:12] if sequences else []
        best, best_state = math.inf, None
        for epoch in range(1, limit + 1):
            self._train_epoch(self._sequences(early))
            report(epoch / limit)
            loss = self._held_out_loss(checks)
            if loss < best - 0.003 or not checks:
                best, self.epochs = loss, epoch
                best_state = copy.deepcopy(self._average.state_dict())
            elif epoch - self.epochs >= PATIENCE:
                break
        if best_state:
            self._average.load_state_dict(best_state)
            self._network.load_state_dict(best_state)

    def catch_up(self, whole: Timelines, late: Timelines, report: Callable[[float], None]) -> None:
        """Learn the `late` part of a log, with enough of the rest not to forget it."""
        sequences, later = self._sequences(whole), self._sequences(late)
        self._count(sequences)
        epochs = int(np.clip(round(self.epochs / 2), 1, CATCH_UP_EPOCHS))
        share = min(1.0, 1.5 * target_count(later) / max(target_count(sequences), 1))
        for epoch in range(epochs):
            drawn = np.flatnonzero(self._random.random(len(sequences)) < share)
            self._train_epoch([*self._sequences(late), *(sequences[i] for i in drawn.tolist())])
            report((epoch + 1) / epochs)

    def export(self) -> tuple[SequenceModel, Floats]:
        """The model, and its vector for each item."""
        with torch.no_grad():
            rows = torch.arange(self._item_count, device=self._device)
            vectors = self._average.item_vectors(rows, self._content).cpu().numpy()
        chances = (self._shares + 1 / self._item_count) / (self._shares.sum() + 1)
        sample = self._random.choice(self._item_count, REFERENCE_ITEMS, p=chances)
        tower = self._average.content.state_dict()
        model = SequenceModel(
            transformer=np.frombuffer(copy.deepcopy(self._average.session).to_onnx(), np.uint8),
            content_tower={name: weights.cpu().numpy().copy() for name, weights in tower.items()},
            known_terms=self._known_terms,
            reference=vectors[sample],
            reference_log_weights=-np.log(chances[sample] * REFERENCE_ITEMS * self._item_count),
        )
        return model, vectors

    def _sequences(self, timelines: Timelines) -> list[Ints]:
        return sequences_of(timelines, self._random)

    def _count(self, sequences: Sequence[Ints]) -> None:
        rows = np.concatenate([np.zeros(0, int), *sequences])
        self._shares = np.bincount(rows, minlength=self._item_count) / max(len(rows), 1)
        # An item that nobody has met is no negative: it may only be new.
        self._met = np.flatnonzero(self._shares)

    def _train_epoch(self, sequences: Sequence[Ints]) -> None:
        batches = batches_of(sequences, self._batch_size, self._random)
        for batch in batches:
            self._loss(self._network, batch, self._random).backward()
            self._optimiser.step(len(batches))

    @torch.no_grad()
    def _held_out_loss(self, batches: Sequence[Ints]) -> float:
        same_negatives = np.random.default_rng(0)
        losses = [self._loss(self._average, batch, same_negatives).item() for batch in batches]
        return sum(losses) / max(len(losses), 1)

    def _loss(self, network: Network, batch: Ints, random: np.random.Generator) -> Tensor:
        """Softmax over the batch's own items and some random ones, with the logQ correction."""
        real = batch != NO_ITEM
        rows = np.union1d(batch[real], random.choice(self._met, RANDOM_NEGATIVES))
        expected = real.sum() * self._shares[rows] + RANDOM_NEGATIVES / len(self._met)
        correction = -network.recipe.sampling_correction * np.log(-np.expm1(-expected))
        places = np.searchsorted(rows, batch)
        targets = self._tensor(np.where(real, places, NO_ITEM)[:, 1:].flatten())
        padding = 0, -len(rows) % SHAPE_STEP
        offsets = self._tensor(np.pad(correction, padding, constant_values=-1e4).astype(np.float32))
        with fast_arithmetic():
            vectors = network.item_vectors(self._tensor(np.pad(rows, padding)), self._content)
            queries = network.session(functional.embedding(self._tensor(places[:, :-1]), vectors))
            logits = functional.linear(queries.flatten(0, 1), vectors, offsets)
        return functional.cross_entropy(logits.float(), targets, ignore_index=NO_ITEM)

    def _tensor(self, array: Ints | Floats) -> Tensor:
        return torch.from_numpy(array).to(self._device)
