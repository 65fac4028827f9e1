"""What r3rec has to beat, fitted on the same training events. Each has a few settings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import Self

import numpy as np
import polars as pl
from scipy import linalg, sparse
from threadpoolctl import threadpool_limits

from r3rec.data.dataset import Dataset
from r3rec.evals.choices import choices_in_order
from r3rec.evals.trials import Trial
from r3rec.signals.numeric.arrays import Floats, Ints
from r3rec.signals.paper.timeline import DAY

BESTSELLERS, OWN_ITEMS = "Recent bestsellers", "Own items"
STRETCH = 20
TEXT_HISTORY = 100
EASE_ITEMS = 6000
"""The most chosen ones. Its cost grows with the cube of their number."""
EASE_PENALTIES = (1, 8, 64)
"""Times the mean number of rows that hold an item."""
STEP_DECAYS = (0.8, 0.5)
SALES_HALF_LIVES = (1 / 64, 1 / 16, 1 / 4)
HISTORY_HALF_LIVES = (1 / 8, 1 / 2)
"""Both are shares of the training events' span, so that they suit a week's log and a decade's."""
TREND_POWERS = (0, 0.5, 1)


@dataclass(frozen=True, eq=False)
class Pasts:
    """The liked events of some trials' histories, end to end."""

    shape: tuple[int, int]
    """Trials × items."""
    owners: Ints
    rows: Ints
    steps_back: Ints
    """An order is one step."""
    seconds_back: np.ndarray

    @classmethod
    def of(cls, trials: Sequence[Trial], row_of: Mapping[str, int]) -> Self:
        liked = []
        for owner, trial in enumerate(trials):
            step, later_order, newest, in_step = -1, None, None, set[str]()
            for place in reversed(range(len(trial.history))):
                past = trial.history[place]
                event = {"item_id": past} if isinstance(past, str) else past
                if (trial.signs and trial.signs[place] <= 0) or event["item_id"] not in row_of:
                    continue
                order, time = event.get("order_id"), event.get("timestamp")
                if order is None or order != later_order:
                    step, in_step = step + 1, set()
                elif event["item_id"] in in_step:
                    continue
                in_step.add(event["item_id"])
                later_order, newest = order, newest or time
                age = float(newest) - float(time) if newest and time else 0
                liked.append((owner, row_of[event["item_id"]], step, age))
        *whole, seconds = np.array(liked, np.float64).reshape(-1, 4).T
        owners, rows, steps = (column.astype(np.int64) for column in whole)
        return cls((len(trials), len(row_of)), owners, rows, steps, seconds)

    def weighted(self, decay: float = 1, half_life: float = np.inf) -> sparse.csr_array:
        weights = decay**self.steps_back * 0.5 ** (self.seconds_back / half_life)
        return sparse.csr_array((weights.astype(np.float32), (self.owners, self.rows)), self.shape)


Scorer = Callable[[Pasts], np.ndarray]
"""Gives each trial a score for every item."""
Baseline = dict[str, Scorer]
"""By a description of the setting."""
Recency = Callable[[Pasts], sparse.csr_array]


class Baselines:
    def __init__(self, dataset: Dataset, item_vectors: Floats) -> None:
        self.ids: list[str] = dataset.items["item_id"].to_list()
        self.row_of = {item: row for row, item in enumerate(self.ids)}
        self.vectors = item_vectors
        self._log = log = _positive_events(dataset)
        self._is_timed = log["timestamp"].n_unique() > 1
        clock = log["timestamp"].forward_fill().backward_fill()
        clocks = clock.to_numpy() if self._is_timed else np.arange(log.height)
        self._ages = clocks.max(initial=0) - clocks
        self._span = float(self._ages.max(initial=0)) or 1.0
        self.counts = self._sales(np.inf)
        self.systems: dict[str, Baseline] = {
            "Popularity": {"all events": partial(_same_for_all, self.counts)},
            BESTSELLERS: {
                self._half_life(share): partial(_same_for_all, self._sales(share))
                for share in SALES_HALF_LIVES
            },
            OWN_ITEMS: {label: partial(_own_items, own) for label, own in self._recencies()},
            "Item-kNN": self._item_knn(),
            "EASE": self._ease(),
            "Text cosine": {"the closest liked item": self._text_cosine},
        }

    def _sales(self, half_life: float) -> np.ndarray:
        weights = 0.5 ** (self._ages / (half_life * self._span))
        return np.bincount(self._log["column"].to_numpy(), weights, len(self.ids))

    def _half_life(self, share: float) -> str:
        amount = share * self._span
        return (
            f"a half-life of {amount / DAY:.3g} days"
            if self._is_timed
            else f"a half-life of {amount:,.0f} events"
        )

    def _recencies(self) -> list[tuple[str, Recency]]:
        by_steps = [(f"× {d:g} a step back", partial(Pasts.weighted, decay=d)) for d in STEP_DECAYS]
        by_time = [
            (self._half_life(share), partial(Pasts.weighted, half_life=share * self._span))
            for share in HISTORY_HALF_LIVES * self._is_timed
        ]
        return [("equal weights", Pasts.weighted), *by_steps, *by_time]

    def _presence(self, rows: str, damped: bool) -> sparse.csr_array:
        """Which items each user or basket holds. If `damped`, a large one counts for less."""
        at = self._log[rows].to_numpy(), self._log["column"].to_numpy()
        shape = at[0].max(initial=0) + 1, len(self.ids)
        present = sparse.csr_array((np.ones(len(at[0]), np.float32), at), shape).sign()
        sizes = np.maximum(present.sum(axis=1), 1)
        return sparse.csr_array(present / np.sqrt(sizes)[:, None]) if damped else present

    def _item_knn(self) -> Baseline:
        @cache
        def cosines(damped: bool) -> sparse.csr_array:
            baskets = self._presence("basket", damped)
            unit = sparse.csr_array(baskets / np.sqrt(np.maximum((baskets**2).sum(axis=0), 1e-9)))
            return sparse.csr_array(unit.T @ unit, dtype=np.float32)

        def score(damped: bool, recency: Recency, pasts: Pasts) -> np.ndarray:
            return (recency(pasts) @ cosines(damped)).toarray()

        return {
            f"{'damped' if damped else 'plain'} baskets, {label}": partial(score, damped, recency)
            for damped in (False, True)
            for label, recency in self._recencies()
        }

    def _ease(self) -> Baseline:
        """Steck 2019. Its scores may be scaled by each item's recent share of its sales."""
        kept = np.argsort(-self.counts, kind="stable")[: min(EASE_ITEMS, (self.counts > 0).sum())]
        recent = self._sales(SALES_HALF_LIVES[1])
        usual = recent.sum() / max(self.counts.sum(), 1)
        trend = ((recent + usual) / (self.counts + 1) / (usual or 1)).astype(np.float32)

        @cache
        def weights(rows: str, penalty: float) -> np.ndarray:
            present = self._presence(rows, damped=True)[:, kept]
            gram = (present.T @ present).toarray().astype(np.float32)
            gram[np.diag_indices_from(gram)] += penalty * gram.trace() / max(len(gram), 1)
            with threadpool_limits(1, "blas"):  # on a busy machine, more take six times as long
                inverse = linalg.inv(gram, overwrite_a=True, check_finite=False, assume_a="pos")
            inverse /= -inverse.diagonal().copy()
            np.fill_diagonal(inverse, 0)
            return np.ascontiguousarray(inverse)

        @lru_cache(8)  # for each power of the trend
        def products(rows: str, penalty: float, recency: Recency, pasts: Pasts) -> np.ndarray:
            scores = np.zeros(pasts.shape, np.float32)
            scores[:, kept] = recency(pasts)[:, kept] @ weights(rows, penalty)
            return scores

        def score(
            rows: str, penalty: float, recency: Recency, power: float, pasts: Pasts
        ) -> np.ndarray:
            return products(rows, penalty, recency, pasts) * trend**power

        return {
            f"by {rows}, penalty {penalty}, {label}, trend to the power of {power}": partial(
                score, rows, penalty, recency, power
            )
            for rows in ("user", "basket")
            for penalty in EASE_PENALTIES
            for label, recency in self._recencies()
            for power in TREND_POWERS
        }

    def _text_cosine(self, pasts: Pasts) -> np.ndarray:
        scores = np.full(pasts.shape, -1, np.float32)
        starts = np.searchsorted(pasts.owners, np.arange(len(scores) + 1))
        for owner, own in enumerate(np.split(pasts.rows, starts[1:-1])):
            cosines = self.vectors[own[:TEXT_HISTORY]] @ self.vectors.T
            scores[owner] = cosines.max(axis=0, initial=-1)
        return scores


def _same_for_all(scores: np.ndarray, pasts: Pasts) -> np.ndarray:
    return np.broadcast_to(scores, pasts.shape)


def _own_items(recency: Recency, pasts: Pasts) -> np.ndarray:
    return recency(pasts).toarray()


def _positive_events(dataset: Dataset) -> pl.DataFrame:
    """Each with the numbers of its `user`, `column` and `basket`: an order, or else a stretch."""
    stretch = pl.when(pl.col("order_id").is_null()).then(pl.int_range(pl.len()) // STRETCH)
    return (
        choices_in_order(dataset)
        .filter(pl.col("sign") > 0)
        .with_columns(stretch=stretch.over("user_id"))
        .with_columns(
            user=pl.col("user_id").rank("dense"),
            basket=pl.struct("user_id", "order_id", "stretch").rank("dense"),
        )
        .join(
            dataset.items.select("item_id").with_row_index("column"),
            "item_id",
            maintain_order="left",
        )
    )
