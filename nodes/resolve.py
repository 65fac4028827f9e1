"""§3.1: from a request to the last H_max events of the stored user and the given history."""

from collections.abc import Sequence

from r3rec.data import limits
from r3rec.data.errors import InputError
from r3rec.data.request import DEFAULT_K, Event, Item, Request, validate_request
from r3rec.data.text import clean_categories, clean_text
from r3rec.data.times import parse_time
from r3rec.nodes.context import Context, for_each
from r3rec.nodes.state import State
from r3rec.signals.paper.timeline import Past, in_time_order
from r3rec.stores.items.catalogue import Catalogue
from r3rec.stores.snapshot import Snapshot

NAMED_IDS = 10


@for_each
def resolve(state: State, context: Context) -> State:
    snapshot = context.snapshot
    request = validate_request(state)
    request.setdefault("k", DEFAULT_K)
    warnings: list[str] = []
    new_items = _resolve_candidates(request, snapshot.catalogue, warnings)
    given = _given_events(request.pop("history", None) or [], snapshot, warnings)
    stored = _stored_events(request, snapshot, warnings)
    if given:
        request["history"] = [item_id for item_id, _, _ in given]
    events = in_time_order(stored + given) if given else stored
    if not events:
        has_log = len(snapshot.log.histories.events)
        basis = (
            "recent popularity decides the order" if has_log else "nothing is known of popularity"
        )
        warnings.append(f"There is no history to go on, and {basis}.")
    if not snapshot.models.ranker.examples:
        warnings.append(
            "The index has too few events to learn from: the judge's weights are fixed."
        )
    return {**resolved(request, events, snapshot), "new_items": new_items, "warnings": warnings}


def resolved(request: Request, events: Sequence[Past], snapshot: Snapshot) -> State:
    """The state that the later stages start from."""
    title = snapshot.catalogue.title
    return {
        "request": request,
        "revision": snapshot.revision,
        "events": [
            {"item_id": item, "title": title(item), "polarity": polarity, "timestamp": time}
            for item, polarity, time in events[-snapshot.settings.history_limit :]
        ],
        "new_items": [],
        "warnings": [],
    }


def _stored_events(request: Request, snapshot: Snapshot, warnings: list[str]) -> list[Past]:
    if not (typed := request.get("user_id")):
        return []
    request["user_id"] = snapshot.log.find(typed)
    if not request["user_id"]:
        warnings.append(f"The index has no user {typed!r}, so they count as a new visitor.")
    return snapshot.log.history(request["user_id"])


def _given_events(
    history: list[str | Event], snapshot: Snapshot, warnings: list[str]
) -> list[Past]:
    events, unknown = [], []
    for entry in history:
        event: Event = {"item_id": entry} if isinstance(entry, str) else entry
        item_id = snapshot.catalogue.find(event["item_id"])
        if item_id is None or item_id in snapshot.catalogue.removed:
            unknown.append(event["item_id"])
            continue
        time = event.get("timestamp")
        polarity = snapshot.rule.sign(event.get("rating"), event.get("event"))
        events.append((item_id, polarity, None if time is None else parse_time(time)))
    if unknown:
        warnings.append(f"Skipped in the history, as the catalogue lacks them: {_named(unknown)}.")
    return events


def _resolve_candidates(request: Request, catalogue: Catalogue, warnings: list[str]) -> list[Item]:
    """Leave distinct stored ids in the request, and return the items that were given whole."""
    if (candidates := request.get("candidates")) is None:
        return []
    ids, unknown = set(), []
    whole: dict[str, Item] = {}
    for entry in candidates:
        if not isinstance(entry, str):
            item = _cleaned(entry, catalogue.find(entry["item_id"]) or entry["item_id"])
            if whole.setdefault(item["item_id"], item) != item:
                raise InputError(f"Two different candidates have the id {item['item_id']!r}.")
        elif item_id := catalogue.find(entry):
            ids.add(item_id)
        else:
            unknown.append(entry)
    if unknown := [typed for typed in unknown if typed not in whole]:
        raise InputError(f"The catalogue has no item with the candidate id {_named(unknown)}.")
    if removed := catalogue.removed & {*ids, *whole}:
        warnings.append(
            f"Left out, as they were removed from the catalogue: {_named(sorted(removed))}."
        )
    request["candidates"] = [*sorted({*ids, *whole} - removed)]
    return [whole[item_id] for item_id in sorted(whole.keys() - removed)]


def _cleaned(item: Item, item_id: str) -> Item:
    description = clean_text(item.get("description", ""))
    return {
        "item_id": item_id,
        "title": clean_text(item["title"]) or description[:80] or item_id,
        "categories": clean_categories(item.get("categories", []))[: limits.CATEGORIES],
        "description": description,
    }


def _named(ids: list[str]) -> str:
    distinct = list(dict.fromkeys(ids))
    more = f" and {len(distinct) - NAMED_IDS} more" if len(distinct) > NAMED_IDS else ""
    return ", ".join(map(repr, distinct[:NAMED_IDS])) + more
