"""§3.1: from a request to the last H_max events of the stored user and the given history."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from r3rec.data import limits
from r3rec.data.errors import InputError
from r3rec.data.feedback import FeedbackRule, Kind
from r3rec.data.request import DEFAULT_K, Event, Item, Request, validate_request
from r3rec.data.text import clean_categories, clean_text, id_spellings, person_id
from r3rec.nodes.block import Block, Context
from r3rec.nodes.rules.filters import check_rules
from r3rec.nodes.steering.stated import stated_in, with_words
from r3rec.signals.events import EVENT, is_in_the_future
from r3rec.signals.items.habits import HABIT_EVENTS
from r3rec.signals.numeric.arrays import NONE
from r3rec.signals.paper.timeline import Timelines
from r3rec.signals.visits import NO_KEY, Moments, visit_key
from r3rec.stores.items.catalogue import Catalogue
from r3rec.stores.snapshot import Snapshot

NAMED_IDS = 10
Given = tuple[int, int, float, float, int]
"""An event's item, kind, quantity, time and visit."""


class Checked(NamedTuple):
    request: Request
    """With the ids that the index knows."""
    asker: int
    events: list[Given]
    """Those that the snapshot's log lacks."""
    now: float
    new_items: list[Item]
    warnings: list[str]


def check(given: object, snapshot: Snapshot) -> Checked:
    """All that can be wrong with a request is found here, so that it fails alone."""
    request, warnings = validate_request(given), list[str]()
    request.setdefault("k", DEFAULT_K)
    if request.get("shelf") == "again":
        request["allow_repeats"] = True
    check_rules(request, snapshot.catalogue)
    new_items = _resolve_candidates(request, snapshot.catalogue, warnings)
    events = _given_events(request.pop("history", None) or [], snapshot, warnings)
    if events:
        request["history"] = [snapshot.catalogue.ids[event[0]] for event in events]
    asker, pending = _stored_user(request, snapshot, warnings)
    times = [own for own in (event[3] for event in pending + events) if not math.isnan(own)]
    stated: Any = request.get("now")
    now = max([*times, snapshot.log.now]) if stated is None else stated
    if request.get("user_id") and all(math.isnan(event[3]) for event in events):
        # What a known user is doing happens now, and not at their last visit.
        events = [(item, kind, quantity, now, visit) for item, kind, quantity, _, visit in events]
    return Checked(request, asker, pending + events, now, new_items, warnings)


def resolve(checked: Sequence[Checked], context: Context) -> Block:
    """A request that brings items along must be alone in its block."""
    snapshot = context.snapshot
    requests, askers, given, nows, new_items, warnings = zip(*checked, strict=True)
    rows = [(place, *own[:4], 0, own[4]) for place, events in enumerate(given) for own in events]
    users, now, further = np.array(askers), np.array(nows), np.array(rows, EVENT)
    further["clock"] = np.where(np.isnan(further["time"]), now[further["user"]], further["time"])
    timelines = snapshot.log.timelines(users, snapshot.catalogue.offers.removed, further)
    catalogue = snapshot.with_guests(new_items[0])
    stated = (phrase for request in requests for phrase in stated_in(request, catalogue))
    catalogue = with_words(catalogue, snapshot.encoder, stated)
    block = Block(context, catalogue, requests, users, list(warnings))
    has_log = len(snapshot.log.fitted.events) or len(snapshot.log.later)
    basis = "recent popularity decides the order" if has_log else "nothing is known of popularity"
    for place in np.flatnonzero(np.diff(timelines.chosen.starts) == 0).tolist():
        request = requests[place]
        if not request.get("query") and request.get("shelf") not in ("again", "trending"):
            lack = "nothing but dislikes" if len(timelines.rows.row(place)) else "no history"
            warnings[place].append(f"There is {lack} to go on, and {basis}.")
    for request, own in zip(requests, warnings, strict=True):
        if request.get("shelf") == "trending" and not _has_times(snapshot):
            own.append("The events have no times, so their order in the files stands for time.")
    if not snapshot.models.ranker.examples:
        for own in warnings:
            own.append("The index has too few events to learn from: the judge's weights are fixed.")
    block.moments = Moments.of(timelines, now, np.array(["history" in own for own in requests]))
    return with_timelines(block, timelines)


def with_timelines(block: Block, timelines: Timelines) -> Block:
    """Repeats may be allowed, but never an item that the user dislikes."""
    block.seen = timelines.rows.where((timelines.signs < 0) | ~block.may_repeat[timelines.users])
    block.events = timelines.last(block.settings.history_limit)
    block.past = timelines.last(max(HABIT_EVENTS, block.settings.history_limit)).chosen
    return block


def _has_times(snapshot: Snapshot) -> bool:
    events = snapshot.log.fitted.events
    return not len(events) or not np.isnan(events["time"][:: len(events) // 1000 + 1]).all()


def _stored_user(
    request: Request, snapshot: Snapshot, warnings: list[str]
) -> tuple[int, list[Given]]:
    if not (typed := request.get("user_id")):
        return NONE, []
    user_id, row = snapshot.log.find(typed) or (None, NONE)
    pending = []
    if snapshot.pending:
        for spelling in [user_id] if user_id else id_spellings(typed):
            fields = ["item", "kind", "quantity", "time", "visit"]
            if pending := snapshot.pending(spelling)[fields].tolist():
                user_id = person_id(spelling)
                break
    if not user_id:
        warnings.append(f"The index has no user {typed!r}, so they count as a new visitor.")
    request["user_id"] = user_id
    return row, [(*own, _believable(time, []), visit) for *own, time, visit in pending]  # type: ignore[misc]


def _given_events(
    history: list[str | Event], snapshot: Snapshot, warnings: list[str]
) -> list[Given]:
    catalogue, removed = snapshot.catalogue, snapshot.catalogue.offers.removed
    events, unknown = [], []
    for entry in history:
        typed = entry if isinstance(entry, str) else entry["item_id"]
        if (row := catalogue.find(typed)) is None or removed[row]:
            unknown.append(typed)
        elif isinstance(entry, str):
            events.append((row, Kind.PURCHASE.value, math.nan, math.nan, NO_KEY))
        else:
            given: Any = entry
            quantity, time = given.get("quantity") or math.nan, given.get("timestamp")
            kind = Kind.RETURN if quantity < 0 else _kind(given, snapshot.rule)
            visit = visit_key(given.get("order_id"), given.get("session_id"))
            events.append((row, kind.value, quantity, _believable(time, warnings), visit))
    if unknown:
        warnings.append(f"Skipped in the history, as the catalogue lacks them: {named(unknown)}.")
    return events


def _kind(event: Event, rule: FeedbackRule) -> Kind:
    rating = event.get("rating")
    if isinstance(rating, str):  # a word such as "like"
        if (kind := rule.meaning(rating)) is None:
            raise InputError(f"The rating {rating[:60]!r} is not a number.")
        return kind
    if rating is not None and rule.is_far_off(rating):
        raise InputError(
            f"The rating {rating:g} is outside the index's scale of {rule.low:g} to {rule.high:g}."
        )
    return rule.kind(rating, event.get("event"))


def _believable(time: float | None, warnings: list[str]) -> float:
    if time is not None and is_in_the_future(time):
        if (
            warning := "A time in the future was set aside: its event counts as untimed."
        ) not in warnings:
            warnings.append(warning)
        return math.nan
    return math.nan if time is None else time


def _resolve_candidates(request: Request, catalogue: Catalogue, warnings: list[str]) -> list[Item]:
    """Leave distinct stored ids in the request, and return the items that were given whole."""
    if (candidates := request.get("candidates")) is None:
        return []
    rows, unknown = set(), []
    whole: dict[str, Item] = {}
    for entry in candidates:
        row = catalogue.find(entry if isinstance(entry, str) else entry["item_id"])
        if row is not None:
            rows.add(row)
        if not isinstance(entry, str):
            item = _cleaned(entry, entry["item_id"] if row is None else catalogue.ids[row])
            if whole.setdefault(item["item_id"], item) != item:
                raise InputError(f"Two different candidates have the id {item['item_id']!r}.")
        elif row is None:
            unknown.append(entry)
    if unknown := [typed for typed in unknown if typed not in whole]:
        raise InputError(f"The catalogue has no item with the candidate id {named(unknown)}.")
    ids, offers = {*whole, *(catalogue.ids[row] for row in rows)}, catalogue.offers
    withdrawn = [row for row in rows if not catalogue.available[row]]
    for is_removed, cause in (True, "were removed from the catalogue"), (False, "are not on offer"):
        if own := sorted(catalogue.ids[r] for r in withdrawn if offers.removed[r] == is_removed):
            warnings.append(f"Left out, as they {cause}: {named(own)}.")
            ids.difference_update(own)
    request["candidates"] = [*sorted(ids)]
    return [whole[item_id] for item_id in sorted(whole.keys() & ids)]


def _cleaned(item: Item, item_id: str) -> Item:
    description = clean_text(item.get("description", ""))
    return {
        "item_id": item_id,
        "title": clean_text(item["title"]) or description[:80],
        "categories": clean_categories(item.get("categories", []))[: limits.CATEGORIES],
        "description": description,
    }


def named(ids: list[str]) -> str:
    distinct = list(dict.fromkeys(ids))
    more = f" and {len(distinct) - NAMED_IDS} more" if len(distinct) > NAMED_IDS else ""
    return ", ".join(map(repr, distinct[:NAMED_IDS])) + more
