"""The frozen slates as they are stored, and how items and users are taken out of them."""

from collections.abc import Sequence, Set
from typing import NamedTuple

from r3rec.data.case import FrozenSlate
from r3rec.stores.users.event_log import EventLog


class FrozenRecord(NamedTuple):
    """A frozen slate, with what `forget` and `remove` need to find their traces in it."""

    slate: FrozenSlate
    user_id: str
    neighbour_ids: list[str]
    history_ids: list[str]


def without_items(records: Sequence[FrozenRecord], removed: Set[str]) -> list[FrozenRecord]:
    """A slate whose evidence rests on a removed item goes. Others lose it as a candidate."""
    kept = [r for r in records if removed.isdisjoint([r.slate["target"], *r.history_ids])]
    for record in kept:
        case = record.slate["case"]
        case["candidates"] = [c for c in case["candidates"] if c["item_id"] not in removed]
    return kept


def withdrawn_users(log: EventLog) -> set[str]:
    """Those who were deleted after the generation, and its slates, were made."""
    user_ids = log.fitted.user_ids
    return {user_ids[row] for row in log.forgotten if row < len(user_ids)}


def without_users(records: Sequence[FrozenRecord], user_ids: Set[str]) -> list[FrozenRecord]:
    """Their own slates go, and so do their sketches in other users' slates."""
    kept = []
    for record in records:
        if record.user_id not in user_ids:
            case = record.slate["case"]
            neighbours = zip(record.neighbour_ids, case["sketches"], strict=True)
            others = {user: sketch for user, sketch in neighbours if user not in user_ids}
            case["sketches"] = list(others.values())
            kept.append(record._replace(neighbour_ids=list(others)))
    return kept
