"""Items as the stages need them: their words, and their vectors in aligned rows."""

from dataclasses import dataclass, replace

from r3rec.signals.numeric.arrays import Columns, Floats, Ints


@dataclass(frozen=True)
class ItemTable:
    ids: list[str]
    titles: list[str]
    categories: list[list[str]]
    keyphrases: list[list[str]]
    fingerprints: Ints
    """Of each item's text, to tell what a rebuild can reuse."""
    columns: Columns
    phrases: list[str]
    """Every keyphrase and category, in lower case."""
    phrase_vectors: Floats
    phrase_idf: Floats

    def with_columns(self, columns: Columns) -> "ItemTable":
        return replace(self, columns={**self.columns, **columns})

    def item(self, row: int, phrase_rows: dict[str, int]) -> "ItemTable":
        """One row, as a table that stands alone."""
        phrases = list(
            dict.fromkeys([*self.keyphrases[row], *map(str.lower, self.categories[row])])
        )
        kept = [phrase_rows[phrase] for phrase in phrases]
        one = slice(row, row + 1)
        return ItemTable(
            ids=self.ids[one],
            titles=self.titles[one],
            categories=self.categories[one],
            keyphrases=self.keyphrases[one],
            fingerprints=self.fingerprints[one],
            columns={name: column[one] for name, column in self.columns.items()},
            phrases=phrases,
            phrase_vectors=self.phrase_vectors[kept],
            phrase_idf=self.phrase_idf[kept],
        )


def positions(names: list[str]) -> dict[str, int]:
    return dict(zip(names, range(len(names)), strict=True))
