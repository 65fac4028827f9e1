"""Users' sketches, in both views (§2.3)."""

import sys
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from r3rec.data.settings import Settings
from r3rec.signals.numeric.arrays import Floats, Ints
from r3rec.signals.numeric.sparse import SparseRows
from r3rec.signals.paper.intent import top_intents
from r3rec.signals.paper.neighbours import Sketch
from r3rec.signals.paper.polarity import mine_polarity
from r3rec.signals.paper.timeline import Past, aged, split_by_polarity
from r3rec.stores.items.catalogue import Catalogue
from r3rec.stores.users.bm25 import BM25Index

LIKED_ITEMS = 50


class UserSketch(NamedTuple):
    user_id: str
    text: str
    vector: Floats
    terms: list[str]
    liked: list[int]
    """Catalogue rows, oldest first."""


def sketch_user(
    user_id: str, history: Sequence[Past], catalogue: Catalogue, settings: Settings
) -> UserSketch | None:
    """None for a user who has chosen nothing, and so has nothing to pass on."""
    history = history[-settings.history_limit :]
    chosen, _ = split_by_polarity(history)
    if not chosen:
        return None
    events = aged(history, settings)
    sketch = Sketch.of(
        top_intents(events, catalogue.categories, settings),
        mine_polarity(events, catalogue.keyphrases, catalogue.idf, settings),
    )
    still_liked = set(chosen)
    liked = [item for item, polarity, _ in history if polarity > 0 and item in still_liked]
    rows = [catalogue.rows[item] for item in dict.fromkeys(liked[-LIKED_ITEMS:])]
    vector = sketch.dense_view(catalogue.embed)
    return UserSketch(user_id, sketch.text(), vector, sketch.sparse_view(chosen), rows)


@dataclass(frozen=True)
class Sketches:
    """Users who share a sketch share one vector: copies would wreck Chroma's recall."""

    user_ids: list[str]
    sketch_rows: Ints
    liked: SparseRows
    sparse: BM25Index
    texts: list[str]
    vectors: Floats
    holders: SparseRows
    """Sketches × users."""

    @classmethod
    def of(cls, entries: Iterable[UserSketch], width: int, beside: BM25Index | None = None) -> Self:
        """Entries are let go one by one, since a large log's would not fit in memory together."""
        distinct: dict[tuple[str, int], int] = {}
        user_ids, rows, terms, liked_counts = [], [], [], []
        vectors, liked = bytearray(), array("i")
        for entry in entries:
            vector, known = entry.vector.astype(np.float32).tobytes(), len(distinct)
            rows.append(distinct.setdefault((entry.text, hash(vector)), known))
            if rows[-1] == known:
                vectors += vector
            user_ids.append(entry.user_id)
            terms.append(list(map(sys.intern, entry.terms)))
            liked.extend(entry.liked)
            liked_counts.append(len(entry.liked))
        users, sketch_rows = np.arange(len(rows)), np.array(rows, np.int64)
        likers = np.repeat(users, liked_counts)
        return cls(
            user_ids=user_ids,
            sketch_rows=sketch_rows,
            liked=SparseRows.from_entries(likers, liked, np.ones(len(liked)), (len(users), 0)),
            sparse=BM25Index.of(terms, beside),
            texts=[text for text, _ in distinct],
            vectors=np.frombuffer(vectors, np.float32).reshape(-1, width),
            holders=SparseRows.from_entries(
                sketch_rows, users, np.ones(len(users)), (len(distinct), len(users))
            ),
        )

    @classmethod
    def of_users(
        cls,
        user_ids: Sequence[str],
        history_of: Callable[[str], list[Past]],
        catalogue: Catalogue,
        settings: Settings,
        report: Callable[[float], None],
    ) -> Self:
        def entries() -> Iterator[UserSketch | None]:
            for done, user_id in enumerate(user_ids):
                if done % 1000 == 0:
                    report(done / len(user_ids))
                yield sketch_user(user_id, history_of(user_id), catalogue, settings)

        return cls.of(filter(None, entries()), catalogue.table.phrase_vectors.shape[1])
