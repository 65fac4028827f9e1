"""From items' text to their table of keyphrases, bags of terms and vectors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from r3rec.data.request import Item
from r3rec.data.settings import Settings
from r3rec.signals.items.inferred_categories import InferredCategories
from r3rec.signals.numeric.arrays import NONE, Columns, Floats, Ints, locate
from r3rec.signals.numeric.quantised import Quantised
from r3rec.signals.paper.item_semantics import (
    choose_keyphrases,
    encoded_text,
    phrase_pool,
    whole_text,
)
from r3rec.signals.paper.terms import TermCounts, bags_of, character_trigrams, words_and_pairs
from r3rec.stores.items.encoder import Encoder
from r3rec.stores.items.item_table import SEPARATOR, ItemTable, Phrases, phrase_column, positions
from r3rec.stores.texts import Texts, text_hashes

ReportProgress = Callable[[float], None]

BAGS: dict[str, tuple[Callable[[Item], list[str]], int]] = {
    "words": (lambda item: words_and_pairs(whole_text(item)), 64),
    "spelling": (lambda item: character_trigrams(item["title"]), 64),
    "categories": (lambda item: [name.lower() for name in item["categories"]], 12),
}
"""Each bag's terms, and how many of them are kept."""
TEXT_COLUMNS = ("text", "text_hash", "fingerprint", "keyphrases", "category_rows", *BAGS)
"""Those that hold in any generation with the same encoder."""


class TaggedItem(Item, total=False):
    tags: list[str]
    """An LLM's, for the pool of keyphrases."""


@dataclass(frozen=True)
class Corpus:
    """What describing an item needs to know about the rest of the catalogue."""

    words: TermCounts
    spelling: TermCounts
    categories: TermCounts
    inferred: InferredCategories
    labels: Phrases
    """Of the inferred categories, in their order."""

    def completed(self, table: ItemTable) -> ItemTable:
        """With weights for the bags, and an inferred category for each item without one."""
        columns = table.columns
        weights = {f"{name}_weights": getattr(self, name).weights(columns[name]) for name in BAGS}
        table = table.with_columns(weights)
        if not self.inferred.labels:
            return table
        phrases, rows = Phrases.joined([table.phrases, self.labels]).distinct()
        own, labels = np.split(rows, [len(table.phrases.hashes)])
        table = table.with_phrases(phrases, own)
        labels = np.append(np.where(list(map(bool, self.inferred.labels)), labels, NONE), NONE)
        first = table.columns["category_rows"][:, 0]
        first[first == NONE] = labels[self.inferred.nearest(columns["text"][first == NONE])]
        return table


@dataclass(frozen=True)
class ItemFeaturizer:
    settings: Settings
    encoder: Encoder
    earlier: Sequence[ItemTable] = ()
    """Whatever these hold for the same text is used again, if the same encoder made it."""
    report: ReportProgress = field(default=lambda done: None)

    def fit(self, items: Sequence[TaggedItem]) -> tuple[ItemTable, Corpus]:
        words, spelling, categories = (TermCounts.of(map(bag, items)) for bag, _ in BAGS.values())
        table, inferred = self.describe(items, words), InferredCategories.none()
        if 2 * sum(bool(item["categories"]) for item in items) < len(items):
            texts = list(table.phrases.texts)
            rows = table.columns["keyphrases"].tolist()
            keyphrases = [[texts[row] for row in own if row != NONE] for own in rows]
            inferred = InferredCategories.fit(table.columns["text"], keyphrases, self.settings.seed)
        labels = replace(self, report=lambda done: None).phrases(inferred.labels)
        corpus = Corpus(words, spelling, categories, inferred, labels)
        return corpus.completed(table), corpus

    def describe(self, items: Sequence[TaggedItem], words: TermCounts) -> ItemTable:
        """A table of TEXT_COLUMNS."""
        fingerprints = text_hashes(map(self._all_that_counts, items))
        tables, places, is_new = [], [], np.ones(len(items), bool)
        for table in self.earlier:
            rows = _rows_with(table.columns["fingerprint"], fingerprints)
            if (is_found := is_new & (rows != NONE)).any():
                tables.append(_as_described(table).select(rows[is_found]))
                places.append(np.flatnonzero(is_found))
                is_new &= ~is_found
        if is_new.any():
            places.append(np.flatnonzero(is_new))
            table = self._table([items[row] for row in places[-1].tolist()], words)
            tables.append(table.with_columns({"fingerprint": fingerprints[is_new]}))
        return ItemTable.joined(tables).select(np.argsort(np.concatenate(places)))

    def phrases(self, texts: Sequence[str]) -> Phrases:
        """In the order given."""
        hashes = text_hashes(texts)
        known = [(table.phrases.hashes, table.phrases.vectors) for table in self.earlier]
        codes = np.zeros((len(texts), self.encoder.width), np.int8)
        scales, is_new = np.zeros(len(texts), np.float32), np.ones(len(texts), bool)
        for held, vectors in known:
            is_found = is_new & ((rows := locate(held, hashes)) != NONE)
            codes[is_found], scales[is_found] = vectors.select(rows[is_found])
            is_new &= ~is_found
        new = [texts[place] for place in np.flatnonzero(is_new).tolist()]
        encoded = self.encoder.encode(new, lambda done: self.report(0.6 + 0.4 * done))
        codes[is_new], scales[is_new] = Quantised.of(encoded)
        return Phrases(hashes, Texts.of(texts), Quantised(codes, scales))

    def _all_that_counts(self, item: TaggedItem) -> str:
        settings = self.settings
        rules = (
            settings.min_keyphrases,
            settings.max_keyphrases,
            "item_semantics" in settings.without,
        )
        words = item["item_id"], item["title"], encoded_text(item), item["categories"]
        return repr((rules, words, item.get("tags") or []))

    def _table(self, items: Sequence[TaggedItem], words: TermCounts) -> ItemTable:
        texts = list(map(encoded_text, items))
        columns: Columns = {"text_hash": text_hashes(texts)}
        columns["text"] = self._text_vectors(texts, columns["text_hash"])
        pools = [phrase_pool(item, item.get("tags") or [], words, self.settings) for item in items]
        categories = [list(dict.fromkeys(map(str.lower, item["categories"]))) for item in items]
        rows = positions(list({p: None for own in (*pools, *categories) for p in own}))
        phrases = self.phrases(list(rows))

        def keyphrases(pool: dict[str, float], vector: Floats) -> list[int]:
            vectors = phrases.vectors.select([rows[phrase] for phrase in pool]).vectors()
            return [rows[p] for p in choose_keyphrases(pool, vectors, vector, self.settings)]

        chosen = map(keyphrases, pools, columns["text"], strict=True)
        columns["keyphrases"] = phrase_column(list(chosen))
        columns["category_rows"] = phrase_column([[rows[c] for c in own] for own in categories])
        for name, (terms, width) in BAGS.items():
            columns[name] = bags_of(list(map(terms, items)), width)
        return ItemTable(
            Texts.of(item["item_id"] for item in items),
            Texts.of(item["title"] for item in items),
            Texts.of(SEPARATOR.join(item["categories"]) for item in items),
            columns,
            phrases,
        )

    def _text_vectors(self, texts: list[str], hashes: Ints) -> Floats:
        """Zero for an item without text."""
        vectors = np.zeros((len(texts), self.encoder.width), np.float32)
        is_new = np.array(list(map(bool, texts)))
        for table in self.earlier:
            is_found = is_new & ((rows := _rows_with(table.columns["text_hash"], hashes)) != NONE)
            vectors[is_found] = table.columns["text"][rows[is_found]]
            is_new &= ~is_found
        new = [texts[place] for place in np.flatnonzero(is_new).tolist()]
        distinct = positions(list(dict.fromkeys(new)))
        encoded = self.encoder.encode(list(distinct), lambda done: self.report(0.6 * done))
        vectors[is_new] = encoded[[distinct[text] for text in new]]
        return vectors


def _rows_with(column: Ints, wanted: Ints) -> Ints:
    order = np.argsort(column)
    return np.append(order, NONE)[locate(column[order], wanted)]


def _as_described(table: ItemTable) -> ItemTable:
    """Without what a generation's corpus and models added."""
    columns = {name: table.columns[name] for name in TEXT_COLUMNS}
    has_own = np.diff(table.categories.starts) > 0
    columns["category_rows"] = np.where(has_own[:, None], columns["category_rows"], NONE)
    return replace(table, columns=columns)
