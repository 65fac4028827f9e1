"""The judge's training rows and the frozen slates, made by the stages that serve requests."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from r3rec.data.case import FrozenSlate
from r3rec.data.request import DEFAULT_K, Request
from r3rec.graph.batch import BLOCK, thread_count
from r3rec.graph.stages import run_stages
from r3rec.nodes.block import Block, Context
from r3rec.nodes.judge import as_cases
from r3rec.nodes.resolve import with_timelines
from r3rec.signals.events import net_timelines
from r3rec.signals.numeric.arrays import NONE, Ragged, round_robin_turns, starts_of
from r3rec.signals.ranking.holdout import HeldOut, Question, sampled_candidates
from r3rec.signals.ranking.ranker_training import TrainingRows
from r3rec.signals.visits import Moments
from r3rec.stores.disk.frozen import FrozenRecord
from r3rec.stores.snapshot import Snapshot

CHECK_SHARE = 0.2
WHOLE_SLATES = 600
"""Of each question and cut. They show what the scores of real top 10s are."""
RANDOM_NEGATIVES = 16
HARD_NEGATIVES = {False: 32, True: 100}
"""By whether the question is about the next visit, which has many targets."""
FROZEN_SLATES = 300
MOST_FROZEN_TRIALS = 1500


class HoldoutReplay:
    """Asks held-out questions of a snapshot that has seen none of their answers."""

    def __init__(self, snapshot: Snapshot, held_out: HeldOut) -> None:
        self._snapshot, self._held_out = snapshot, held_out
        self._items = np.flatnonzero(snapshot.catalogue.available)
        users = np.array([own.user for own in held_out.questions])
        # By the seed alone, so that a user is on the same side at every cut.
        draws = np.random.default_rng(snapshot.settings.seed).random(snapshot.log.user_count)
        self._is_check = draws[users] < CHECK_SHARE
        kinds = np.array([own.is_between_visits for own in held_out.questions]) + 2 * self._is_check
        self._is_whole = self._is_check & (round_robin_turns(kinds) < WHOLE_SLATES)

    def rows(self, report: Callable[[float], None]) -> list[TrainingRows]:
        parts, starts = [], range(0, len(self._is_check), BLOCK)
        with ThreadPoolExecutor(thread_count()) as pool:
            for done, part in enumerate(pool.map(self._rows_from, starts), 1):
                parts.append(part)
                report(done / len(starts))
        return parts

    def freeze(self, judged: Snapshot) -> list[FrozenRecord]:
        """Slates that the ranker did not learn from, as `judged` retrieves and scores them. Each
        holds something that its user went on to choose."""
        random, questions = np.random.default_rng(judged.settings.seed), self._held_out.questions
        asked = [questions[n] for n in random.permutation(np.flatnonzero(self._is_check))]
        asked = [own for own in asked if len(own.history)]
        turns = round_robin_turns([own.user for own in asked])
        asked = [asked[n] for n in np.argsort(turns, kind="stable")[:MOST_FROZEN_TRIALS]]
        item_ids, user_ids = judged.catalogue.ids, judged.log.fitted.user_ids
        clusters, records = dict[int, int](), list[FrozenRecord]()
        while (chunk := asked[:BLOCK]) and len(records) < FROZEN_SLATES:
            block, asked = run_stages(self._block(judged, chunk), last="evidence"), asked[BLOCK:]
            for n, (case, question) in enumerate(zip(as_cases(block), chunk, strict=True)):
                shown = {item["item_id"] for item in case["candidates"]}
                chosen = [item_ids[row] for row in random.permutation(question.targets)]
                if chosen := [item_id for item_id in chosen if item_id in shown]:
                    cluster = clusters.setdefault(question.user, len(clusters))
                    slate: FrozenSlate = {"case": case, "target": chosen[0], "cluster": cluster}
                    neighbours = [user_ids[u] for u in block.neighbours.users[n] if u != NONE]
                    history = [item_ids[row] for row in block.events.rows.row(n)]
                    slate["others"] = chosen[1:]
                    records.append(
                        FrozenRecord(slate, user_ids[question.user], neighbours, history)
                    )
        return records[:FROZEN_SLATES]

    def _rows_from(self, start: int) -> TrainingRows:
        chunk, snapshot = slice(start, start + BLOCK), self._snapshot
        questions, is_whole = self._held_out.questions[chunk], self._is_whole[chunk]
        random = np.random.default_rng([snapshot.settings.seed, start])
        block = run_stages(self._block(snapshot, questions), last="candidates")
        samples = []
        for n, question in enumerate(questions):
            retrieved = block.slates.row(n)
            hard = len(retrieved) if is_whole[n] else HARD_NEGATIVES[question.is_between_visits]
            # Without a target among them, the retrieved items teach no ranking.
            is_needed = is_whole[n] or np.isin(question.targets, retrieved).any()
            counts = hard if is_needed else 1, RANDOM_NEGATIVES
            samples.append(
                sampled_candidates(question.targets, retrieved, self._items, counts, random)
            )
        items, is_target, is_retrieved, offsets = map(np.concatenate, zip(*samples, strict=True))
        block.slates = Ragged(starts_of([len(own.items) for own in samples]), items)
        owners, signals = block.slates.owners, run_stages(block, "evidence", "evidence").evidence[1]
        return TrainingRows(
            signals.T,
            np.diff(owners, prepend=NONE) > 0,
            is_target,
            is_retrieved,
            offsets,
            self._is_check[chunk][owners],
            is_retrieved & is_whole[owners],
            np.array([len(own.targets) for own in questions])[owners] / len(self._items),
        )

    def _block(self, snapshot: Snapshot, questions: list[Question]) -> Block:
        events, weights = self._held_out.histories(questions), snapshot.log.fitted.weights
        timelines = net_timelines(events, len(questions), weights)
        users, _, _, now, is_between, _ = zip(*questions, strict=True)
        request: Request = {"k": DEFAULT_K, "allow_repeats": True}
        requests, warnings = [request] * len(users), [list[str]() for _ in users]
        block = Block(Context(snapshot), snapshot.catalogue, requests, np.array(users), warnings)
        _, idle_days = Moments.of(timelines, np.array(now), np.array(is_between))
        block.moments = Moments(np.array(is_between), idle_days)
        return with_timelines(block, timelines)
