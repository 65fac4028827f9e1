"""Which columns of a catalogue describe its items. A column that is not known to is left out."""

import re
from itertools import chain

import polars as pl

from r3rec.data.reading.cells import flag, has_words
from r3rec.data.reading.event_columns import ACTORS
from r3rec.data.reading.layout import Layout
from r3rec.data.reading.names import CATALOGUE_IDS, NOUNS, USUAL, matching, plain
from r3rec.data.reading.platforms import platform_of
from r3rec.data.reading.table import Table

_SINGLE_ROLES = (
    "title", "author", "brand", "price", "sale_price", "sale_end", "stock", "tracked", "tracker",
    "backorders", "visible", "url", "variants", "child_row",
)  # fmt: skip
_OF_CATALOGUES_TOO = {"order", "uid", "accountid", "profileid", "clientid"}
_OF_ORDERS = re.compile(
    r"(customer|buyer|billing|shipping|recipient|shipto)(name|address|email|phone|note)"
    r"|^(first|last)name|name(billing|shipping)|^order(date|status|total)"
)


def is_log(as_events: Layout) -> bool:
    """Whether a table that is given as a catalogue holds orders, reviews or the like."""
    table = as_events.table
    if not table.has_header:
        return any(table.mostly(n, re.compile(r"\S+@\S+\.\w+").fullmatch) for n in table.columns)
    items = as_events["item_id"] or as_events["name"]
    if not items:
        return False
    actors = {plain(name) for role in ACTORS for name in as_events[role]}
    ids = table.text(items[0])
    if not ids.drop_nulls().is_duplicated().any():
        actors -= _OF_CATALOGUES_TOO
        if "title" in as_events.options.columns and not (as_events["order_id"] and actors):
            return False  # as in a marketplace's listings, each with its seller
    if actors or any(_OF_ORDERS.search(plain(name)) for name in table.columns):
        return True
    return platform_of(table, "items") is None and _has_peoples_text(table, ids)


def _has_peoples_text(table: Table, ids: pl.Series) -> bool:
    """Orders under unknown column names still show: an item's rows differ in their text."""
    known = matching(table.columns, chain(*USUAL.values()))
    if len(known) == len(table.columns) or not ids.is_duplicated().any():
        return False
    for name in matching(known, USUAL["title"] + USUAL["description"]):
        pairs = pl.DataFrame({"id": ids, "text": table.text(name)}).drop_nulls().unique()
        is_varied, is_shared = pairs["id"].is_duplicated(), pairs["text"].is_duplicated()
        if 2 * is_varied.sum() > len(pairs) and (is_varied.sum() > 4 or is_shared.any()):
            return True
    return False


def id_candidates(layout: Layout) -> list[str]:
    if not layout.table.has_header:
        return layout.decided("item_id") or layout.table.columns[:1]
    found = layout.offer("item_id", usual=CATALOGUE_IDS)
    # The user may have named the events' column, which a catalogue has for something else.
    is_named = "item_id" in layout.options.columns
    return list(dict.fromkeys(found + matching(layout.undecided, CATALOGUE_IDS) * is_named))


def find_item_columns(layout: Layout, attributes: list[str]) -> None:
    """All roles but the id, which may take the items' names to settle."""
    table = layout.table

    def has_flags(column: str) -> bool:
        cells = table.sample(column)
        return not cells or any(flag(cell, layout.platform.no) is not None for cell in cells)

    def is_worded(column: str) -> bool:
        return not table.frame[column].count() or table.mostly(column, has_words, share=0.5)

    for role in _SINGLE_ROLES:
        layout[role] = layout.first_filled(layout.offer(role))
    for role in ("categories", "image", "options"):
        layout[role] = layout.offer(role)
    for role in ("in_stock", "published"):
        layout[role] = layout.offer(role, has_flags)
    layout["description"] = [n for n in layout.offer("description") if n not in layout["title"]]
    if "categories" not in layout.options.columns:
        spare = layout.offer("spare_categories", is_worded)
        layout["spare_categories"] = [name for name in spare if name not in layout["categories"]]
    if "description" not in layout.options.columns:
        details = layout.offer("details", is_worded)
        if layout.decided("details") is None:
            details += layout["author"] + layout["brand"]
        layout["details"] = [name for name in table.columns if name in details]
    if not layout["title"] and layout.decided("title") is None:  # as in "sku" and "product"
        nouns = [name for name in matching(layout.undecided, NOUNS) if is_worded(name)]
        layout["title"] = nouns[:1] if len(id_candidates(layout)) > 1 else []
    for role in ("product", "parent"):
        layout[role] = layout.offer(role, lambda name: _groups_variants(layout, name))[:1]
    if layout["title"] and not layout["product"] and layout.decided("product") is None:
        free = [name for name in layout.unused if name not in id_candidates(layout)[:1]]
        plainly = matching([name for name in free if name in layout.undecided], ["product"])
        layout["product"] = [name for name in plainly if _groups_variants(layout, name)][:1]
    layout["location"] = layout.offer("location")[: len(layout["stock"])]
    layout["flags"] = table.columns[len(table.columns) - len(layout.platform.last_flags) :]
    layout.add_attributes(attributes)
    if not (table.has_header or layout.earlier or layout.platform.name):
        _by_position(layout)


def _groups_variants(layout: Layout, column: str) -> bool:
    """A code could as well be a department's. Variants have titles that begin alike."""
    if layout.platform.name or not layout["title"] or plain(column) in ("itemgroupid", "workid"):
        return True
    word = layout.table.text(layout["title"][0]).str.extract(r"(\w+)").str.to_lowercase()
    pairs = pl.DataFrame({"group": layout.table.text(column).replace("0", None), "word": word})
    return pairs.drop_nulls().n_unique() <= 1.5 * pairs["group"].drop_nulls().n_unique()


def _by_position(layout: Layout) -> None:
    """Published catalogues without a header are id, title, categories."""
    table = layout.table
    free = [name for name in layout.undecided if name not in id_candidates(layout)]
    worded = [name for name in free if table.mostly(name, has_words, share=0.5)]
    if layout.decided("title") is None:
        layout["title"] = free[:1] if len(free) < 3 else worded[:1]
    if layout.decided("categories") is None:
        for name in [name for name in worded if name not in layout["title"]][:1]:
            cells = table.sample(name)
            if any("|" in cell for cell in cells) or all(cell.count(" ") <= 3 for cell in cells):
                layout["categories"] = [name]
