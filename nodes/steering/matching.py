"""Which items a stated phrase is about: by its category, its words (BM25) and its meaning."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from r3rec.signals.items.word_search import bm25, content_words, forms, word_terms
from r3rec.signals.numeric.arrays import NONE, Floats, Ints, Mask, Ragged, paired_dots
from r3rec.signals.numeric.ivf import IVFIndex
from r3rec.signals.numeric.selection import Allowed, best_of_all
from r3rec.stores.items.catalogue import Catalogue
from r3rec.stores.items.likeness import likeness

SPARSE_WEIGHT = 0.3
"""BM25's share of a fit. The rest is the cosine's."""
MEANING_ALONE = 0.78
"""The best fit of a phrase whose words no item has. It is never said to match outright."""
RELATED = 0.45
"""A place between a phrase's usual cosine with an item, and a keyphrase's with its own item."""


class Match:
    def __init__(self, phrase: str, item: int, catalogue: Catalogue, searches: list[IVFIndex]):
        """With an `item`, the phrase is only its title."""
        self.phrase, self.item = phrase, item
        self._catalogue, self._searches, self._words = catalogue, searches, content_words(phrase)

    @cached_property
    def members(self) -> Ints:
        """Of the category that it names, as "something for the garden" names Garden."""
        catalogue, (*first, last) = self._catalogue, self._words or [""]
        names = [self.phrase, *(" ".join([*first, form]) for form in forms(last))]
        named = next((name for name in names if not catalogue.is_inferred(name)), None)
        is_label = " / " in self.phrase
        return catalogue.in_category(named or self.phrase * is_label)

    @cached_property
    def exact(self) -> Mask:
        """The items in its category, or else those that have all its words."""
        exact = np.zeros(len(self._catalogue), bool)
        if self.item != NONE:
            products = self._catalogue.offers.products
            return products == products[self.item]
        if len(self.members) or not self._words:
            exact[self.members] = True
            return exact
        return self._sparse[1] == len(self._words)

    @cached_property
    def is_found(self) -> bool:
        catalogue = self._catalogue
        if self.item != NONE or (self.exact & catalogue.available).any():
            return True
        # The more items there are, the closer nonsense comes to one of them.
        by_chance = 0.29 + 0.044 * math.log(len(catalogue))
        closest = catalogue.lookups.phrase.place(np.array(self._best_cosine))
        return bool(closest >= (RELATED if self._best_score > 0 else max(by_chance, RELATED)))

    def fits(self, rows: Ints) -> Floats:
        """From about 0 for any item, to 1 for the catalogue's best match."""
        if self.item != NONE:
            return likeness(self._catalogue, _one(np.array([self.item])), _one(rows))
        usual = self._catalogue.lookups.phrase.usual
        dense = (self._cosines(rows) - usual) / max(self._best_cosine - usual, 0.01)
        if self._best_score > 0:
            sparse = self._sparse[0][rows] / self._best_score
            fits = (1 - SPARSE_WEIGHT) * dense + SPARSE_WEIGHT * sparse
        else:
            fits = MEANING_ALONE * dense
        fits = np.clip(fits, 0, 1)
        return np.where(self.exact[rows], 0.8 + fits / 5, 0.7 * fits) if len(self.members) else fits

    def sources(self, allowed: Allowed, quota: Ints) -> Iterator[Ints]:
        """For one request."""
        for index in self._searches:
            yield index.search(self._vector, allowed, quota)
        if self._best_score > 0:
            scores = self._sparse[0]
            yield best_of_all(np.where(scores > 0, scores, -np.inf), allowed, quota)

    @cached_property
    def _vector(self) -> Floats:
        vectors, places = self._catalogue.embed(self._catalogue.phrase_rows([self.phrase]))
        return vectors.select(places).vectors()

    @cached_property
    def _sparse(self) -> tuple[Floats, Ints]:
        holders = [self._catalogue.rows_with(word_terms(word)) for word in self._words]
        return bm25(holders, self._catalogue.length_weights)

    @cached_property
    def _best_score(self) -> float:
        return float(self._sparse[0].max(initial=0, where=self._catalogue.available))

    @cached_property
    def _best_cosine(self) -> float:
        """Among all that is on offer, so that a filter changes no item's fit."""
        catalogue, one = self._catalogue, np.ones(1, np.int64)
        anything = Allowed(
            catalogue.available[None], 0 * one, catalogue.offers.products, Ragged.of([[]])
        )
        rows = np.hstack([index.search(self._vector, anything, one) for index in self._searches])
        return float(self._cosines(rows[rows != NONE]).max(initial=0))

    def _cosines(self, rows: Ints) -> Floats:
        columns, places = self._catalogue.columns_for(rows, ["text"])
        return paired_dots(self._vector, _one(np.zeros(1, np.int64)), columns["text"], _one(places))


class Wish(NamedTuple):
    match: Match
    strength: float
    """Above zero."""
    text: str
    """As it was typed, for a sentence."""


class Wishes(NamedTuple):
    """One request's."""

    wanted: list[Wish]
    avoided: list[Wish]
    unmatched: list[str]

    @property
    def share(self) -> float:
        """How much of the shelf the wanted things claim, from 0 to 1."""
        return min(sum(wish.strength for wish in self.wanted), 1)


def _one(rows: Ints) -> Ragged:
    return Ragged(np.array([0, len(rows)]), rows)
