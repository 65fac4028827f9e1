"""Items as the stages need them: their words, and their vectors in aligned rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from r3rec.signals.numeric.arrays import NONE, Columns, Ints, padded
from r3rec.signals.numeric.quantised import Quantised
from r3rec.stores.texts import Texts

PHRASE_COLUMNS = ("keyphrases", "category_rows")
"""They hold rows of the phrases, padded with NONE to a width that may differ between tables."""
SEPARATOR = "|"
"""Between an item's categories. No cleaned name holds one."""


@dataclass(frozen=True)
class Phrases:
    """Keyphrases and categories in lower case, in the order of their hashes."""

    hashes: Ints
    texts: Texts
    vectors: Quantised

    def select(self, rows: Ints) -> Phrases:
        return Phrases(self.hashes[rows], self.texts.select(rows), self.vectors.select(rows))

    @staticmethod
    def joined(parts: Sequence[Phrases]) -> Phrases:
        """One after another, so no longer in order."""
        return Phrases(
            np.concatenate([part.hashes for part in parts]),
            Texts.joined([part.texts for part in parts]),
            Quantised.joined([part.vectors for part in parts]),
        )

    def distinct(self) -> tuple[Phrases, Ints]:
        """In order, and the new row of each."""
        _, firsts, rows = np.unique(self.hashes, return_index=True, return_inverse=True)
        return self.select(firsts), rows


@dataclass(frozen=True)
class ItemTable:
    ids: Texts
    titles: Texts
    categories: Texts
    columns: Columns
    phrases: Phrases

    def with_columns(self, columns: Columns) -> ItemTable:
        return replace(self, columns={**self.columns, **columns})

    def with_phrases(self, phrases: Phrases, new_rows: Ints) -> ItemTable:
        """`new_rows` has an entry for each of its present phrases."""
        moved = np.append(new_rows, NONE).astype(np.int32)
        columns = {name: moved[self.columns[name]] for name in PHRASE_COLUMNS}
        return replace(self.with_columns(columns), phrases=phrases)

    def select(self, rows: Ints) -> ItemTable:
        """These items, with no phrase but theirs."""
        texts = (own.select(rows) for own in (self.ids, self.titles, self.categories))
        columns = {name: column[rows] for name, column in self.columns.items()}
        used = np.unique(np.concatenate([columns[name].ravel() for name in PHRASE_COLUMNS]))
        used, new_rows = used[used != NONE], np.full(len(self.phrases.hashes), NONE)
        new_rows[used] = np.arange(len(used))
        table = ItemTable(next(texts), next(texts), next(texts), columns, self.phrases)
        return table.with_phrases(self.phrases.select(used), new_rows)

    @staticmethod
    def joined(tables: Sequence[ItemTable]) -> ItemTable:
        """With the columns that the last one has."""
        phrases, rows = Phrases.joined([table.phrases for table in tables]).distinct()
        shares = np.split(rows, np.cumsum([len(table.phrases.hashes) for table in tables])[:-1])
        moved = [
            table.with_phrases(phrases, own) for table, own in zip(tables, shares, strict=True)
        ]
        return ItemTable(
            Texts.joined([table.ids for table in tables]),
            Texts.joined([table.titles for table in tables]),
            Texts.joined([table.categories for table in tables]),
            joined_columns([table.columns for table in moved]),
            phrases,
        )


def joined_columns(parts: Sequence[Columns]) -> Columns:
    def joined(name: str) -> Ints:
        columns = [part[name] for part in parts]
        if name in PHRASE_COLUMNS:
            width = max(column.shape[1] for column in columns)
            columns = [padded(column, width, NONE) for column in columns]
        return np.concatenate(columns)

    return {name: joined(name) for name in parts[-1]}


def phrase_column(lists: Sequence[Sequence[int]]) -> Ints:
    column = np.full((len(lists), max([1, *map(len, lists)])), NONE, np.int32)
    for row, own in zip(column, lists, strict=True):
        row[: len(own)] = own
    return column


def positions(names: Sequence[str] | Texts) -> dict[str, int]:
    return dict(zip(names, range(len(names)), strict=True))
