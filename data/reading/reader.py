"""Events and a catalogue, read into one Dataset."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl

from r3rec.data.dataset import EVENT_SCHEMA, ITEM_SCHEMA, Dataset
from r3rec.data.errors import InputError
from r3rec.data.feedback import FeedbackRule
from r3rec.data.reading import Held, Source
from r3rec.data.reading.categories import category_lists, in_one_spelling
from r3rec.data.reading.event_columns import holds_events
from r3rec.data.reading.event_text import item_texts
from r3rec.data.reading.events import Log, read_log
from r3rec.data.reading.feedback import rule_for
from r3rec.data.reading.formats.sources import Sources
from r3rec.data.reading.item_columns import holds_items
from r3rec.data.reading.items import ItemText, read_catalogue
from r3rec.data.reading.names import matching, plain
from r3rec.data.reading.options import ReadOptions
from r3rec.data.reading.table import Notes, Table
from r3rec.data.text import clean_text, id_spellings


@dataclass(frozen=True)
class Reading:
    dataset: Dataset
    notes: list[str]
    # By field, the items whose text is not from a catalogue's own column for it. Such text may
    # fill a blank in an index, but not overrule what it holds.
    stand_ins: dict[str, frozenset[str]]
    layouts: dict[str, Any]  # to store, and to hand back in `Held`
    is_file: bool


def read_dataset(
    events: Source | None,
    items: Source | None,
    options: ReadOptions | None = None,
    held: Held | None = None,
) -> Reading:
    """Read events, a catalogue or both. `held` is given for what is added to an index."""
    if events is None and items is None:
        raise InputError("there is nothing to read: give events, items or both")
    options, notes = options or ReadOptions(), Notes()
    rule = held.rule if held else None
    event_tables = _tables(events, "events", holds_events, options, notes)
    item_tables = _tables(items, "items", holds_items, options, notes)
    _check_choices(event_tables + item_tables, options)

    log = read_log(event_tables, options, rule, notes, not item_tables) if event_tables else None
    rows = log.rows if log else pl.DataFrame(schema=EVENT_SCHEMA)
    catalogue = read_catalogue(item_tables, options, rows["item_id"].unique(), notes, rule is None)
    mentioned: dict[str, ItemText] = {}
    if log:
        rows = _in_catalogue_spelling(rows, catalogue)
        mentioned = _lacking_items(rows, catalogue)
        _report_lacking(log, rows, mentioned, bool(catalogue), is_build=rule is None)

    stored = _rule_to_store(log, rule, options)
    is_own = options.rating_scale not in (None, (stored.low, stored.high))
    low, high = options.rating_scale if is_own and options.rating_scale else (None, None)
    rated = pl.when(pl.col("rating").is_not_null())
    rows = rows.with_columns(
        rating_low=rated.then(pl.lit(low, pl.Float32)),
        rating_high=rated.then(pl.lit(high, pl.Float32)),
    )
    item_frame = _item_frame(catalogue, mentioned, notes)
    dataset = Dataset(rows.select(EVENT_SCHEMA.names()), item_frame, stored)
    is_file = all(table.is_file for table in event_tables)
    layouts = held.layouts if held else {}
    return Reading(dataset, notes.lines(), _stand_ins(catalogue, mentioned), layouts, is_file)


def _rule_to_store(
    log: Log | None, known: FeedbackRule | None, options: ReadOptions
) -> FeedbackRule:
    if log and (known is None or known.is_assumed):
        return log.rule
    if known:  # --rating-scale speaks of the added file, not of the index
        options = options.model_copy(update={"rating_scale": None})
    return rule_for(pl.DataFrame(), known, options)


def _stand_ins(
    catalogue: dict[str, ItemText], mentioned: dict[str, ItemText]
) -> dict[str, frozenset[str]]:
    untitled = (id for id, entry in catalogue.items() if not entry.title)
    undescribed = (id for id, entry in catalogue.items() if not entry.is_described)
    return {
        "title": frozenset([*mentioned, *untitled]),
        "categories": frozenset(mentioned),
        "description": frozenset([*mentioned, *undescribed]),
    }


def _tables(
    source: Source | None,
    label: str,
    suits: Callable[[Table, ReadOptions], bool],
    options: ReadOptions,
    notes: Notes,
) -> list[Table]:
    tables = Sources(options, notes, lambda table: suits(table, options)).tables(source, label)
    for table in tables:
        notes.count("Tables without rows", table.frame.is_empty(), table.name)
    return [table for table in tables if table.columns or table.frame.height]


def _check_choices(tables: list[Table], options: ReadOptions) -> None:
    columns = list(dict.fromkeys(column for table in tables for column in table.columns))
    for role in options.columns:
        for name in options.columns_for(role):
            if tables and name and not matching(columns, [plain(name)]):
                raise InputError(
                    f"{tables[0].name}: no column {name!r} for {role}; "
                    f"the columns are: {', '.join(columns)[:400]}"
                )


def _in_catalogue_spelling(rows: pl.DataFrame, catalogue: dict[str, ItemText]) -> pl.DataFrame:
    if not catalogue:
        return rows
    lacking = (id for id in rows["item_id"].unique() if id not in catalogue)
    respelled = {id: form for id in lacking for form in id_spellings(id) if form in catalogue}
    return rows.with_columns(pl.col("item_id").replace(respelled))


def _lacking_items(rows: pl.DataFrame, catalogue: dict[str, ItemText]) -> dict[str, ItemText]:
    """The items that only events mention, with whatever those say of them."""
    texts = item_texts(rows.filter(~pl.col("item_id").is_in(list(catalogue))))
    return {
        id: ItemText(
            clean_text(title or ""), categories, clean_text(description or ""), named_by=user
        )
        for (id, title, _, description, user), categories in zip(
            texts.iter_rows(), category_lists(texts["categories"]), strict=True
        )
    }


def _report_lacking(
    log: Log, rows: pl.DataFrame, lacking: dict[str, ItemText], has_catalogue: bool, is_build: bool
) -> None:
    unknown = rows["item_id"].is_in(list(lacking))
    if has_catalogue and is_build:
        if len(lacking) >= 20 and unknown.all():
            reason = "is not in the catalogue, nor is any other event's item; see --column item_id="
            log.origins.refuse(rows, unknown, "item_id", reason + "NAME")
        log.origins.count(rows, unknown, "Events for items that the catalogue lacks, kept")
    titled = [id for id, entry in lacking.items() if entry.title]
    untitled = [id for id, entry in lacking.items() if not entry.title and is_build]
    for what, ids in (("titled from event rows", titled), ("known only by their id", untitled)):
        log.origins.notes.count(f"Items {what}", len(ids), repr(ids[0]) if ids else "")


def _item_frame(
    catalogue: dict[str, ItemText], mentioned: dict[str, ItemText], notes: Notes
) -> pl.DataFrame:
    titles = []
    for id, entry in catalogue.items():
        titles.append(entry.title or entry.stand_in_title())
        if not entry.title:
            notes.count("Items without a title, named by their other text or their id", 1, repr(id))
    titles += [entry.title for entry in mentioned.values()]
    entries = [*catalogue.values(), *mentioned.values()]
    # No cleaned name holds a "|", and splitting is far faster than building lists.
    lists = in_one_spelling([entry.categories for entry in entries])
    joined = pl.Series(["|".join(names) for names in lists], dtype=pl.String)
    columns = {
        "item_id": [*catalogue, *mentioned],
        "title": titles,
        "categories": joined.str.extract_all(r"[^|]+"),
        "description": [entry.description for entry in entries],
        "is_listed": [True] * len(catalogue) + [False] * len(mentioned),
        "is_fee": [False] * len(entries),
        "named_by": [entry.named_by for entry in entries],
    }
    return pl.DataFrame(columns, ITEM_SCHEMA)
