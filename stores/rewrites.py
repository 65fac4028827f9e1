"""How the database comes to name a new generation. Each way has one step that decides it."""

from collections.abc import Sequence, Set
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from r3rec.data.errors import StoreError
from r3rec.stores.disk import folder as folders
from r3rec.stores.disk.database import Database
from r3rec.stores.disk.manifest import Head, Manifest
from r3rec.stores.disk.migrations import older_decisions
from r3rec.stores.disk.tombstones import without_erased
from r3rec.stores.disk.truth import REMOVED, Truth, bare_item, text_of
from r3rec.stores.edits import put_rewritten
from r3rec.stores.erasure import take_out
from r3rec.stores.index import Index

DRAFT = "draft.sqlite"


def with_earlier_decisions(truth: Truth, folder: Path) -> Truth:
    """What was removed, restored, forgotten or tagged in the index that a build replaces.

    It is read past the manifest, which may be the damaged file that the build is to mend.
    """
    try:
        if folders.older_databases(folder) and not _is_of_this_format(folder):
            decided, erased = older_decisions(folder)
        elif (folder / folders.DATABASE).exists():
            with Database(folder / folders.DATABASE) as database:
                decided, erased = database.decided_items(), database.erased()
        else:
            return truth
    except StoreError as error:
        raise StoreError(
            f"{folder} is too damaged to say what was removed or forgotten. Restore it "
            "from a backup, or delete the folder, build, and remove and forget those again."
        ) from error
    if erased:
        truth = without_erased(truth, erased.intersection)
    items = {item["item_id"]: item for item in truth.items}
    for old in decided:
        if old["removal"] == REMOVED:  # an id stays removed even while the catalogue lacks it
            items.setdefault(old["item_id"], bare_item(old["item_id"], is_listed=old["is_listed"]))
        if item := items.get(old["item_id"]):
            item["removal"] = old["removal"] or item["removal"]
            if text_of({**item, "tags": old["tags"]}) == text_of(old):
                item["tags"] = old["tags"]
    renumbered = np.arange(1, truth.events.height + 1)
    return replace(truth, places=renumbered, items=list(items.values()), erased=erased)


def create(folder: Path, truth: Truth, manifest: Manifest) -> None:
    """Put a whole new database in the place of whatever the folder holds."""
    generation, path = manifest.generation, folder / manifest.generation / DRAFT
    head = Head(generation=generation, lineage=generation, cursor=manifest.cursor, rule=truth.rule)
    Database.create(path, truth, head, manifest)
    if (folder / folders.DATABASE).exists() and not folders.older_databases(folder):
        # Readers may have it open, so it cannot just be renamed over.
        with Database(folder / folders.DATABASE, "rw") as live, Database(path, "rw") as new:
            live.overwrite_with(new)
        path.unlink()
        folders.state_format(folder, path.parent)
    else:
        folders.put_in_place(folder, path)
    folders.mark_write(folder)


def switch(database: Database, manifest: Manifest, **changes: Any) -> None:
    made_at = manifest.cursor.change
    if any(change <= made_at for change in database.withdrawn()):
        changes["holds_deleted_bytes"] = True
        changes["follows_from"] = max(
            database.head().follows_from, database.delete_abandoned(made_at)
        )
        database.delete_described(up_to=made_at)
    # Those of the generation that ends stay, for the readers that are still on it.
    database.delete_described(up_to=database.manifest().cursor.change)
    database.put_fact("manifest", manifest)
    database.advance(generation=manifest.generation, **changes)


def erase(index: Index, people: Sequence[str], touched: Set[str], manifest: Manifest) -> int:
    """Switch to a generation that was made without these people, and count their events.

    `touched` are the items that it lacks or holds without their text. What the people did while
    it was made goes too.
    """
    with index.writing() as database:
        snapshot = index.snapshot()
        count, touched_now = take_out(index, database, people)
        changes: dict[str, Any] = {"holds_deleted_bytes": True}
        if touched := {*touched, *touched_now}:
            database.delete_abandoned(0, touched)
            # The stored vectors hold those items' words too, and so does every reader.
            database.delete_described(up_to=database.next_change())
            rewritten = database.items_rewritten_after(manifest.cursor.change)
            ids = {*touched, *(item["item_id"] for item in rewritten)}
            put_rewritten(database, snapshot, database.items(ids))
            changes["lineage"] = manifest.generation
        switch(database, manifest, **changes)
    return count


def _is_of_this_format(folder: Path) -> bool:
    try:
        return folders.format_of(folder) == folders.FORMAT
    except StoreError:
        return False
