"""How fast the tuned SASRec trains and answers, through RecTools' public calls."""

import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import peer_sasrec
import torch
from peer_splits import Splits, interactions
from rectools import Columns
from rectools.dataset import Dataset
from rectools.models import SASRecModel

CALLS = 500
WARM_UP = 10
TOP = 10


def timings(folder: Path, name: str) -> dict[str, Any]:
    splits = Splits(folder, name)
    chosen = json.loads((folder / f"{name}.ranks.json").read_text())["systems"][0]["chosen"]
    model = SASRecModel.load(folder / f"{name}.sasrec")
    fresh, dataset = peer_sasrec.new_model(chosen), splits.dataset(chosen["width"])
    return {
        "benchmark": name,
        "threads": torch.get_num_threads(),
        **request_timings(model, splits),
        "epoch_seconds": seconds(partial(fresh.fit_partial, dataset, 1, 1)),
        "epochs_to_best": chosen["best_epoch"],
    }


def request_timings(model: SASRecModel, splits: Splits) -> dict[str, Any]:
    """On validation trials, less the items and histories that SASRec does not know."""
    known = set(model.data_preparator.get_known_item_ids())
    trials = [trial for trial in splits.trials["validation"] if known & set(trial["history"])]
    histories = [trial["history"] for trial in trials]
    slates = [[item for item in trial["candidates"] if item in known] for trial in trials]
    check_agreement(model, splits, histories[0])
    ask = partial(recommend, model)
    pairs = zip(histories, slates, strict=True)
    return {
        "slate_ms": latency([partial(ask, [history], slate) for history, slate in pairs]),
        "catalogue_ms": latency([partial(ask, [history]) for history in histories]),
        "batch_size": len(histories),
        "batch_catalogue_per_second": len(histories) / seconds(partial(ask, histories)),
    }


def recommend(
    model: SASRecModel, histories: list[list[str]], slate: list[str] | None = None
) -> pd.DataFrame:
    """A fresh history reaches a RecTools model only inside a new Dataset."""
    dataset = Dataset.construct(interactions(histories))
    users, k = np.arange(len(histories)), len(slate) if slate else TOP
    return model.recommend(users, dataset, k, filter_viewed=not slate, items_to_recommend=slate)


def check_agreement(model: SASRecModel, splits: Splits, history: list[str]) -> None:
    """The scorer that the accuracy figures came from must rank as the library's own call does."""
    scores = peer_sasrec.scores(model, splits, "last", [history])[0]
    scores[splits.columns(history)] = -np.inf
    served = splits.columns(recommend(model, [history])[Columns.Item])
    np.testing.assert_allclose(scores[served], np.sort(scores)[::-1][:TOP], rtol=1e-4)


def latency(calls: list[Callable[[], Any]]) -> dict[str, float]:
    times = [1000 * seconds(call) for call in calls[: WARM_UP + CALLS]][WARM_UP:]
    return {"median": float(np.median(times)), "p99": float(np.percentile(times, 99))}


def seconds(call: Callable[[], Any]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started
