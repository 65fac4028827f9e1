"""The judge's training rows and the frozen slates, made by the stages that serve requests."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from r3rec.graph.batch import run_stages
from r3rec.nodes.context import CHUNK, Context
from r3rec.nodes.evidence_table import signal_matrix
from r3rec.nodes.judge import as_cases
from r3rec.nodes.resolve import resolved
from r3rec.nodes.similar_users import find_matches
from r3rec.nodes.state import State
from r3rec.signals.numeric.arrays import Floats, Mask, round_robin_turns
from r3rec.signals.ranking.holdout import (
    HARD_NEGATIVES,
    HeldOutEvent,
    random_negatives,
    sampling_offsets,
)
from r3rec.signals.ranking.ranker_training import TrainingRows
from r3rec.stores.disk.frozen import FrozenRecord
from r3rec.stores.snapshot import Snapshot
from r3rec.stores.users.event_log import as_past

CHECK_SHARE = 0.2
SHORTENED_SHARE = 0.4
FROZEN_SLATES = 300


@dataclass
class Slate:
    example: HeldOutEvent
    state: State
    is_random: Mask
    offsets: Floats
    signals: Floats


class HoldoutReplay:
    """Replays held-out events against a snapshot that has seen none of them."""

    def __init__(self, snapshot: Snapshot, user_ids: Sequence[str]) -> None:
        self._snapshot = snapshot
        self._user_ids = user_ids
        self._random = np.random.default_rng(snapshot.settings.seed)
        self._to_freeze: dict[int, Slate] = {}

    def rows(
        self, examples: Sequence[HeldOutEvent], report: Callable[[float], None]
    ) -> TrainingRows:
        columns = []
        check_users = self._check_users(examples)
        to_freeze = {place: turn for turn, place in enumerate(_in_turns(examples, check_users))}
        for place, slate in enumerate(self._slates(examples, report)):
            size = len(slate.offsets)
            is_target = np.arange(size) == 0
            is_check = np.full(size, slate.example.user in check_users)
            columns.append((slate.signals, is_target, slate.is_random, slate.offsets, is_check))
            if place in to_freeze:
                self._to_freeze[to_freeze[place]] = slate
        return TrainingRows(*map(np.concatenate, zip(*columns, strict=True)))

    def freeze(self, judged: Snapshot) -> list[FrozenRecord]:
        """Slates that the ranker did not learn from, as `judged` scores them."""
        slates = [self._to_freeze[turn] for turn in sorted(self._to_freeze)]
        context, states = Context(judged), [slate.state for slate in slates]
        for slate, state in zip(slates, states, strict=True):
            kept = np.array(state["slate"], object)[slate.is_random]
            state["evidence"] = {item_id: state["evidence"][item_id] for item_id in kept}
        cases, matches = as_cases(states, context), find_matches(states, context)
        clusters: dict[int, int] = {}
        records = []
        for slate, case, neighbours in zip(slates, cases, matches, strict=True):
            user, target = slate.example.user, slate.state["slate"][0]
            case["sketches"] = [match.sketch for match in neighbours]
            cluster = clusters.setdefault(user, len(clusters))
            records.append(
                FrozenRecord(
                    {"case": case, "target": target, "cluster": cluster},
                    self._user_ids[user],
                    [match.user_id for match in neighbours],
                    [event["item_id"] for event in slate.state["events"]],
                )
            )
        return records

    def _slates(
        self, examples: Sequence[HeldOutEvent], report: Callable[[float], None]
    ) -> Iterator[Slate]:
        context = Context(self._snapshot)
        for start in range(0, len(examples), CHUNK):
            chunk = examples[start : start + CHUNK]
            states = [self._state(example) for example in chunk]
            run_stages(states, context, "item_semantics", "candidates")
            drawn = [self._draw(*pair) for pair in zip(chunk, states, strict=True)]
            run_stages(states, context, "evidence", "evidence")
            for example, state, (is_random, offsets) in zip(chunk, states, drawn, strict=True):
                signals = signal_matrix(state).astype(np.float32)
                yield Slate(example, state, is_random, offsets, signals)
            report((start + len(chunk)) / len(examples))

    def _check_users(self, examples: Sequence[HeldOutEvent]) -> set[int]:
        users = self._random.permutation(sorted({example.user for example in examples}))
        return set(users[: max(1, round(CHECK_SHARE * len(users)))].tolist())

    def _state(self, example: HeldOutEvent) -> State:
        """Some histories are cut short and lose their times, as a new visitor's would be."""
        length = self._snapshot.settings.history_limit
        is_visitor = self._random.random() < SHORTENED_SHARE
        if is_visitor:
            length = int((length + 1) ** self._random.random())
        events = as_past(example.history.select(slice(-length, None)), self._snapshot.catalogue.ids)
        if is_visitor and self._random.random() < 0.5:
            events = [(item_id, polarity, None) for item_id, polarity, _ in events]
        request = {"user_id": self._user_ids[example.user], "allow_repeats": True}
        return resolved(request, events, self._snapshot)  # type: ignore[arg-type]

    def _draw(self, example: HeldOutEvent, state: State) -> tuple[Mask, Floats]:
        """Replace the retrieved slate by the target, random negatives and a few retrieved ones."""
        catalogue = self._snapshot.catalogue
        # A request leaves out what was seen long ago, and no signal could tell those items apart.
        in_view = [catalogue.rows[event["item_id"]] for event in state["events"]]
        forgotten = set(example.history.items.tolist()).difference(in_view)
        pool = np.array([r for r in catalogue.rows_of(state["slate"]) if r not in forgotten], int)
        hard = self._random.permutation(pool)[:HARD_NEGATIVES].tolist()
        plain = [
            example.target,
            *random_negatives(len(catalogue.ids), example.target, self._random),
        ]
        rows = np.array(list(dict.fromkeys([*plain, *hard])))
        state["slate"] = [catalogue.ids[row] for row in rows]
        offsets = sampling_offsets(rows, pool, len(hard), len(catalogue.ids))
        return np.arange(len(rows)) < len(plain), offsets


def _in_turns(examples: Sequence[HeldOutEvent], users: set[int]) -> list[int]:
    """The places of the examples to freeze: one of each of these users, then a second."""
    places = np.flatnonzero([e.user in users and len(e.history) > 0 for e in examples])
    own_turns = round_robin_turns([examples[place].user for place in places.tolist()])
    return places[np.argsort(own_turns, kind="stable")][:FROZEN_SLATES].tolist()
