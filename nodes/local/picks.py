"""What is known of the items that come back, as arrays over a whole block."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from r3rec.nodes.adjustment import Adjustment
from r3rec.nodes.block import Block
from r3rec.nodes.discretion import are_private
from r3rec.nodes.local.anchors import Anchors, anchors
from r3rec.nodes.local.filing import Filing
from r3rec.nodes.purchases import Purchases
from r3rec.signals.items.affinity import paired_bags
from r3rec.signals.numeric.arrays import NONE, Floats, Ints, Mask, Ragged, padded, paired_dots
from r3rec.signals.numeric.sparse import paired_values
from r3rec.stores.items.likeness import kinship

SOMEWHAT_KIN, PLAINLY_KIN = 0.25, 0.7


class Links(NamedTuple):
    """Between each pick and one other item. Nothing holds where that is NONE."""

    others: Ints
    people: Ints
    """Who chose both."""
    nearby: Floats
    is_alike: Mask
    is_version: Mask
    """The same thing listed again, or in another size or shade."""
    text: Floats
    """Their cosine, as a place on the catalogue's scale."""
    category: Ints
    """The one most worth naming that the two share, or NONE."""
    overlap: Floats
    """The cosine of their lists of categories."""

    @classmethod
    def of(cls, block: Block, others: Ints, rows: Ints, filing: Filing) -> Links:
        catalogue, counts, is_real = block.catalogue, block.snapshot.derived.counts, others != NONE
        each, linked = np.arange(len(rows) + 1), np.where(is_real, others, rows)
        pairs, roots = (
            (Ragged(each, linked), Ragged(each, rows)),
            padded(counts.audience_roots, len(catalogue)),
        )
        people = (
            paired_values(counts.together, *pairs, len(catalogue)) * roots[linked] * roots[rows]
        )
        columns, places = catalogue.columns_for(
            np.append(linked, rows),
            ["text", "sequence", "category_rows", "categories", "categories_weights"],
        )
        left, right = Ragged(each, places[: len(rows)]), Ragged(each, places[len(rows) :])
        text, nearby = (
            scale.place(paired_dots(columns[name], left, columns[name], right))
            for name, scale in (
                ("text", catalogue.lookups.text),
                ("sequence", catalogue.lookups.nearby),
            )
        )
        category = filing.among(columns["category_rows"][left.values])
        kin = kinship(catalogue, *pairs)
        # Titles alone mislead: "The Toy" is no "Toy Story". Something else must agree.
        agrees = (kin >= SOMEWHAT_KIN) | (category != NONE) & (nearby >= 1) & (text >= 1.5)
        is_new = roots[rows] * roots[linked] == 0
        is_alike = (kin >= PLAINLY_KIN) & (text >= 0.7) | (text >= 1) & (agrees | is_new)
        of_identical = (text - 1) / max(catalogue.lookups.text.place(np.ones(1))[0] - 1, 0.01)
        is_version = (of_identical >= 0.97) | (of_identical >= 0.9) & (kin >= PLAINLY_KIN)
        return cls(
            others,
            np.rint(people * is_real).astype(np.int64),
            nearby * is_real,
            is_alike & is_real,
            is_version & is_real,
            text,
            np.where(is_real, category, NONE),
            paired_bags(columns["categories"], columns["categories_weights"], left, right),
        )


class Picks:
    def __init__(
        self,
        block: Block,
        shown: Ragged,
        scores: Floats,
        moved: dict[str, Floats],
        adjustments: dict[str, Adjustment],
    ) -> None:
        """`moved` has the learned contributions."""
        self.block, self.shown, self.scores, self.adjustments = block, shown, scores, adjustments
        self.rows, self.owners, self._moved = shown.values, shown.owners, moved
        self.nothing = np.zeros(len(scores))

    def moved(self, name: str) -> Floats:
        """By a learned reason or an adjustment, in log-odds."""
        own = self.adjustments.get(name)
        return self._moved.get(name, self.nothing) if own is None else own.amounts

    def on(self, name: str) -> Mask:
        """Whether an adjustment applies."""
        own = self.adjustments.get(name)
        return self.nothing > 0 if own is None else own.applies[self.owners]

    @cached_property
    def anchors(self) -> Anchors:
        return anchors(self.block, self.shown)

    @cached_property
    def links(self) -> Links:
        """With the item that mattered most. A shelf about some items names one of those."""
        return Links._make(own[: len(self.rows)] for own in self._both_links)

    @cached_property
    def lookalikes(self) -> Links:
        """With the item of the history whose text is the closest."""
        return Links._make(own[len(self.rows) :] for own in self._both_links)

    @cached_property
    def _both_links(self) -> Links:
        found, closest = self.anchors.items[:, 0], self.anchors.lookalikes
        for name in self.adjustments.keys() & {"similar", "together"}:
            causes = self.adjustments[name].causes
            found = np.where(self.on(name) & ~self._would_give_away(causes), causes, found)
        closest = np.where(closest == self.rows, NONE, closest)
        twice = Filing._make(np.concatenate([own, own]) for own in self.filing)
        return Links.of(self.block, np.append(found, closest), np.tile(self.rows, 2), twice)

    def _would_give_away(self, causes: Ints) -> Mask:
        """An item that the request itself names is on the page already."""
        is_recalled = np.array([not own.get("history") for own in self.block.requests])[self.owners]
        columns, places = self.block.catalogue.columns_for(np.maximum(causes, 0), ["words"])
        return is_recalled & are_private(columns["words"], places)

    @cached_property
    def people(self) -> Ints:
        return self.block.snapshot.popularity.of_items(self.rows)[0].astype(np.int64)

    @cached_property
    def purchases(self) -> Purchases:
        block = self.block
        return Purchases.of(block.past, self.shown, block.catalogue.offers.products, block.now)

    @cached_property
    def filing(self) -> Filing:
        return Filing.of(self.block, self.rows)

    @cached_property
    def interest(self) -> Ints:
        """One of its categories that is among the user's intents, or NONE."""
        intents = self.block.intents
        return self.filing.among(np.where(intents.weights > 0, intents.rows, NONE)[self.owners])

    @cached_property
    def is_listed(self) -> Mask:
        """Among a request's own candidates."""
        return np.array([own.get("candidates") is not None for own in self.block.requests])[
            self.owners
        ]

    @cached_property
    def has_history(self) -> Mask:
        return (np.diff(self.block.events.chosen.starts) > 0)[self.owners]
