"""How alike two items are. Each function gives a matrix for each group, all of them end to end."""

import numpy as np

from r3rec.signals.items.affinity import paired_bags
from r3rec.signals.items.families import family_weights
from r3rec.signals.numeric.arrays import Floats, Ints, Ragged, paired_dots
from r3rec.stores.items.catalogue import Catalogue

WIDEST_PRICE_GAP = 2.5
"""As the logarithm of a ratio."""


def likeness(catalogue: Catalogue, lefts: Ragged, rights: Ragged) -> Floats:
    """How well one could replace the other: about 0 for any two items, and 1 for two doormats."""
    names = ["text", "sequence", "categories", "categories_weights"]
    columns, places = catalogue.columns_for(np.append(lefts.values, rights.values), names)
    own = _both(lefts, rights, places)
    text, nearby = (paired_dots(columns[n], own[0], columns[n], own[1]) for n in names[:2])
    by_people = np.clip(catalogue.lookups.nearby.place(nearby), 0, 1.5)
    by_content = (
        0.45 * np.minimum(catalogue.lookups.text.place(text), 1.6)
        + 0.45 * kinship(catalogue, lefts, rights)
        + 0.25 * paired_bags(columns["categories"], columns["categories_weights"], *own)
    )
    in_all = np.where(text == 0, 0.8 * by_people, by_content + 0.2 * by_people)
    return in_all - 0.06 * price_gaps(catalogue, lefts, rights)


def kinship(catalogue: Catalogue, lefts: Ragged, rights: Ragged) -> Floats:
    """How far they are of one product family, from 0 to 1."""
    bags = catalogue.take(np.append(lefts.values, rights.values), "words")
    weights = family_weights(catalogue.lookups.families, bags)
    return paired_bags(bags, weights, *_both(lefts, rights, np.arange(len(bags))))


def price_gaps(catalogue: Catalogue, lefts: Ragged, rights: Ragged) -> Floats:
    """Zero where a price is not known."""
    left, right = pairs_of(lefts, rights)
    if "price" not in catalogue.attributes:
        return np.zeros(len(left))
    prices = catalogue.attributes["price"].keys
    with np.errstate(divide="ignore", invalid="ignore"):
        gaps = np.abs(np.log(prices[lefts.values[left]] / prices[rights.values[right]]))
    return np.where(np.isfinite(gaps), np.minimum(gaps, WIDEST_PRICE_GAP), 0)


def pairs_of(lefts: Ragged, rights: Ragged) -> tuple[Ints, Ints]:
    """For each entry of such matrices, its place among the left items and among the right."""
    pairs = Ragged(rights.starts, np.arange(len(rights.values))).select(lefts.owners)
    return pairs.owners, pairs.values


def _both(lefts: Ragged, rights: Ragged, places: Ints) -> tuple[Ragged, Ragged]:
    count = len(lefts.values)
    return Ragged(lefts.starts, places[:count]), Ragged(rights.starts, places[count:])
