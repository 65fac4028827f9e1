"""Whether a catalogue is in English, and so which encoder can read it."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SAMPLED_ITEMS = 600
ITEMS_IN_PASSAGE = 30  # one title is too short to tell
# The log-odds against English. Lists of brands and models lean to some language too, but by less.
ODDS, ODDS_PER_BYTE = 80, 0.6


def default_encoder(items: pl.DataFrame) -> str:
    """The multilingual encoder if a third of the catalogue is clearly not in English."""
    named = items.filter(items["title"] != "")
    sample = named.gather_every(named.height // SAMPLED_ITEMS + 1)
    texts = (sample["title"].str.head(100) + " " + sample["description"].str.head(100)).to_list()
    starts = range(0, max(len(texts) - ITEMS_IN_PASSAGE // 2, 1), ITEMS_IN_PASSAGE)
    foreign = [_is_foreign(" ".join(texts[n : n + ITEMS_IN_PASSAGE])) for n in starts]
    return MULTILINGUAL_ENCODER if 3 * sum(foreign) >= len(foreign) else ENGLISH_ENCODER


def _is_foreign(passage: str) -> bool:
    import py3langid

    # Each word once, so that a brand's name in every title does not outvote the rest.
    words = " ".join(dict.fromkeys(re.findall(r"[^\s\d!-@]+", passage.lower())))
    scores = dict(py3langid.rank(words))
    odds = max(scores.values()) - scores["en"]
    return odds >= max(ODDS, ODDS_PER_BYTE * len(words.encode()))
