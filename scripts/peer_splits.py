"""The exported splits, as RecTools reads them, and the ranks of their targets."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rectools import Columns
from rectools.dataset import Dataset

Scorer = Callable[[Sequence[Sequence[str]]], np.ndarray]
"""Histories to one row of scores each, over the whole catalogue."""


def interactions(sessions: Sequence[Sequence[str]]) -> pd.DataFrame:
    rows = [(user, item) for user, session in enumerate(sessions) for item in session]
    frame = pd.DataFrame(rows, columns=[Columns.User, Columns.Item])
    frame[Columns.Weight] = 1.0
    frame[Columns.Datetime] = pd.to_datetime(frame.index, unit="s")
    return frame


class Splits:
    def __init__(self, folder: Path, name: str) -> None:
        content = json.loads((folder / f"{name}.splits.json").read_text())
        self.digest: str = content["digest"]
        self.sessions: list[list[str]] = content["sessions"]
        self.categories: dict[str, list[str]] = content["items"]
        self.trials = {split: content[split] for split in ("validation", "test")}
        self.column = {item: column for column, item in enumerate(self.categories)}

    def columns(self, items: Sequence[str]) -> list[int]:
        return [self.column[item] for item in items]

    def dataset(self, width: int) -> Dataset:
        """Long sessions are cut to `width`, or SASRec would learn from their ends alone."""
        pieces = [
            session[max(end - width, 0) : end]
            for session in self.sessions
            for end in range(len(session), 1, 1 - width)
        ]
        frame = interactions(pieces)
        features = [
            (item, "category", category)
            for item in frame[Columns.Item].unique()
            for category in self.categories[item]
        ]
        if not features:
            return Dataset.construct(frame)
        table = pd.DataFrame(features, columns=["id", "feature", "value"])
        return Dataset.construct(frame, item_features_df=table, cat_item_features=["category"])

    def ranks(self, scorer: Scorer, split: str) -> dict[str, list[Any]]:
        """For each trial, how many rivals score above its target and how many tie with it."""
        trials = self.trials[split]
        histories = list(dict.fromkeys(tuple(trial["history"]) for trial in trials))
        scores_of = dict(zip(histories, scorer(histories), strict=True))
        slate, catalogue = [], []
        for trial in trials:
            scores = scores_of[tuple(trial["history"])]
            own = scores[self.column[trial["target"]]]
            slate.append(place(scores[self.columns(trial["candidates"])], own))
            unseen = np.delete(scores, self.columns(trial["history"]))
            repeated = trial["target"] in trial["history"]
            catalogue.append((len(scores), 0) if repeated else place(unseen, own))
        return {"slate": slate, "catalogue": catalogue}

    def merit(self, scorer: Scorer) -> float:
        """What tuning maximises: validation MRR on the slates plus NDCG@10 on the catalogue."""
        places = {
            view: np.array([above + tied / 2 + 1 for above, tied in pairs])
            for view, pairs in self.ranks(scorer, "validation").items()
        }
        gain = (places["catalogue"] <= 10) / np.log2(places["catalogue"] + 1)
        return float(np.mean(1 / places["slate"]) + np.mean(gain))


def place(scores: np.ndarray, own: float) -> tuple[int, int]:
    return int((scores > own).sum()), int((scores == own).sum()) - 1
