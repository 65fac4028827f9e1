"""What is worked out from a generation's items when a request first needs it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from r3rec.signals.items.families import Families
from r3rec.signals.items.word_search import WordIndex, length_weights
from r3rec.signals.numeric.arrays import NONE, Floats, Ints, dots
from r3rec.signals.paper.terms import PADDING, hashed, words_and_pairs
from r3rec.stores.items.attributes import Attributes, with_rows
from r3rec.stores.items.item_table import SEPARATOR, ItemTable
from r3rec.stores.texts import Texts

PAIRED_ITEMS = 400
FAMILY_ITEMS = 20_000


class Cosines(NamedTuple):
    """Encoders differ in their range, so every threshold is a place between such marks."""

    usual: float
    high: float

    def place(self, cosines: Floats) -> Floats:
        """0 for a usual cosine, and 1 for a high one."""
        return (cosines - self.usual) / max(self.high - self.usual, 0.01)


@dataclass(frozen=True)
class Lookups:
    table: ItemTable
    attribute_texts: Texts

    @cached_property
    def attributes(self) -> Attributes:
        count = len(self.attribute_texts)
        return with_rows({}, count, np.arange(count), self.attribute_texts)

    @cached_property
    def words(self) -> WordIndex:
        return WordIndex.of(self.table.columns["words"], np.arange(len(self.table.ids)))

    @cached_property
    def average_length(self) -> float:
        return float((self.table.columns["words"] != PADDING).sum(axis=1).mean())

    @cached_property
    def length_weights(self) -> Floats:
        return length_weights(self.table.columns["words"], self.average_length)

    @cached_property
    def families(self) -> Families:
        """A category is no family: a tent and a sleeping bag share one."""
        rows, columns = np.sort(self._sample(FAMILY_ITEMS)), self.table.columns
        attributes = with_rows(
            {}, len(rows), np.arange(len(rows)), self.attribute_texts.select(rows)
        )
        prices = attributes["price"].keys if "price" in attributes else np.full(len(rows), np.nan)
        lists = set(self.table.categories.select(rows))
        ignored = hashed({term for own in lists for term in words_and_pairs(own)})
        return Families.fit(columns["words"][rows], columns["sequence"][rows], prices, ignored)

    @cached_property
    def text(self) -> Cosines:
        """Between two items' texts. One pair in 200 is high."""
        return self._between_items("text")

    @cached_property
    def nearby(self) -> Cosines:
        """As `text`, for the transformer's vectors."""
        return self._between_items("sequence")

    @cached_property
    def topics(self) -> Cosines:
        return self._between_items("topics")

    @cached_property
    def pairing(self) -> Cosines:
        return self._between_items("pairing")

    @cached_property
    def phrase(self) -> Cosines:
        """Between a keyphrase and an item's text. With its own item, it is high."""
        rows, columns = self._sample(PAIRED_ITEMS), self.table.columns
        places, slots = np.nonzero(columns["keyphrases"][rows] != NONE)
        if not len(places):
            return Cosines(0, 1)
        phrases = self.table.phrases.vectors.select(columns["keyphrases"][rows[places], slots])
        vectors = phrases.vectors()
        own, other = (
            float(np.median((vectors * columns["text"][items[places]]).sum(axis=1)))
            for items in (rows, np.roll(rows, 1))
        )
        return Cosines(other if len(rows) > 1 else 0, own)

    @cached_property
    def mere_tags(self) -> set[str]:
        """Such as "Sale" or "IMAX": they are added to categories of all sorts, and never stand
        alone, so they do not say what an item is."""
        sizes, leads = Counter[str](), Counter[str]()
        companions: dict[str, Counter[str]] = defaultdict(Counter)
        for joined, count in Counter(
            self.table.categories.select(self._sample(FAMILY_ITEMS))
        ).items():
            names = joined.lower().split(SEPARATOR)
            leads[names[0]] += count
            for name in names:
                sizes[name] += count
                companions[name].update({other: count for other in names if other != name})
        return {
            name
            for name, size in sizes.items()
            if leads[name] < 0.005 * size and max(companions[name].values()) < 0.8 * size
        }

    @cached_property
    def has_facets(self) -> bool:
        """Whether categories combine freely, as genres do. A tree has a path for each, at most."""
        lists = set(self.table.categories.select(self._sample(FAMILY_ITEMS)))
        return len(lists) > 2 * len({name for own in lists for name in own.split(SEPARATOR)})

    def _between_items(self, column: str) -> Cosines:
        sample = self.table.columns[column][self._sample(PAIRED_ITEMS)]
        if len(sample) < 2:
            return Cosines(0, 1)
        cosines = dots(sample[::2].copy(), sample[1::2].copy())
        return Cosines(*np.quantile(cosines, [0.5, 0.995]).tolist())

    def _sample(self, count: int) -> Ints:
        return np.random.default_rng(0).permutation(len(self.table.ids))[:count]
