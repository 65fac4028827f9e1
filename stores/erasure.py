"""Taking users out of the database, and with that out of every answer.

They leave the disk when a generation that was made without them has replaced the others.
"""

from collections.abc import Sequence

from r3rec.data.errors import InputError
from r3rec.data.text import SESSION_PREFIX, id_spellings, person_id
from r3rec.stores.disk.database import Database
from r3rec.stores.disk.tombstones import erasure_keys, what_is_left
from r3rec.stores.disk.truth import ABANDONED
from r3rec.stores.edits import known, put_rewritten
from r3rec.stores.index import Index


def withdraw(index: Index, typed_ids: Sequence[str]) -> int:
    """One transaction, after which their erasure is pending. Returns how many events went."""
    with index.writing() as database:
        people = people_of(database, typed_ids)
        count, _ = take_out(index, database, people)
        if not database.has_items():
            raise nothing_left(index)
        database.put_fact(
            "withdrawn", database.withdrawn() + [database.next_change()] * len(people)
        )
        database.advance()
    return count


def people_of(database: Database, typed_ids: Sequence[str]) -> list[str]:
    """With the guests that they were, in a session of theirs, before they signed in."""

    def stored(typed: str) -> str | None:
        return next((person_id(id) for id in id_spellings(typed) if database.events_of(id)), None)

    people = known(typed_ids, stored, "user")
    others = database.others_in_sessions_of(people)
    # Where another signed-in user has the same session id, the guest could be either.
    shared = {session for session, user in others if not user.startswith(SESSION_PREFIX)}
    return people + sorted({user for session, user in others if session not in shared})


def take_out(index: Index, database: Database, people: Sequence[str]) -> tuple[int, set[str]]:
    """An item that only they named goes too, and so does a title that only they gave.

    Returns how many events went, and those items' ids.
    """
    items, orphans = database.items_at_stake(people)
    left = [(item, what_is_left(item, set(people), orphans)) for item in items]
    gone = (item for item, rest in left if rest is None)
    database.put_items(({**item, "removal": ABANDONED} for item in gone), database.next_change(), 0)
    if blank := [rest for item, rest in left if rest and rest != item]:
        put_rewritten(database, index.snapshot(), blank)
    events = [row[1:4] for person in people for row in database.events_of(person)]
    database.put_erased(erasure_keys(events))
    for person in people:
        database.delete_events_of(person)
    return len(events), {item["item_id"] for item, rest in left if rest != item}


def nothing_left(index: Index) -> InputError:
    return InputError(f"No item would be left. To erase them, delete {index.folder}.")
