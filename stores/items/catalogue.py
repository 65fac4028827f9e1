"""The catalogue that requests see: a generation's items, with later changes laid over them."""

import copy
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from r3rec.data.errors import InputError
from r3rec.data.text import id_spellings
from r3rec.signals.numeric.arrays import Columns, Floats, Ints, Mask, dots
from r3rec.signals.numeric.ivf import IVFIndex
from r3rec.stores.items.encoder import Encoder
from r3rec.stores.items.item_table import ItemTable, positions

SAMPLED_ITEMS = 400


class Catalogue:
    """Never changed in place. A new item's row comes after the generation's rows."""

    def __init__(self, table: ItemTable, encoder: Encoder) -> None:
        self.table = table
        self.encoder = encoder
        self.ids, self.titles = table.ids, table.titles
        self.rows = positions(table.ids)
        self.removed: frozenset[str] = frozenset()
        self._categories, self._keyphrases = table.categories, table.keyphrases
        self._phrase_rows = positions(table.phrases)
        self._idf = dict(zip(table.phrases, table.phrase_idf.tolist(), strict=True))
        self._later_items: dict[int, Columns] = {}
        self._later_phrases: dict[str, Floats] = {}

    def changed(self, items: Iterable[ItemTable], removed: frozenset[str]) -> "Catalogue":
        """With these one-row tables added or put in place of their older selves."""
        new = copy.copy(self)
        for name in ("available", "demand", "_category_rows", "_later_columns"):
            vars(new).pop(name, None)
        new.removed = removed
        new.rows, new._later_items = dict(self.rows), dict(self._later_items)
        new._later_phrases = dict(self._later_phrases)
        words = self.ids, self.titles, self._categories, self._keyphrases
        lists: list[list[Any]] = [list(old) for old in words]
        new.ids, new.titles, new._categories, new._keyphrases = lists
        for item in items:
            row = new.rows.setdefault(item.ids[0], len(new.ids))
            own: list[list[Any]] = [item.ids, item.titles, item.categories, item.keyphrases]
            for values, value in zip(lists, own, strict=True):
                values[row : row + 1] = value
            new._later_items[row] = item.columns
            new._later_phrases.update(zip(item.phrases, item.phrase_vectors, strict=True))
        return new

    def find(self, typed: str) -> str | None:
        """The stored id that a typed one stands for. It may be a removed item's."""
        if typed in self.rows:
            return typed
        return next(
            (id for id in id_spellings(typed) if id in self.rows or id in self.removed), None
        )

    def title(self, item_id: str) -> str:
        return self.titles[self._row(item_id)]

    def categories(self, item_id: str) -> list[str]:
        return self._categories[self._row(item_id)]

    def keyphrases(self, item_id: str) -> list[str]:
        return self._keyphrases[self._row(item_id)]

    def idf(self, phrase: str) -> float:
        return self._idf.get(phrase) or math.log(len(self.table.ids) + 1)

    def embed(self, phrases: Sequence[str]) -> Floats:
        """Stored vectors. Only a phrase that the index has never seen wakes the encoder."""
        known = self._phrase_rows
        rows = [known[p] if p in known else known.get(p.lower(), -1) for p in phrases]
        if -1 not in rows:
            return self.table.phrase_vectors.take(rows, axis=0)
        return np.array([self._vector(phrase.lower()) for phrase in phrases])

    def take(self, item_ids: Sequence[str], names: Iterable[str] | None = None) -> Columns:
        """The items' columns, and as `row` their place in the counts: -1 for a newer item."""
        rows = np.array([self._row(item_id) for item_id in item_ids], np.int64)
        stored = self.table.columns
        block = {name: stored[name].take(rows, 0, mode="clip") for name in names or stored}
        if self._later_items:
            for place, row in enumerate(rows.tolist()):
                if later := self._later_items.get(row):
                    for name, values in block.items():
                        values[place] = later[name][0]
        block["row"] = np.where(rows < len(self.table.ids), rows, -1)
        return block

    def nearness(self, column: str, cells: IVFIndex, query: Floats, allowed: Mask) -> Floats:
        """The query's dot product with each row that a search reads."""
        scores = self.padded(cells.search(query, allowed))
        if self._later_items:
            scores[list(self._later_items)] = dots(self._later_columns[column], query[None])[:, 0]
        return scores

    def padded(self, scores: Floats) -> Floats:
        """Scores of the generation's rows, with a zero for each newer item."""
        newer = len(self.ids) - len(scores)
        return np.concatenate([scores, np.zeros(newer, scores.dtype)]) if newer else scores

    def is_telling(self, category: str) -> bool:
        """Whether it is worth naming: most items are outside it."""
        return 2 * len(self.in_category(category)) <= len(self.ids)

    @cached_property
    def usual_audience(self) -> tuple[float, float]:
        """How many people chose the median item, and an item at the top fifth's edge."""
        median, high = np.quantile(self.table.columns["people"], [0.5, 0.8])
        return float(median), float(high)

    @cached_property
    def rare_similarity(self) -> float:
        """The text cosine that one pair of items in 200 reaches."""
        vectors = self.table.columns["text"]
        sample = vectors[np.random.default_rng(0).permutation(len(vectors))[:SAMPLED_ITEMS]]
        return float(np.quantile(dots(sample[::2], sample[1::2]), 0.995)) if len(sample) > 1 else 1

    @cached_property
    def demand(self) -> Floats:
        """How much each item is chosen, of late above all."""
        return self.padded(self.table.columns["trend"] + 0.05 * self.table.columns["people"])

    @cached_property
    def available(self) -> Mask:
        mask = np.ones(len(self.ids), bool)
        mask[self.rows_of(self.removed)] = False
        return mask

    def rows_of(self, item_ids: Iterable[str | None]) -> Ints:
        return np.array([self.rows[id] for id in item_ids if id in self.rows], np.int64)

    def in_category(self, category: str) -> Ints:
        """The rows in a category, whatever its letter case."""
        return self._category_rows.get(category.strip().casefold(), np.zeros(0, np.int64))

    def _row(self, item_id: str) -> int:
        try:
            return self.rows[item_id]
        except KeyError:
            raise InputError(f"The catalogue has no item {item_id!r}.") from None

    def _vector(self, phrase: str) -> Floats:
        if phrase in self._phrase_rows:
            return self.table.phrase_vectors[self._phrase_rows[phrase]]
        stored = self._later_phrases.get(phrase)
        return self.encoder.encode_one(phrase) if stored is None else stored

    @cached_property
    def _category_rows(self) -> dict[str, Ints]:
        members = defaultdict(list)
        for row, categories in enumerate(self._categories):
            for category in categories:
                members[category.casefold()].append(row)
        return {category: np.array(rows) for category, rows in members.items()}

    @cached_property
    def _later_columns(self) -> Columns:
        items = self._later_items.values()
        return {name: np.concatenate([item[name] for item in items]) for name in self.table.columns}
