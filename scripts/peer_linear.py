"""RecTools' non-neural models that can answer a fresh history: EASE and item-kNN."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from implicit.nearest_neighbours import BM25Recommender, CosineRecommender, TFIDFRecommender
from peer_splits import Scorer, Splits
from rectools.dataset import Dataset
from rectools.models import EASEModel, ImplicitItemKNNWrapperModel
from scipy import sparse

NEIGHBOURS = {"cosine": CosineRecommender, "TF-IDF": TFIDFRecommender, "BM25": BM25Recommender}
RECENCY_DECAYS = (1.0, 0.8, 0.5)


def candidates(
    splits: Splits, widths: Sequence[int], regularizations: Sequence[float]
) -> Iterator[tuple[dict[str, Any], Scorer]]:
    """Every setting, with its scorer."""
    for width in widths:
        dataset = splits.dataset(width)
        for fitted, weights in item_weights(dataset, regularizations):
            for decay, popular_first in product(RECENCY_DECAYS, (False, True)):
                setting = {**fitted, "width": width, "decay": decay, "popular_first": popular_first}
                yield setting, partial(scores, splits, dataset, weights, decay, popular_first)


def item_weights(
    dataset: Dataset, regularizations: Sequence[float]
) -> Iterator[tuple[dict[str, Any], Any]]:
    for (name, kind), k in product(NEIGHBOURS.items(), (100, 1000)):
        model = ImplicitItemKNNWrapperModel(kind(K=k, num_threads=1)).fit(dataset)
        yield {"model": "item-kNN", "weighting": name, "neighbours": k}, model.model.similarity
    for strength in regularizations:
        yield {"model": "EASE", "regularization": strength}, EASEModel(strength).fit(dataset).weight


def scores(
    splits: Splits,
    dataset: Dataset,
    weights: Any,
    decay: float,
    popular_first: bool,
    histories: Sequence[Sequence[str]],
) -> np.ndarray:
    known = dataset.item_id_map.external_ids
    row_of = {item: row for row, item in enumerate(known)}
    profiles = sparse.lil_matrix((len(histories), len(known)), dtype=np.float32)
    for number, history in enumerate(histories):
        for age, item in enumerate(reversed(history)):
            if item in row_of:
                profiles[number, row_of[item]] += decay**age
    sums = profiles.tocsr() @ weights
    table = np.zeros((len(histories), len(splits.column)))
    table[:, splits.columns(known)] = sums.toarray() if sparse.issparse(sums) else sums
    if popular_first:
        table[:, splits.columns(known)] += 1e-12 * dataset.get_user_item_matrix().getnnz(axis=0)
    return table
