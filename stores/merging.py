"""How added items change the ones that an index holds."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from r3rec.data.text import person_id
from r3rec.stores.disk.database import Database
from r3rec.stores.disk.truth import REMOVED, StoredItem, text_of
from r3rec.stores.snapshot import Snapshot

if TYPE_CHECKING:
    from r3rec.data.reading import Reading

Items = dict[str, StoredItem]


def item_changes(
    database: Database, snapshot: Snapshot, given: list[StoredItem], reading: Reading
) -> tuple[list[StoredItem], list[StoredItem], list[str]]:
    """Those that are new or have a new text, the others that have changed, and notes."""
    catalogue = snapshot.catalogue
    rows = (catalogue.find(item["item_id"]) for item in given)
    ids = [
        item["item_id"] if r is None else catalogue.ids[r]
        for item, r in zip(given, rows, strict=True)
    ]
    old = {item["item_id"]: item for item in database.items(ids)}
    merged, arrival = dict(old), database.head().cursor.place + 1
    for item_id, item in zip(ids, given, strict=True):
        item["arrival"] = arrival
        merged[item_id] = _merged(merged[item_id], item, reading) if item_id in merged else item
    listed = {id for id, own in zip(ids, given, strict=True) if own["is_listed"]}
    notes = _removal_notes(old, merged, listed)
    # Unless its file names a product, an item may be the variant of one that came long before.
    guessed = reading.stand_ins.get("product", ())
    if titled := [
        id
        for id, own in merged.items()
        if own["title"] != (old[id]["title"] if id in old else "")
        and ("product" not in own["attributes"] or id in guessed)
    ]:
        _group_twins(database, titled, catalogue.ids, old, merged)
    changed = [item for item_id, item in merged.items() if item != old.get(item_id)]
    rewritten, others = list[StoredItem](), list[StoredItem]()
    for item in changed:
        before = old.get(item["item_id"])
        (others if before and text_of(before) == text_of(item) else rewritten).append(item)
    return rewritten, others, notes


def _removal_notes(old: Items, merged: Items, listed: set[str]) -> list[str]:
    """Order lines name a removed item, such as postage, every day, so they get no note."""
    removed = [id for id in old if merged[id]["removal"] == REMOVED]
    counts = {
        "Items that were removed, and stay so until they are restored": sum(
            id in listed and old[id]["removal"] == REMOVED for id in removed
        ),
        "Items whose titles show them to be fees, not offered until they are restored": sum(
            old[id]["removal"] != REMOVED for id in removed
        ),
    }
    return [f"{what}: {count}" for what, count in counts.items() if count]


def _group_twins(
    database: Database, titled: list[str], held_ids: Sequence[str], old: Items, merged: Items
) -> None:
    """Both dicts gain the held items whose ids are like those of the newly `titled`."""
    from r3rec.data.reading.variants import like_ids, products_of_twins

    for item in database.items(set(like_ids(titled, held_ids)) - set(merged)):
        old[item["item_id"]] = merged[item["item_id"]] = item
    rows = [(id, own["title"], own["attributes"].get("product")) for id, own in merged.items()]
    for id, product in products_of_twins(rows).items():
        merged[id] = {**merged[id], "attributes": merged[id]["attributes"] | {"product": product}}


def _merged(old: StoredItem, new: StoredItem, reading: Reading) -> StoredItem:
    """What a file leaves out erases nothing, and what only stands in overrules no catalogue."""

    def stands_in(name: str) -> bool:
        return new["item_id"] in reading.stand_ins.get(name, ())

    before, held = text_of(old), old["attributes"]
    is_repriced = not old["is_listed"] and new["item_id"] in reading.usual_prices
    text = {
        name: value
        for name, value in text_of(new).items()
        if value and value != before[name] and not (before[name] and stands_in(name))
    }
    attributes = {
        name: value
        for name, value in new["attributes"].items()
        if name not in held or not stands_in(name) or (name == "price" and is_repriced)
    }
    merged: Any = {**old, **text, "attributes": held | attributes}
    merged["is_listed"] = old["is_listed"] or new["is_listed"]
    if not old["title"]:  # so only now can it be seen to be a fee
        merged["removal"] = old["removal"] or new["removal"]
    if text.keys() - {"categories"}:
        merged["tags"] = []
    if "title" in text or (text and not old["named_by"]):
        merged["named_by"] = new["named_by"]
    elif new["title"] == old["title"] and person_id(new["named_by"] or "") != person_id(
        old["named_by"] or ""
    ):
        merged["named_by"] = None  # someone else calls it that too
    return merged
