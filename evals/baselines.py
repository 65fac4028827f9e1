"""What r3rec has to beat, fitted on the same training events."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
from scipy import sparse

from r3rec.data.dataset import Dataset
from r3rec.evals.time_split import choices_in_order
from r3rec.evals.trials import CATALOGUE_DEPTH, Trial, View
from r3rec.signals.metrics import Ranks, target_place
from r3rec.signals.numeric.arrays import Floats

Baseline = Callable[[list[int]], np.ndarray]
"""From the catalogue rows of a history's liked items, oldest first, to a score for every item."""

HISTORY_LIMIT = 100
BASKET_SIZE = 20
RECENCY_DECAY = 0.8


def fit_baselines(dataset: Dataset, item_vectors: Floats) -> dict[str, Baseline]:
    baskets = _baskets(dataset)
    return {
        "Popularity": popularity(baskets),
        "Item-kNN": item_knn(baskets),
        "Text cosine": text_cosine(item_vectors),
    }


def popularity(baskets: sparse.csr_array) -> Baseline:
    counts = baskets.sum(axis=0)
    return lambda liked: counts


def item_knn(baskets: sparse.csr_array) -> Baseline:
    """The cosine of two items' baskets, summed over the history; later items weigh more."""
    present = baskets.sign()
    unit = (present / np.sqrt(np.maximum(present.sum(axis=0), 1))).tocsc()
    by_item = unit.T.tocsr()

    def score(liked: list[int]) -> np.ndarray:
        return by_item @ (unit[:, liked] @ RECENCY_DECAY ** np.arange(len(liked))[::-1])

    return score


def text_cosine(vectors: Floats) -> Baseline:
    """The best cosine between an item's text and that of a liked item."""
    return lambda liked: (vectors[liked] @ vectors.T).max(axis=0, initial=-1)


def baseline_ranks(
    baseline: Baseline, items: Sequence[str], trials: Sequence[Trial], view: View = "slate"
) -> Ranks:
    """Where a baseline ranks each trial's target. `items` is the catalogue, in order."""
    row_of = {item: row for row, item in enumerate(items)}

    def place(trial: Trial) -> tuple[int, int]:
        scores = baseline([row_of[item] for item in trial.liked[-HISTORY_LIMIT:]])
        if view == "slate":
            offered = scores[[row_of[item] for item in trial.candidates]]
            return target_place(offered, trial.candidates.index(trial.target))
        if trial.target in trial.seen:
            return CATALOGUE_DEPTH, 0
        unseen = scores.astype(np.float64)
        unseen[[row_of[item] for item in trial.seen]] = -np.inf
        return target_place(unseen, row_of[trial.target])

    return Ranks.of(map(place, trials))


def _baskets(dataset: Dataset) -> sparse.csr_array:
    """Counts of positive events, a row for each stretch of a user's log and a column an item."""
    columns = dataset.items.select("item_id").with_row_index("column")
    cells = (
        choices_in_order(dataset)
        .filter(pl.col("sign") > 0)
        .with_columns(stretch=pl.int_range(pl.len()).over("user_id") // BASKET_SIZE)
        .with_columns(row=pl.struct("user_id", "stretch").rank("dense") - 1)
        .join(columns, on="item_id")
    )
    at = (cells["row"].to_numpy(), cells["column"].to_numpy())
    shape = (cells["row"].n_unique(), columns.height)
    return sparse.csr_array((np.ones(cells.height), at), shape=shape)
