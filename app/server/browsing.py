"""What the explorer looks up: items, users, the attributes to filter by, and a request's taste."""

import random
from collections import Counter, defaultdict
from itertools import islice
from typing import Any, Literal, TypedDict

import numpy as np

from r3rec.data.case import Polarity, Weights
from r3rec.graph.stages import run_stages
from r3rec.nodes import wording
from r3rec.nodes.block import Context
from r3rec.nodes.resolve import check, resolve
from r3rec.nodes.state import PastEvent
from r3rec.stores.index import Index
from r3rec.stores.snapshot import Snapshot

FOUND = 20
SAMPLED = 5_000
VALUES = 200


class FoundItem(TypedDict):
    item_id: str
    title: str
    categories: list[str]
    attributes: dict[str, Any]


class Attribute(TypedDict):
    type: Literal["number", "flag", "text"]
    values: list[str]


class Facets(TypedDict):
    """The commonest categories and values, from a sample of the catalogue."""

    categories: list[str]
    attributes: dict[str, Attribute]


class Profile(TypedDict):
    """What the stages make of a request's user, before any item is looked at."""

    events: list[PastEvent]
    intents: Weights
    polarity: Polarity


class Browser:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._titles: tuple[object, list[str]] = None, []

    def items(self, text: str) -> list[FoundItem]:
        """The one with this id, then the most chosen of those whose titles have all these words."""
        snapshot = self._index.snapshot()
        catalogue, titles = snapshot.catalogue, self._folded_titles(snapshot)
        rows, words = np.flatnonzero(~catalogue.offers.removed), text.casefold().split()
        people = snapshot.popularity.of_items(rows)[0]
        by_people = rows[np.argsort(-people, kind="stable")].tolist()
        matches = (row for row in by_people if all(word in titles[row] for word in words))
        exact = catalogue.find(text)
        first = [] if exact is None or catalogue.offers.removed[exact] else [exact]
        found = [*dict.fromkeys([*first, *islice(matches, FOUND)])][:FOUND]
        return [
            FoundItem(
                item_id=own.item_id,
                title=own.title,
                categories=own.categories,
                attributes=catalogue.offers.attributes(row),
            )
            for row, own in zip(found, map(catalogue.words, found), strict=True)
        ]

    def users(self, text: str) -> list[str]:
        """The first whose ids begin so, or without any text, some at random."""
        user_ids, start = self._index.snapshot().log.user_ids(), text.casefold()
        if start:
            return list(islice((id for id in user_ids if id.casefold().startswith(start)), FOUND))
        pool = list(islice(user_ids, 10 * SAMPLED))
        return random.sample(pool, min(len(pool), FOUND))

    def facets(self) -> Facets:
        catalogue = self._index.snapshot().catalogue
        rows = np.flatnonzero(catalogue.available)
        categories: Counter[str] = Counter()
        values: dict[str, Counter[Any]] = defaultdict(Counter)
        for row in rows[:: len(rows) // SAMPLED + 1].tolist():
            categories.update(catalogue.words(row).categories)
            for name, value in catalogue.offers.attributes(row).items():
                values[name][value] += 1

        def commonest(counts: Counter[Any]) -> list[str]:
            return sorted(v for v, _ in counts.most_common(VALUES) if isinstance(v, str))

        kinds: Any = {bool: "flag", str: "text"}
        return {
            "categories": commonest(categories),
            "attributes": {
                name: {"type": kinds.get(type(next(iter(own))), "number"), "values": commonest(own)}
                for name, own in values.items()
            },
        }

    def profile(self, request: Any) -> Profile:
        context = Context(self._index.snapshot())
        block = run_stages(resolve([check(request, context.snapshot)], context), last="intent")
        return {
            "events": wording.history_in_words(block)["events"],
            "intents": wording.intents_in_words(block),
            "polarity": wording.polarity_in_words(block),
        }

    def _folded_titles(self, snapshot: Snapshot) -> list[str]:
        catalogue = snapshot.catalogue
        if self._titles[0] != (version := (snapshot.generation, len(catalogue.later.texts))):
            titles = [*catalogue.table.titles, *catalogue.later.ids]
            for row in np.flatnonzero(catalogue.later.places >= 0).tolist():
                titles[row] = catalogue.words(row).title
            self._titles = version, [title.casefold() for title in titles]
        return self._titles[1]
