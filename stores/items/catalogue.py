"""The catalogue that requests see: a generation's items, with later changes laid over them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from r3rec.data.caching import shared_property
from r3rec.data.errors import InputError
from r3rec.data.text import id_spellings
from r3rec.signals.items.word_search import WordIndex, length_weights
from r3rec.signals.numeric.arrays import NONE, Columns, Floats, Ints, Mask, locate, padded, spans
from r3rec.signals.numeric.quantised import Quantised
from r3rec.stores.items.attributes import Attributes, with_rows
from r3rec.stores.items.item_table import (
    PHRASE_COLUMNS,
    SEPARATOR,
    ItemTable,
    Phrases,
    joined_columns,
    positions,
)
from r3rec.stores.items.lookups import Lookups
from r3rec.stores.items.offers import Offers
from r3rec.stores.texts import text_hashes

REMEMBERED_MASKS = 64


class ItemWords(NamedTuple):
    item_id: str
    title: str
    """Or the id, for an item that has none."""
    categories: list[str]
    keyphrases: list[str]


@dataclass(frozen=True)
class Vocabulary:
    """What a generation's items say of their phrases."""

    idf: Floats
    spellings: dict[str, str]
    """Of each category that the catalogue names, by its phrase."""

    @classmethod
    def of(cls, table: ItemTable) -> Self:
        held = np.sort(np.hstack([table.columns[name] for name in PHRASE_COLUMNS]), axis=1)
        once = held[(held != NONE) & (np.diff(held, axis=1, prepend=NONE) != 0)]
        holders = np.maximum(np.bincount(once, minlength=len(table.phrases.hashes)), 1)
        return cls(np.log((len(table.ids) + 1) / holders), _spellings(table))


@dataclass(frozen=True)
class Later:
    """The items that are new or changed since the generation. New rows come after its own."""

    ids: dict[str, int] = field(default_factory=dict)
    """The new items' rows."""
    places: Ints = field(default_factory=lambda: np.zeros(0, np.int32))
    """For each row, where `columns` and `texts` hold it, or NONE."""
    columns: Columns = field(default_factory=dict)
    texts: list[tuple[str, str, str]] = field(default_factory=list)
    spellings: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Catalogue:
    """Never changed in place."""

    table: ItemTable
    vocabulary: Vocabulary
    offers: Offers
    fitted_rows: dict[str, int]
    later: Later
    later_phrases: Phrases
    lookups: Lookups
    shared: dict[str, Any] = field(default_factory=dict, init=False)
    """What is worked out from the items holds for a copy with a request's own words too."""

    @classmethod
    def of(cls, table: ItemTable, vocabulary: Vocabulary, offers: Offers) -> Self:
        no_phrases = table.phrases.select(np.zeros(0, np.int64))
        lookups = Lookups(table, offers.fitted)
        return cls(table, vocabulary, offers, positions(table.ids), Later(), no_phrases, lookups)

    def __len__(self) -> int:
        return len(self.fitted_rows) + len(self.later.ids)

    @shared_property
    def ids(self) -> list[str]:
        return [*self.fitted_rows, *self.later.ids]

    @shared_property
    def available(self) -> Mask:
        return self.offers.offered & ~self.offers.removed

    @shared_property
    def unnamed(self) -> Ints:
        """Items that were added without a title, where titles are usual: perhaps mistyped ids."""
        added = np.flatnonzero(self.offers.arrivals)
        if not len(added):
            return added
        has_title, later = np.diff(self.table.titles.starts) > 0, self.later
        if has_title.mean() <= 0.5:
            return added[:0]
        has_title = padded(has_title, len(self), False).copy()
        rows = np.flatnonzero(later.places != NONE)
        has_title[rows] = [bool(later.texts[place][1]) for place in later.places[rows].tolist()]
        return added[~has_title[added]]

    @shared_property
    def attributes(self) -> Attributes:
        later = self.offers.later
        rows = np.fromiter(later, np.int64)
        return with_rows(self.lookups.attributes, len(self), rows, later.values())

    def warm(self) -> None:
        """Do what the first request would otherwise wait for."""
        own = self.lookups
        _ = self.ids, self.naming, own.families, own.has_facets
        _ = own.text, own.nearby, own.topics, own.pairing

    def remembered(self, key: str, make: Callable[[], Mask]) -> Mask:
        masks = self._masks
        if (mask := masks.get(key)) is None:
            if len(masks) >= REMEMBERED_MASKS:
                masks.clear()
            mask = masks[key] = make()
        return mask

    def row(self, item_id: str) -> int | None:
        row = self.fitted_rows.get(item_id)
        return self.later.ids.get(item_id) if row is None else row

    def find(self, typed: str) -> int | None:
        """The row of the item that a typed id stands for. It may be a removed one."""
        if (row := self.row(typed)) is not None:
            return row
        return next((row for row in map(self.row, id_spellings(typed)) if row is not None), None)

    def known_rows(self, typed_ids: Iterable[str]) -> list[int]:
        return [row for row in map(self.find, typed_ids) if row is not None]

    def rows(self, item_ids: Iterable[str]) -> Ints:
        item_ids = list(item_ids)
        if None in (rows := list(map(self.row, item_ids))):
            raise InputError(f"The catalogue has no item {item_ids[rows.index(None)]!r}.")
        return np.array(rows, np.int64)

    def words(self, row: int) -> ItemWords:
        """Shared between callers, so copy a list before it leaves."""
        if (words := self._words.get(row)) is None:
            table, later = self.table, self.later
            if (place := later.places[row] if later.texts else NONE) == NONE:
                texts = table.ids[row], table.titles[row], table.categories[row]
                columns, place = table.columns, row
            else:
                texts, columns = later.texts[place], later.columns
            keyphrases, inferred = (self.phrases(columns[name][place]) for name in PHRASE_COLUMNS)
            # A cluster is named after its commonest phrases, which may say nothing of this item.
            fitting = [label for label in inferred if _names(label, texts[1])]
            categories = texts[2].split(SEPARATOR) if texts[2] else fitting
            words = ItemWords(texts[0], texts[1] or texts[0], categories, keyphrases)
            self._words[row] = words
        return words

    def columns_for(self, rows: Ints, names: Iterable[str] | None = None) -> tuple[Columns, Ints]:
        """Columns that hold these items, and their places there. Nothing is copied if it can be
        helped."""
        stored, later = self.table.columns, self.later
        if not later.texts or not (later.places[rows] != NONE).any():
            return stored, rows
        distinct, places = np.unique(rows, return_inverse=True)
        is_later, names = later.places[distinct] != NONE, list(names or stored)
        parts = (stored, distinct[~is_later]), (later.columns, later.places[distinct[is_later]])
        columns = joined_columns([{name: own[name][at] for name in names} for own, at in parts])
        return columns, np.argsort(np.argsort(is_later, kind="stable"))[places]

    def take(self, rows: Ints, name: str) -> NDArray[Any]:
        columns, places = self.columns_for(rows, [name])
        return columns[name][places]

    def phrases(self, rows: Ints) -> list[str]:
        fitted, later = self.table.phrases.texts, self.later_phrases.texts
        count = len(fitted)
        return [fitted[r] if r < count else later[r - count] for r in rows.tolist() if r != NONE]

    def phrase(self, row: int) -> str:
        fitted = self.table.phrases.texts
        return fitted[row] if row < len(fitted) else self.later_phrases.texts[row - len(fitted)]

    def spelled(self, phrase: str) -> str:
        """A category as the catalogue writes it."""
        return self.vocabulary.spellings.get(phrase) or self.later.spellings.get(phrase, phrase)

    def is_inferred(self, category: str) -> bool:
        phrase = category.lower()
        return phrase not in self.vocabulary.spellings and phrase not in self.later.spellings

    def phrase_rows(self, phrases: Iterable[str]) -> Ints:
        """NONE for a phrase that the catalogue lacks."""
        return self._phrase_rows(text_hashes(map(str.lower, phrases)))

    def idf(self, rows: Ints) -> Floats:
        known, rarest = self.vocabulary.idf, math.log(len(self.fitted_rows) + 1)
        if not len(known):
            return np.full(len(rows), rarest)
        return np.where(rows < len(known), known.take(rows, mode="clip"), rarest)

    def embed(self, rows: Ints) -> tuple[Quantised, Ints]:
        """Vectors that hold these phrases', and their places there."""
        fitted, count = self.table.phrases.vectors, len(self.table.phrases.hashes)
        if not len(self.later_phrases.hashes) or rows.max(initial=NONE) < count:
            return fitted, rows.astype(np.int64, copy=False)
        distinct = np.unique(rows[rows != NONE])
        older, newer = distinct[distinct < count], distinct[distinct >= count] - count
        both = Quantised.joined([fitted.select(older), self.later_phrases.vectors.select(newer)])
        return both, locate(distinct, rows)

    def in_category(self, category: str) -> Ints:
        """The rows in a category, whatever its letter case."""
        return self.in_categories([category])

    def in_categories(self, names: Iterable[str]) -> Ints:
        wanted, (members, categories) = self.phrase_rows(map(str.strip, names)), self._by_category
        wanted = np.unique(wanted[wanted != NONE])
        return members[spans(*categories.searchsorted([wanted, wanted + 1]))]

    def rows_with(self, terms: Ints) -> Ints:
        """The items whose text has any of these hashed words. One may come several times."""
        rows = self.lookups.words.rows_with(terms)
        if not self.later.texts:
            return rows
        return np.append(rows[self.later.places[rows] == NONE], self._later_words.rows_with(terms))

    @shared_property
    def length_weights(self) -> Floats:
        """For BM25."""
        weights, rows = self.lookups.length_weights, np.flatnonzero(self.later.places != NONE)
        if len(rows):
            weights = padded(weights, len(self)).copy()
            weights[rows] = length_weights(self.take(rows, "words"), self.lookups.average_length)
        return weights

    @shared_property
    def naming(self) -> Floats:
        """For each phrase, how much it says as a category: more for a narrow one, and zero for an
        inferred one, a mere tag or one that holds most items. The last entry is for any other."""
        rows, sizes = np.unique(self._by_category[1], return_counts=True)
        tags, weights = self.lookups.mere_tags, np.zeros(rows.max(initial=0) + 2, np.float32)
        says = [name not in tags and not self.is_inferred(name) for name in self.phrases(rows)]
        weights[rows] = np.log(len(self) / sizes) * says * (2 * sizes <= len(self))
        return weights

    @shared_property
    def broad_categories(self) -> Ints:
        """They hold most items, so they tell none apart."""
        rows, sizes = np.unique(self._by_category[1], return_counts=True)
        return rows[2 * sizes > len(self)]

    def with_phrases(self, phrases: Phrases) -> Self:
        new = phrases.select(np.flatnonzero(self._phrase_rows(phrases.hashes) == NONE))
        extended = replace(self, later_phrases=Phrases.joined([self.later_phrases, new]))
        object.__setattr__(extended, "shared", self.shared)
        return extended

    def with_items(self, items: ItemTable) -> Self:
        """With these added, or put in place of their older selves."""
        new, old = self.with_phrases(items.phrases), self.later
        items = items.with_phrases(items.phrases, new._phrase_rows(items.phrases.hashes))
        unknown = [item_id for item_id in items.ids if self.row(item_id) is None]
        ids = old.ids | {item_id: row for row, item_id in enumerate(unknown, len(self))}
        rows = [self.fitted_rows[id] if id in self.fitted_rows else ids[id] for id in items.ids]
        places = padded(old.places, len(self) + len(unknown), NONE).copy()
        places[rows] = len(old.texts) + np.arange(len(rows))
        later = Later(
            ids,
            places,
            joined_columns([old.columns, items.columns]) if old.texts else items.columns,
            [*old.texts, *zip(items.ids, items.titles, items.categories, strict=True)],
            _spellings(items) | old.spellings,
        )
        return replace(new, later=later, offers=self.offers.grown(len(places)))

    def _phrase_rows(self, hashes: Ints) -> Ints:
        rows = locate(self.table.phrases.hashes, hashes)
        if len(self.later_phrases.hashes):
            known, later_rows = self._later_hashes
            rows = np.where(rows == NONE, later_rows[locate(known, hashes)], rows)
        return rows

    @cached_property
    def _later_hashes(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.later_phrases.hashes)
        rows = np.append(order + len(self.table.phrases.hashes), NONE)
        return self.later_phrases.hashes[order], rows

    @shared_property
    def _words(self) -> dict[int, ItemWords]:
        return {}

    @shared_property
    def _later_words(self) -> WordIndex:
        rows = np.flatnonzero(self.later.places != NONE)
        return WordIndex.of(self.take(rows, "words"), rows)

    @shared_property
    def _masks(self) -> dict[str, Mask]:
        return {}

    @shared_property
    def _by_category(self) -> tuple[Ints, Ints]:
        categories = self.take(np.arange(len(self)), "category_rows")
        members, slots = np.nonzero(categories != NONE)
        order = np.argsort(categories[members, slots])
        return members[order], categories[members, slots][order].astype(np.int64)


def _names(label: str, title: str) -> bool:
    return any(part in title.lower() for part in label.split(" / "))


def _spellings(table: ItemTable) -> dict[str, str]:
    lists = filter(None, dict.fromkeys(table.categories))
    return {name.lower(): name for own in lists for name in own.split(SEPARATOR)}
