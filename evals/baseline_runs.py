"""Trials put to a baseline, under whichever of its settings does best on them."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from r3rec.evals.baselines import BESTSELLERS, Baselines, Pasts, Scorer
from r3rec.evals.trials import CATALOGUE_DEPTH, Trial, View
from r3rec.signals import metrics
from r3rec.signals.metrics import Ranks, target_place

CELLS = 4_000_000
"""Scores held at once."""
TUNING_TRIALS = 1000
Lists = list[list[str]]


class BaselineRuns:
    """Choosing a setting on the trials themselves flatters a baseline, so a lead is safe."""

    def __init__(
        self, baselines: Baselines, trials: Sequence[Trial], unknown: Sequence[str] = ()
    ) -> None:
        self._unknown = [baselines.row_of[item] for item in unknown]
        self._baselines, self._trials = baselines, trials
        size = min(max(CELLS // len(baselines.ids), 1), TUNING_TRIALS)
        self._chunks = [trials[start : start + size] for start in range(0, len(trials), size)]
        self._pasts = [Pasts.of(chunk, baselines.row_of) for chunk in self._chunks]
        self._tuning = -(-TUNING_TRIALS // size)
        self._cells: dict[int, tuple[np.ndarray, ...]] = {}

    def top_lists(self, name: str) -> tuple[str, Lists]:
        """The setting, and each trial's top 10. Recent bestsellers break ties and fill gaps."""

        def merit(lists: Lists) -> float:
            targets = [trial.targets for trial in self._trials[: len(lists)]]
            return float(metrics.ListHits.of(lists, targets, CATALOGUE_DEPTH).ndcg().mean())

        return self._best(name, self._lists, merit)

    def ranks(self, name: str, view: View = "slate") -> Ranks:
        def run(scorer: Scorer, chunks: int) -> Ranks:
            return Ranks.of(self._places(scorer, chunks, view))

        depth = CATALOGUE_DEPTH if view == "catalogue" else None
        return self._best(name, run, lambda ranks: float(metrics.mrr(ranks, depth).mean()))[1]

    def _best[Found](
        self, name: str, run: Callable[[Scorer, int], Found], merit: Callable[[Found], float]
    ) -> tuple[str, Found]:
        settings = self._baselines.systems[name]
        label, *others = settings
        if others:
            label = max(settings, key=lambda own: merit(run(settings[own], self._tuning)))
        return label, run(settings[label], len(self._chunks))

    def _lists(self, scorer: Scorer, chunks: int) -> Lists:
        ids, lists = self._baselines.ids, []
        _, sales, *_ = self._baselines.systems[BESTSELLERS].values()
        demand = sales(self._pasts[0])[0]
        depth = min(CATALOGUE_DEPTH, len(ids))
        for number, pasts in enumerate(self._pasts[:chunks]):
            scores = self._offered(scorer(pasts) + 1e-9 * demand / (demand.max() or 1), number)
            best = np.argpartition(-scores, depth - 1, axis=1)[:, :depth]
            for own, rows in zip(scores, best, strict=True):
                lists.append([ids[r] for r in rows[np.argsort(-own[rows])] if own[r] > -np.inf])
        return lists

    def _places(self, scorer: Scorer, chunks: int, view: View) -> Iterator[tuple[int, int]]:
        row_of = self._baselines.row_of
        for number, pasts in enumerate(self._pasts[:chunks]):
            scores = scorer(pasts)
            if view == "catalogue":
                scores = self._offered(np.array(scores), number)
            for trial, own in zip(self._chunks[number], scores, strict=True):
                if view == "slate":
                    offered = own[[row_of[item] for item in trial.candidates]]
                    yield target_place(offered, trial.candidates.index(trial.target))
                elif own[row := row_of[trial.target]] > -np.inf:
                    yield int((own > own[row]).sum()), int((own == own[row]).sum()) - 1
                else:
                    yield CATALOGUE_DEPTH, 0

    def _offered(self, scores: np.ndarray, chunk: int) -> np.ndarray:
        """In place, without what the requests rule out."""
        if chunk not in self._cells:
            barred = [self._barred(trial) for trial in self._chunks[chunk]]
            owners = np.repeat(np.arange(len(barred)), list(map(len, barred)))
            self._cells[chunk] = owners, np.concatenate(barred)
        scores[self._cells[chunk]] = scores[:, self._unknown] = -np.inf
        return scores

    def _barred(self, trial: Trial) -> np.ndarray:
        row_of, is_again = self._baselines.row_of, trial.options.get("shelf") == "again"
        named = (
            trial.liked if is_again else () if trial.options.get("allow_repeats") else trial.seen
        )
        rows = np.array([row_of[item] for item in named], np.int32)
        return np.delete(np.arange(len(row_of), dtype=np.int32), rows) if is_again else rows
