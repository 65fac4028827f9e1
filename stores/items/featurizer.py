"""From items' text to their keyphrases, categories and vectors: at the build, and one by one."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import xxhash

from r3rec.data.request import Item
from r3rec.data.settings import Settings
from r3rec.signals.items.inferred_categories import InferredCategories
from r3rec.signals.items.terms import WORD, TermCounts, character_trigrams, hashed, words_and_pairs
from r3rec.signals.numeric.arrays import Columns, Floats
from r3rec.signals.paper import keyphrases as extraction
from r3rec.stores.items.encoder import Encoder
from r3rec.stores.items.item_table import ItemTable, positions

Tagger = Callable[[Sequence[Item]], list[list[str]]]
ReportProgress = Callable[[float], None]

TEXT_READ = 1000
"""Characters of an item's text."""
POOL_CHUNKS = 12
POOL_CATEGORIES = 6
BAGS: dict[str, tuple[Callable[[Item], list[str]], int]] = {
    "words": (lambda item: words_and_pairs(whole_text(item)), 64),
    "spelling": (lambda item: character_trigrams(item["title"]), 64),
    "categories": (lambda item: [name.lower() for name in item["categories"]], 12),
}
"""Each bag's terms, and how many of them are kept."""


def whole_text(item: Item) -> str:
    parts = (item["title"], ", ".join(item["categories"]), item["description"])
    return ". ".join(filter(None, parts))[:TEXT_READ]


@dataclass(frozen=True)
class Corpus:
    """What describing an item needs to know about the rest of the catalogue."""

    words: TermCounts
    spelling: TermCounts
    categories: TermCounts
    clusters: InferredCategories


@dataclass
class ItemFeaturizer:
    settings: Settings
    encoder: Encoder
    earlier: ItemTable | None = None
    """Made with the same encoder. Its vectors and keyphrases are reused where they still hold."""
    tagger: Tagger | None = None
    report: ReportProgress = field(default=lambda done: None)

    def fit(self, items: Sequence[Item]) -> tuple[ItemTable, Corpus]:
        words, spelling, categories = (TermCounts.of(map(bag, items)) for bag, _ in BAGS.values())
        text, keyphrases = self._semantics(items, words)
        clusters = InferredCategories.none()
        if 2 * sum(bool(item["categories"]) for item in items) < len(items):
            clusters = InferredCategories.fit(text, keyphrases, self.settings.seed)
        corpus = Corpus(words, spelling, categories, clusters)
        return self._table(items, text, keyphrases, corpus), corpus

    def describe(self, items: Sequence[Item], corpus: Corpus) -> ItemTable:
        return self._table(items, *self._semantics(items, corpus.words), corpus)

    def __post_init__(self) -> None:
        self._vectors: dict[str, Floats] = {}
        if self.earlier:
            self._vectors.update(
                zip(self.earlier.phrases, self.earlier.phrase_vectors, strict=True)
            )

    def _semantics(
        self, items: Sequence[Item], words: TermCounts
    ) -> tuple[Floats, list[list[str]]]:
        """Each item's text vector and keyphrases."""
        texts = self._unchanged(items, 0, lambda table: table.columns["text"])
        chosen = self._unchanged(items, 1, lambda table: table.keyphrases)
        if new := [row for row in range(len(items)) if row not in texts]:
            new_texts = [whole_text(items[row]) for row in new]
            vectors = self.encoder.encode(new_texts, lambda done: self.report(0.6 * done))
            texts.update(zip(new, vectors, strict=True))
        stale = [row for row in range(len(items)) if self.tagger or row not in chosen]
        tags = self.tagger([items[row] for row in stale]) if self.tagger else [[]] * len(stale)
        pools = [self._pool(items[row], words, t) for row, t in zip(stale, tags, strict=True)]
        self._learn([phrase for pool in pools for phrase in pool])
        for row, pool in zip(stale, pools, strict=True):
            chosen[row] = self._choose(pool, texts[row])
        rows = range(len(items))
        return np.array([texts[row] for row in rows]), [chosen[row] for row in rows]

    def _unchanged(self, items: Sequence[Item], kind: int, values: Callable) -> dict:  # type: ignore[type-arg]
        if not self.earlier:
            return {}
        known = dict(
            zip(self.earlier.fingerprints[:, kind].tolist(), values(self.earlier), strict=True)
        )
        prints = (self._fingerprints(item)[kind] for item in items)
        return {row: known[mark] for row, mark in enumerate(prints) if mark in known}

    def _fingerprints(self, item: Item) -> tuple[int, int]:
        """Of all that decides an item's text vector, and of all that decides its keyphrases."""
        settings = self.settings
        rules = (
            settings.min_keyphrases,
            settings.max_keyphrases,
            "item_semantics" in settings.without,
        )
        text = whole_text(item)
        parts = json.dumps(text), json.dumps([text, item["categories"], rules])
        return xxhash.xxh64_intdigest(parts[0].encode()), xxhash.xxh64_intdigest(parts[1].encode())

    def _pool(self, item: Item, words: TermCounts, tags: list[str]) -> dict[str, float]:
        """U_i, with each phrase's TF-IDF."""
        if "item_semantics" in self.settings.without:
            return {item["title"][:TEXT_READ].lower(): 1.0}
        text = f"{item['title']} | {item['description']}"[:TEXT_READ]
        categories = [name.lower() for name in item["categories"][-POOL_CATEGORIES:]]
        # The title says more than the description, so it counts twice.
        frequency = Counter(WORD.findall(f"{item['title'][:TEXT_READ]} {text}".lower()))

        def tf_idf(phrase: str) -> float:
            parts = WORD.findall(phrase) or [phrase]
            count = max(min(frequency[part] for part in parts), 1)
            return float((1 + np.log(count)) * words.idf(hashed(parts)).max())

        phrases = [*extraction.short_name(item["title"]), *extraction.pmi_chunks(text, words)]
        chunks = Counter({phrase: tf_idf(phrase) for phrase in phrases})
        named = {phrase: tf_idf(phrase) for phrase in [*categories, *map(str.lower, tags)]}
        return {**dict(chunks.most_common(POOL_CHUNKS)), **named}

    def _choose(self, pool: dict[str, float], text_vector: Floats) -> list[str]:
        if not pool:
            return []
        phrases = list(pool)
        vectors = np.array([self._vectors[phrase] for phrase in phrases])
        psi = extraction.relevance(np.array(list(pool.values())), vectors @ text_vector)
        least, most = self.settings.min_keyphrases, self.settings.max_keyphrases
        chosen = extraction.facility_location(psi, vectors @ vectors.T, least, most)
        return [phrases[place] for place in chosen]

    def _learn(self, phrases: Sequence[str]) -> None:
        if new := [phrase for phrase in dict.fromkeys(phrases) if phrase not in self._vectors]:
            vectors = self.encoder.encode(new, lambda done: self.report(0.6 + 0.4 * done))
            self._vectors.update(zip(new, vectors, strict=True))

    def _table(
        self, items: Sequence[Item], text: Floats, keyphrases: list[list[str]], corpus: Corpus
    ) -> ItemTable:
        guesses = zip(items, corpus.clusters.categories(text), strict=True)
        categories = [list(item["categories"]) or guess for item, guess in guesses]
        holders = Counter(
            phrase
            for own, named in zip(keyphrases, categories, strict=True)
            for phrase in dict.fromkeys([*own, *map(str.lower, named)])
        )
        self._learn(list(holders))
        columns: Columns = {"text": text}
        for name, (terms, width) in BAGS.items():
            bags = getattr(corpus, name).bags([terms(item) for item in items], width)
            columns[name], columns[f"{name}_weights"] = bags
        vectors = np.array([self._vectors[phrase] for phrase in holders], np.float32)
        return ItemTable(
            ids=[item["item_id"] for item in items],
            titles=[item["title"] for item in items],
            categories=categories,
            keyphrases=keyphrases,
            fingerprints=np.array([self._fingerprints(item) for item in items], np.uint64),
            columns=columns,
            phrases=list(holders),
            phrase_vectors=vectors.reshape(-1, text.shape[1]),
            phrase_idf=np.log((len(items) + 1) / np.array(list(holders.values()), float)),
        )


def one_by_one(table: ItemTable) -> list[ItemTable]:
    phrase_rows = positions(table.phrases)
    return [table.item(row, phrase_rows) for row in range(len(table.ids))]
