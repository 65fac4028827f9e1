"""What is stated outright. A request's `query` and `avoid` are written into the intents and the
polarity, and whatever stands there that the history does not explain is a statement."""

from collections.abc import Iterable, Mapping

import numpy as np

from r3rec.data.request import Request
from r3rec.signals.numeric.arrays import NONE, padded
from r3rec.signals.numeric.quantised import Quantised
from r3rec.signals.paper.words import Words
from r3rec.stores.items.catalogue import Catalogue
from r3rec.stores.items.encoder import Encoder
from r3rec.stores.items.item_table import Phrases
from r3rec.stores.items.query_encoder import encode_query
from r3rec.stores.texts import Texts, text_hashes

Stated = dict[str, float]
"""By phrase, from 1 for all that is wanted to -1 for what is to be avoided."""
LIKED_KEYWORD = 0.5
"""A liking tilts a shelf, where an intent takes it over."""
NOTICEABLE_EDIT = 0.01


def stated_in(request: Request, catalogue: Catalogue) -> Stated:
    stated = dict.fromkeys(avoided_phrases(request, catalogue), -1.0)
    return {query.lower(): 1.0} | stated if (query := request.get("query")) else stated


def avoided_phrases(request: Request, catalogue: Catalogue) -> dict[str, int]:
    """Each with the item whose title it is, or NONE. A category goes before an id."""
    phrases = {}
    for typed in request.get("avoid") or ():
        row = None if len(catalogue.in_category(typed)) else catalogue.find(typed)
        phrase = typed if row is None else catalogue.words(row).title
        phrases[phrase.lower()] = NONE if row is None else row
    return phrases


def intent_edits(
    given: Mapping[str, float], inferred: Mapping[str, float], asked: Iterable[str]
) -> Stated:
    """An intent that gained or was asked for steers by its share. A negative one is avoided."""
    now, before = _shares(given), _shares(inferred) | dict.fromkeys(asked, 0.0)
    gained = {p: own for p, own in now.items() if own > before.get(p, 0) + NOTICEABLE_EDIT}
    return gained | {phrase.lower(): -1.0 for phrase, weight in given.items() if weight < 0}


def raised(given: Mapping[str, float], inferred: Mapping[str, float]) -> list[str]:
    """The keywords that were added or made heavier."""
    pairs = ((phrase.lower(), weight) for phrase, weight in given.items())
    return [p for p, weight in pairs if weight > inferred.get(p, 0) * (1 + NOTICEABLE_EDIT)]


def with_words(catalogue: Catalogue, encoder: Encoder, words: Iterable[str]) -> Catalogue:
    """Only a word that the catalogue lacks wakes the encoder."""
    if not (lower := list(dict.fromkeys(word.lower() for word in words))):
        return catalogue
    rows = catalogue.phrase_rows(lower).tolist()
    if not (new := [word for word, row in zip(lower, rows, strict=True) if row == NONE]):
        return catalogue
    vectors = Quantised.of(np.array([encode_query(encoder, word) for word in new]))
    return catalogue.with_phrases(Phrases(text_hashes(new), Texts.of(new), vectors))


def rewritten(words: Words, lists: Mapping[int, Mapping[int, float]]) -> Words:
    """With these weights, by phrase row, in place of some users' own."""
    width = max(map(len, lists.values()))
    rows, weights = padded(words.rows, width, NONE).copy(), padded(words.weights, width).copy()
    for user, own in lists.items():
        rows[user], weights[user] = NONE, 0
        rows[user, : len(own)], weights[user, : len(own)] = list(own), list(own.values())
    return Words(rows, weights)


def by_row(words: Words, user: int) -> dict[int, float]:
    pairs = zip(words.rows[user].tolist(), words.weights[user].tolist(), strict=True)
    return {row: weight for row, weight in pairs if row != NONE}


def _shares(weights: Mapping[str, float]) -> dict[str, float]:
    positive = {phrase.lower(): weight for phrase, weight in weights.items() if weight > 0}
    return {phrase: weight / sum(positive.values()) for phrase, weight in positive.items()}
