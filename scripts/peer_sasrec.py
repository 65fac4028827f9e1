"""RecTools' SASRec, trained with early stopping on the validation trials."""

import copy
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from peer_splits import Splits
from rectools.models import SASRecModel
from rectools.models.nn.transformers.lightning import TransformerLightningModule
from torch.nn import functional

PATIENCE = 3
SLOWDOWN = 4


class UnpaddedSoftmax(TransformerLightningModule):
    """RecTools' softmax loss, less the logits of padding, so that more epochs fit the budget."""

    def training_step(self, batch: dict[str, torch.Tensor], batch_idx: int) -> torch.Tensor:
        real = batch["y"] != 0
        return functional.cross_entropy(self.logits(batch, real) / self.logits_t, batch["y"][real])

    def logits(self, batch: dict[str, torch.Tensor], positions: Any) -> torch.Tensor:
        items = self.torch_model.item_model.get_all_embeddings()
        states = self.torch_model.encode_sessions(batch, items)[positions]
        if self.torch_model.similarity_module.distance.value == "cosine":
            states, items = functional.normalize(states), functional.normalize(items)
        return states @ items.T


def new_model(setting: dict[str, Any]) -> SASRecModel:
    torch.manual_seed(0)
    temperature = setting["cosine_temperature"]
    return SASRecModel(
        n_blocks=2,
        n_heads=2,
        n_factors=setting["factors"],
        dropout_rate=setting["dropout"],
        session_max_len=setting["width"] - 1,
        lr=setting["lr"],
        batch_size=setting["batch"],
        epochs=setting["epochs"],
        lightning_module_type=UnpaddedSoftmax,
        lightning_module_kwargs={"logits_t": temperature or 1},
        similarity_module_kwargs={"distance": "cosine" if temperature else "dot"},
    )


def train(splits: Splits, setting: dict[str, Any]) -> tuple[SASRecModel, dict[str, Any]]:
    """The model at its best epoch. The rate falls once: on a plateau, or for the last quarter."""
    model, dataset = new_model(setting), splits.dataset(setting["width"])
    best: dict[str, Any] = {"merit": -1.0}
    for epoch in range(1, setting["epochs"] + 1):
        started = time.process_time()
        model.fit_partial(dataset, min_epochs=1, max_epochs=1)
        merit, unknown = max(
            (splits.merit(partial(scores, model, splits, unknown)), unknown)
            for unknown in ("last", "median")
        )
        print(f"  epoch {epoch}: {merit:.4f}, {time.process_time() - started:.0f} s", flush=True)
        if merit > best["merit"]:
            best = {"merit": merit, "unknown_items": unknown, "best_epoch": epoch}
            weights = copy.deepcopy(model.lightning_model.state_dict())
        stale = epoch - best["best_epoch"]
        if stale > PATIENCE:
            break
        if stale == PATIENCE - 1 or epoch == setting["epochs"] * 3 // 4:
            model.lightning_model.optimizer.param_groups[0]["lr"] = setting["lr"] / SLOWDOWN
    model.lightning_model.load_state_dict(weights)
    return model, {**setting, **best, "epochs_run": epoch}


def scores(
    model: SASRecModel, splits: Splits, unknown: str, histories: Sequence[Sequence[str]]
) -> np.ndarray:
    """SASRec cannot score an item that it never saw. Such items come last, or at the median."""
    known = model.data_preparator.item_id_map.external_ids[1:]
    token = {item: number for number, item in enumerate(known, start=1)}
    tokens = torch.zeros((len(histories), model.session_max_len), dtype=torch.long)
    for row, history in zip(tokens, histories, strict=True):
        kept = [token[item] for item in history if item in token][-model.session_max_len :]
        row[len(row) - len(kept) :] = torch.tensor(kept)
    with torch.no_grad():
        logits = model.lightning_model.eval().logits({"x": tokens}, np.s_[:, -1]).numpy()[:, 1:]
    filler = np.median(logits, axis=1, keepdims=True) if unknown == "median" else -np.inf
    table = np.full((len(histories), len(splits.column)), filler, dtype=np.float32)
    table[:, splits.columns(known)] = logits
    return table
