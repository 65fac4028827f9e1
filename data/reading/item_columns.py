"""Which columns of a catalogue hold an item's id, title, categories and other text."""

import re
from dataclasses import dataclass, field

import polars as pl

from r3rec.data.errors import InputError
from r3rec.data.reading import names
from r3rec.data.reading.event_text import holds_reviews
from r3rec.data.reading.ids import restored
from r3rec.data.reading.options import ReadOptions
from r3rec.data.reading.table import Table

# MovieLens 100K has a 0 or a 1 for each of these, after five other columns.
_FLAGGED_GENRES = (
    "unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary",
    "Drama", "Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi",
    "Thriller", "War", "Western",
)  # fmt: skip
# Words in the names of columns that are not about the item, or not for shoppers' eyes.
_NOT_TEXT = re.compile(
    r"""\b(ids?|sku|asin|isbn\d*|ean|upc|gtin|barcode|code|handle|slug|urls?|links?|images?|img
    |photos?|thumbnail|videos?|prices?|costs?|margin|currency|tax\w*|dates?|time\w*|year|created
    |updated|rank|ratings?|reviews?|count|stock|inventory|quantity|qty|status|published|visibility
    |availability|also|similar|related|together|upsells|cross|tech\d|fit|weight|unit|dimensions
    |shipping|variant|option\d|attribute|seo|meta|google|email|phone|supplier|internal|private
    |notes?|comments?|warehouse|owner|by|parent|download|unnamed|property)\b""",
    re.VERBOSE,
)
_NOT_WORDS = re.compile(r"(?i)(https?://|www\.)\S*|\S+@\S+|[!-~]*\d[!-~]*|\b(true|false|yes|no)\b")


@dataclass(frozen=True)
class ItemColumns:
    item_id: str
    title: list[str]
    categories: list[str] = field(default_factory=list)
    spare_categories: list[str] = field(default_factory=list)
    description: list[str] = field(default_factory=list)
    other_text: list[str] = field(default_factory=list)
    flags: dict[str, str] = field(default_factory=dict)  # a column of 0 and 1, and its category

    def as_told(self) -> dict[str, list[str]]:
        return {
            "item_id": [self.item_id],
            "title": self.title,
            "categories": [*self.categories, *self.spare_categories, *self.flags],
            "description": self.description + self.other_text,
        }


def holds_items(table: Table, options: ReadOptions) -> bool:
    actors = names.matching(
        table.columns, [n for r in ("user_id", "order_id", "session_id") for n in names.USUAL[r]]
    )
    return bool(_id_candidates(table, options)) and table.has_header and not actors


def item_columns(table: Table, options: ReadOptions, wanted: pl.Series) -> ItemColumns:
    """`wanted` are the ids that events mention: of several id columns, theirs is the right one."""
    item_id = _id_column(table, options, wanted)
    free = [name for name in table.columns if name != item_id]
    title = names.candidates(free, "title", options)[:1]
    categories = names.candidates(free, "categories", options)
    description = [
        name for name in names.candidates(free, "description", options) if [name] != title
    ]
    if not table.has_header:
        free = [name for name in free if name not in title + categories + description]
        return _by_position(table, ItemColumns(item_id, title, categories, [], description), free)
    has_users = names.matching(free, ["userid", "customerid", "reviewerid"])
    if has_users and holds_reviews(table):
        raise InputError(f"{table.name}: this is a table of reviews; give it as --events")
    if not title and not description:  # as in a table of "sku" and "product"
        title = names.matching(free, ["product", "item", "movie", "book", "article"])[:1]
    told = "categories" in options.columns
    spare = [] if told else names.matching(free, names.SPARE_CATEGORIES)
    spare = [name for name in spare if name not in title + description and _describes(table, name)]
    used = {*title, *categories, *description, *spare} - set(names.matching(free, ["tags"]))
    closed = has_users or "description" in options.columns
    other = [name for name in free if not closed and name not in used and _describes(table, name)]
    return ItemColumns(item_id, title, categories, spare, description, other)


def has_words(text: str) -> bool:
    """Whether anything but numbers, codes, addresses and flags is in a text."""
    return bool(re.search(r"[^\W\d_]{2}", _NOT_WORDS.sub("", text[:200])))


def _id_candidates(table: Table, options: ReadOptions) -> list[str]:
    usual = names.USUAL["item_id"]
    vague = usual.index("item")
    found = names.matching(table.columns, [*usual[:vague], *names.CATALOGUE_IDS, *usual[vague:]])
    found = names.chosen(table.columns, "item_id", options) + found
    return found if table.has_header else found + table.columns[:1]


def _id_column(table: Table, options: ReadOptions, wanted: pl.Series) -> str:
    found = _id_candidates(table, options)
    if not found:
        raise table.lacks("the item", "item_id")
    if len(found) == 1:
        return found[0]
    ids = {name: restored(table.text(name)).drop_nulls() for name in found}
    matches = {name: ids[name].unique().is_in(wanted.implode()).sum() for name in found}
    choice = names.chosen(table.columns, "item_id", options)
    if choice and (matches[choice[0]] or not any(matches.values())):
        return choice[0]
    return max(found, key=lambda name: (matches[name], len(ids[name]) > 0))


def _by_position(table: Table, told: ItemColumns, free: list[str]) -> ItemColumns:
    """Published catalogues without a header are id, title, categories."""
    flags = {}
    if len(table.columns) == 5 + len(_FLAGGED_GENRES):
        flags = dict(zip(table.columns[5:], _FLAGGED_GENRES, strict=True))
    worded = [name for name in free if _describes(table, name)]
    title = told.title or (free[:1] if worded[:1] == free[:1] or len(free) < 3 else worded[:1])
    rest = [name for name in worded if name not in title]
    categories = told.categories or [name for name in rest[:1] if _is_short(table, name)]
    other = [name for name in rest if name not in categories]
    return ItemColumns(told.item_id, title, categories, [], told.description, other, flags)


def _is_short(table: Table, column: str) -> bool:
    words = table.text(column).head(200).str.count_matches(" ")
    return table.text(column).str.contains(r"\|").any() or (words <= 3).all()


def _describes(table: Table, column: str) -> bool:
    words = re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column)).lower()
    if _NOT_TEXT.search(words):
        return False
    cells = table.text(column).drop_nulls()
    if len(cells) == table.frame.height >= 20 and cells.n_unique() == 1:
        return False
    sample = cells.gather_every(len(cells) // 200 + 1)
    return sum(map(has_words, sample)) > len(sample) / 2
