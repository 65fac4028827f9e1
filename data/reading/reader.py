"""Events and a catalogue, read into one Dataset."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl

from r3rec.data.dataset import ATTRIBUTE_TYPES, EVENT_SCHEMA, ITEM_SCHEMA, Dataset
from r3rec.data.errors import InputError
from r3rec.data.feedback import FeedbackRule
from r3rec.data.reading.assembly import StandIns, assemble
from r3rec.data.reading.checks import doubts, warn_of_unused
from r3rec.data.reading.event_columns import check_event_columns, find_event_columns, holds_events
from r3rec.data.reading.events import identified_rows, read_events
from r3rec.data.reading.feedback import rule_for
from r3rec.data.reading.fees import report_fees
from r3rec.data.reading.formats.sources import Sources
from r3rec.data.reading.ids import unquoted
from r3rec.data.reading.inputs import Held, Source
from r3rec.data.reading.item_columns import find_item_columns, id_candidates, is_log
from r3rec.data.reading.items import read_catalogue
from r3rec.data.reading.layout import Layout, remembered_names
from r3rec.data.reading.mentions import find_mention_columns, holds_reviews, mentioned, usual_prices
from r3rec.data.reading.names import named
from r3rec.data.reading.options import ReadOptions
from r3rec.data.reading.table import Notes, Origins, Table
from r3rec.data.text import id_spellings

_NO_EVENTS = pl.DataFrame(schema=EVENT_SCHEMA)


@dataclass(frozen=True)
class Reading:
    dataset: Dataset
    notes: list[str]
    """How the input was read. The last lines may begin with `warning: `."""
    stand_ins: StandIns
    """By field or attribute, the items whose value may fill a blank, but overrules nothing."""
    usual_prices: frozenset[str]
    """The items whose price, though only from order lines, was paid in several orders."""
    layouts: dict[str, Any]
    """All that was decided, for the index to store and to hand back in `Held`."""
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
    options, notes, memory = options or ReadOptions(), Notes(), dict(held.layouts if held else {})
    logs, catalogues, orders = _layouts(events, items, options, notes, memory)
    known = held.rule if held else None

    rows, rule = _NO_EVENTS, rule_for(None, known, options)
    origins = _origins(logs, notes)
    if logs:
        rows, rule = read_events(identified_rows(logs, origins, memory), logs, origins, known)
        rows = rows.with_columns(unquoted(rows["item_id"]))
    if known and not (logs and known.is_assumed):  # --rating-scale speaks of the added file alone
        rule = rule_for(None, known, options.model_copy(update={"rating_scale": None}))

    catalogue, described = None, _NO_EVENTS["item_id"]
    if catalogues:
        wanted = pl.concat(
            [rows["item_id"].unique(), pl.Series(held.item_ids if held else [], dtype=pl.String)]
        )
        catalogue = read_catalogue(catalogues, wanted, notes, memory, is_build=held is None)
        rows = _in_catalogue_spelling(rows, catalogue, origins, is_build=held is None)
        described = catalogue.drop_nulls("title")["item_id"] if "title" in catalogue else described
    lines = rows
    if orders:
        more = identified_rows(orders, _origins(orders, Notes()), memory).drop_nulls("item_id")
        more = more.drop("timestamp", "rating", "quantity").with_columns(
            unquoted(more["item_id"]), is_sale=True
        )
        lines = pl.concat([rows, more], how="diagonal_relaxed")
    mentions = mentioned(lines, described, logs + orders)
    item_frame, attributes, stand_ins = assemble(catalogue, mentions, notes, memory)
    report_fees(item_frame, notes, held.item_ids if held else ())
    _report_unlisted(item_frame, notes, is_build=held is None)

    for layout in logs + orders + catalogues:
        notes.layout(layout.kind, layout.table, layout.platform.name, layout.columns)
        warn_of_unused(layout, notes, bool(catalogues))
        if layout.table.is_file or not held or options.is_telling:
            layout.store(memory)
    item_frame = item_frame.select(ITEM_SCHEMA.names())
    dataset = Dataset(_event_frame(rows, rule, options), item_frame, rule, attributes)
    for doubt in () if held else doubts(dataset):
        notes.warn(doubt)
    is_file = all(layout.table.is_file for layout in logs)
    return Reading(dataset, notes.lines(), stand_ins, usual_prices(mentions), memory, is_file)


def _layouts(
    events: Source | None,
    items: Source | None,
    options: ReadOptions,
    notes: Notes,
    memory: dict[str, Any],
) -> tuple[list[Layout], list[Layout], list[Layout]]:
    """Of the event tables, of the catalogues, and of any orders that were given as a catalogue."""

    def as_log(table: Table) -> Layout:
        return find_event_columns(Layout(table, "events", options, memory))

    def is_catalogue(table: Table) -> bool:
        has_id = table.has_header and id_candidates(Layout(table, "items", options, memory))
        return bool(has_id) and not is_log(as_log(table))

    def tables(source: Source | None, label: str, suits: Callable[[Table], bool]) -> list[Table]:
        names = [*options.column_names, *remembered_names(memory)]
        encodings = dict(memory.get("encodings", {}))
        found = Sources(options.encoding, encodings, names, notes, suits).tables(source, label)
        memory.update({"encodings": encodings} if encodings else {})
        for table in found:
            notes.count("Tables without rows", table.frame.is_empty(), table.name)
        return [table for table in found if table.columns or table.frame.height]

    logs = [as_log(table) for table in tables(events, "events", lambda t: holds_events(as_log(t)))]
    catalogues, orders = [], []
    for table in tables(items, "items", is_catalogue):
        log = as_log(table)
        if any(table.frame.equals(other.table.frame) for other in logs):
            notes.say(f"{table.name} holds the events, so it is read once, and as no catalogue")
        elif not is_log(log):
            catalogues.append(Layout(table, "items", options, memory))
        elif not table.has_header or (log["rating"] and holds_reviews(table)):
            raise InputError(
                f"{table.name}: this is a table of reviews or orders; give it as --events"
            )
        else:
            notes.say(f"{table.name} holds orders, so only what they say of their items is read")
            orders.append(log)
    _check_names([layout.table for layout in logs + catalogues + orders], options)
    for layout in logs:
        check_event_columns(layout)
    attributes = [*memory.get("attributes", ()), *options.attributes]
    for layout in catalogues:
        find_item_columns(layout, [name for name in attributes if name not in ATTRIBUTE_TYPES])
    for layout in logs + orders:
        find_mention_columns(layout, [name for one in catalogues for name in one.table.columns])
    return logs, catalogues, orders


def _check_names(tables: list[Table], options: ReadOptions) -> None:
    columns = list(dict.fromkeys(column for table in tables for column in table.columns))
    given = [(role, name) for role in options.columns for name in options.columns_for(role)]
    for role, name in given + [("an attribute", name) for name in options.attributes]:
        if tables and name and not named(columns, [name]):
            raise InputError(
                f"{tables[0].name}: no column {name!r} for {role}; "
                f"the columns are: {', '.join(columns)[:400]}"
            )


def _origins(layouts: list[Layout], notes: Notes) -> Origins:
    return Origins([one.table for one in layouts], [one.columns for one in layouts], notes)


def _in_catalogue_spelling(
    rows: pl.DataFrame, catalogue: pl.DataFrame, origins: Origins, is_build: bool
) -> pl.DataFrame:
    """An id with or without its ".0", or a name alone, becomes the catalogue's id."""
    ids = rows["item_id"].unique()
    lacking = ids.filter(~ids.is_in(catalogue["item_id"].implode())).to_list()
    if not lacking or catalogue.is_empty():
        return rows
    unique = catalogue.filter(pl.col("line_name").is_unique() & ("name" in rows))
    forms = dict(unique["line_name", "item_id"].iter_rows()) | {
        id: id for id in catalogue["item_id"]
    }
    respelled = {id: forms[form] for id in lacking for form in id_spellings(id) if form in forms}
    rows = rows.with_columns(pl.col("item_id").replace(respelled))
    if is_build:
        unknown = ~rows["item_id"].is_in(catalogue["item_id"].implode())
        if len(lacking) >= 20 and unknown.all():
            reason = "is not in the catalogue, nor is any other event's item; see --column item_id="
            origins.refuse(rows, unknown, "item_id", reason + "NAME")
        origins.count(rows, unknown, "Events for items that the catalogue lacks, kept")
    return rows


def _report_unlisted(items: pl.DataFrame, notes: Notes, is_build: bool) -> None:
    is_titled = items["title"] != ""
    notes.count_ids("Items titled from event rows", items, is_titled & ~items["is_listed"])
    if is_build:
        notes.count_ids("Items known only by their id", items, ~is_titled)


def _event_frame(rows: pl.DataFrame, rule: FeedbackRule, options: ReadOptions) -> pl.DataFrame:
    low = high = pl.lit(None, pl.Float32)
    if options.rating_scale and options.rating_scale != (rule.low, rule.high):
        rated = pl.when(pl.col("rating").is_not_null())
        low, high = (rated.then(pl.lit(end, pl.Float32)) for end in options.rating_scale)
    return rows.with_columns_seq(rating_low=low, rating_high=high)[EVENT_SCHEMA.names()]
