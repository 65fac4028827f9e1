"""The one place that knows older formats. Each is read as today's `Truth`, and fitted again."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from r3rec.data.dataset import Dataset
from r3rec.data.errors import StoreError
from r3rec.data.feedback import FeedbackRule, Kind
from r3rec.data.settings import Settings
from r3rec.stores.disk import folder as folders
from r3rec.stores.disk.manifest import GENERATION
from r3rec.stores.disk.sqlite import Connection
from r3rec.stores.disk.truth import REMOVED, StoredItem, Truth, bare_item


@dataclass(frozen=True)
class OlderIndex:
    truth: Truth
    settings: Settings
    collection_family: str
    is_on_a_server: bool


def read_older(folder: Path) -> OlderIndex:
    """Format 1, which 0.1.0 wrote."""
    try:
        manifest = json.loads((folder / folders.MANIFEST).read_bytes())
        if not re.fullmatch(GENERATION, manifest["generation"]):
            raise ValueError(manifest["generation"])
        settings, collection = Settings(**manifest["settings"]), manifest["collection"]
    except (ValueError, KeyError, TypeError) as error:
        raise StoreError(
            f"{folder / folders.MANIFEST} is damaged. Restore the index from a backup, or build it "
            "again with --replace."
        ) from error
    generation = folder / manifest["generation"]
    with Connection(generation / folders.DATABASE, "rw") as database, database.decoding():
        database.check()
        rule = FeedbackRule.model_validate_json(database.value("SELECT rule FROM rule"))
        items, erased = _decisions(database, generation)
        calibrations = {k: json.loads(own) for k, own in database.run("SELECT * FROM calibrations")}
        events = _events(database, rule)
    dataset = Dataset.of(events, pl.DataFrame(schema={"item_id": pl.String}), rule=rule)
    empty = Truth.of(dataset)
    truth = Truth(empty.events, empty.places, items, rule, erased, {}, calibrations)
    return OlderIndex(truth, settings, collection.partition(".")[0], manifest["memory"] == "server")


def older_decisions(folder: Path) -> tuple[list[StoredItem], frozenset[int]]:
    """The items and the erasure keys of all its generations, whatever its manifest says."""
    items, erased = list[StoredItem](), frozenset[int]()
    for path in folders.older_databases(folder):
        with Connection(path, "rw") as database, database.decoding():
            own_items, own_erased = _decisions(database, path.parent)
        items, erased = [*items, *own_items], erased | own_erased
    return items, erased


def _events(database: Connection, rule: FeedbackRule) -> pl.DataFrame:
    """Format 1 kept an event's sign alone. Zero was a middling rating or, with no ratings, an
    impression. A sign is stored as a rating on a scale of its own, which no later rule changes."""
    schema = {"user_id": pl.String, "item_id": pl.String, "timestamp": pl.Float64}
    schema |= {"rating": pl.Float64, "key": pl.Int64}
    query = "SELECT user_id, item_id, timestamp, polarity, key FROM events ORDER BY place"
    frames = (pl.DataFrame(rows, schema, orient="row") for rows in database.chunks(100_000, query))
    events = pl.concat([pl.DataFrame(schema=schema), *frames])
    is_shown = (pl.col("rating") == 0) & rule.is_assumed
    return events.with_columns(
        event=pl.when(is_shown).then(pl.lit(Kind.NEUTRAL.name.lower())),
        rating=pl.when(~is_shown).then("rating"),
        rating_low=pl.when(~is_shown).then(-1),
        rating_high=pl.when(~is_shown).then(1),
    )


def _decisions(database: Connection, generation: Path) -> tuple[list[StoredItem], frozenset[int]]:
    keyphrases, items = _keyphrases(generation), []
    rows = database.run("SELECT item, removed, profile IS NULL FROM items ORDER BY place")
    for stored, is_removed, is_as_fitted in rows:
        item = bare_item(**json.loads(stored), removal=REMOVED * is_removed)
        # It did not record which items a catalogue listed. One that has only its id is none's.
        is_bare = not (item["categories"] or item["description"])
        item["is_listed"] = not (is_bare and item["title"] == item["item_id"])
        if item["title"] == item["item_id"] and re.fullmatch(r"\S*\d\S*", item["title"]):
            item["title"] = ""  # an id stood in for it
        text = " ".join([item["item_id"], item["title"], *item["categories"], item["description"]])
        fitted = keyphrases.get(item["item_id"], []) if is_as_fitted else []
        item["tags"] = [phrase for phrase in fitted if phrase not in text.lower()]
        items.append(item)
    return items, frozenset(key for (key,) in database.run("SELECT key FROM erased"))


def _keyphrases(generation: Path) -> dict[str, list[str]]:
    """An LLM's tags were kept only among these."""
    try:
        derived = json.loads((generation / "derived" / "fields.json").read_bytes())
        items = derived["fields"]["items"]["fields"]
        return dict(zip(items["ids"], items["keyphrases"], strict=True))
    except OSError, ValueError, KeyError:  # a damaged derived file must not cost the events
        return {}
