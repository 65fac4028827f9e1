"""The judge's training rows and the frozen slates, made by the stages that serve requests."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from r3rec.data.request import DEFAULT_K, Request
from r3rec.graph.batch import BLOCK, thread_count
from r3rec.graph.stages import run_stages
from r3rec.nodes.block import Block, Context, Evidence
from r3rec.nodes.judge import as_cases
from r3rec.nodes.resolve import with_timelines
from r3rec.signals.events import net_timelines
from r3rec.signals.numeric.arrays import NONE, Floats, Ints, Mask, Ragged, round_robin_turns
from r3rec.signals.ranking.holdout import HARD_NEGATIVES, HeldOut, logq_correction, random_negatives
from r3rec.signals.ranking.ranker_training import TrainingRows
from r3rec.signals.visits import Moments
from r3rec.stores.disk.frozen import FrozenRecord
from r3rec.stores.snapshot import Snapshot

CHECK_SHARE = 0.2
SHORTENED_SHARE = 0.4
FROZEN_SLATES = 300


class Replayed(NamedTuple):
    block: Block
    """Each slate begins with its target."""
    is_random: Mask
    offsets: Floats


class HoldoutReplay:
    """Replays held-out events against a snapshot that has seen none of them."""

    def __init__(self, snapshot: Snapshot, held_out: HeldOut) -> None:
        self._snapshot, self._held_out = snapshot, held_out
        self._items = np.flatnonzero(snapshot.catalogue.available)
        users = held_out.targets["user"]
        drawn = np.random.default_rng(snapshot.settings.seed).permutation(np.unique(users))
        self._is_check = np.isin(users, drawn[: max(1, round(CHECK_SHARE * len(drawn)))])

    def rows(self, report: Callable[[float], None]) -> TrainingRows:
        def rows_from(start: int) -> tuple[Floats, Mask, Mask, Floats, Mask]:
            chunk = slice(start, start + BLOCK)
            block, is_random, offsets = self._replay(
                self._snapshot, self._held_out.select(chunk), start
            )
            is_target = np.isin(np.arange(len(offsets)), block.slates.starts)
            is_check = self._is_check[chunk][block.slates.owners]
            return block.evidence.signals.T, is_target, is_random, offsets, is_check

        parts, starts = [], range(0, len(self._is_check), BLOCK)
        with ThreadPoolExecutor(thread_count()) as pool:
            for done, part in enumerate(pool.map(rows_from, starts), 1):
                parts.append(part)
                report(done / len(starts))
        return TrainingRows(*map(np.concatenate, zip(*parts, strict=True)))

    def freeze(self, judged: Snapshot) -> list[FrozenRecord]:
        """Slates that the ranker did not learn from, as `judged` scores them."""
        places = np.flatnonzero(self._is_check & (self._held_out.places > self._held_out.firsts))
        turns = round_robin_turns(self._held_out.targets["user"][places])
        if not len(places := places[np.argsort(turns, kind="stable")][:FROZEN_SLATES]):
            return []
        block, is_random, _ = self._replay(
            judged, self._held_out.select(places), len(self._is_check)
        )
        slates, signals, closest = block.evidence
        anchors = {kind: own[is_random] for kind, own in closest.items()}
        block.evidence = Evidence(slates.where(is_random), signals[:, is_random].copy(), anchors)
        item_ids, user_ids = judged.catalogue.ids, judged.log.fitted.user_ids
        clusters, records = dict[int, int](), []
        for n, (case, user) in enumerate(zip(as_cases(block), block.askers.tolist(), strict=True)):
            target, cluster = item_ids[slates.row(n)[0]], clusters.setdefault(user, len(clusters))
            records.append(
                FrozenRecord(
                    {"case": case, "target": target, "cluster": cluster},
                    user_ids[user],
                    [user_ids[other] for other in block.neighbours.users[n] if other != NONE],
                    [item_ids[row] for row in block.events.rows.row(n)],
                )
            )
        return records

    def _replay(self, snapshot: Snapshot, held_out: HeldOut, stream: int) -> Replayed:
        """Some histories are cut short and lose their times, as a new visitor's would be."""
        random = np.random.default_rng([snapshot.settings.seed, stream])
        targets, limit = held_out.targets, snapshot.settings.history_limit
        is_visitor, is_untimed, lengths = random.random((3, len(targets)))
        is_visitor = is_visitor < SHORTENED_SHARE
        whole = net_timelines(held_out.histories(), len(targets), snapshot.log.fitted.weights)
        times = np.where((is_visitor & (is_untimed < 0.5))[whole.users], np.nan, whole.times)
        request: Request = {"k": DEFAULT_K, "allow_repeats": True}
        askers, warnings = targets["user"].astype(np.int64), [list[str]() for _ in targets]
        block = Block(
            Context(snapshot), snapshot.catalogue, [request] * len(targets), askers, warnings
        )
        lengths = np.where(is_visitor, (limit + 1) ** lengths, limit).astype(int)
        shown = replace(whole, times=times).last(lengths)
        block.moments = Moments(np.zeros(len(targets), bool), np.zeros(len(targets)))
        run_stages(with_timelines(block, shown), last="candidates")
        drawn = [
            self._draw(
                target, block.slates.row(n), whole.rows.row(n), block.events.rows.row(n), random
            )
            for n, target in enumerate(targets["item"].tolist())
        ]
        slates, is_random, offsets = zip(*drawn, strict=True)
        block.slates = Ragged.of(list(slates))
        run_stages(block, "evidence", "evidence")
        return Replayed(block, np.concatenate(is_random), np.concatenate(offsets))

    def _draw(
        self,
        target: int,
        retrieved: Ints,
        history: Ints,
        in_view: Ints,
        random: np.random.Generator,
    ) -> tuple[list[int], list[bool], list[float]]:
        """The target, random negatives and a few retrieved ones."""
        # A request leaves out what was seen long ago, and no signal could tell those items apart.
        pool = set(retrieved.tolist()) - set(history.tolist()).difference(in_view.tolist())
        hard = random.permutation(sorted(pool))[:HARD_NEGATIVES].tolist()
        plain = [target, *random_negatives(self._items, target, random).tolist()]
        rows = list(dict.fromkeys([*plain, *hard]))
        offset = logq_correction(len(pool), len(hard), len(self._items))
        is_random = [place < len(plain) for place in range(len(rows))]
        return rows, is_random, [offset * (row in pool) for row in rows]
