"""Short views of what the reader returns."""

import re

from r3rec.data.feedback import Kind


def kinds(reading):
    return [Kind(kind) for kind in reading.dataset.kinds()]


def signs(reading):
    return [kind.sign for kind in kinds(reading)]


def events_of(reading):
    rows = reading.dataset.events["user_id", "item_id", "timestamp"].rows()
    return [(*row, sign) for row, sign in zip(rows, signs(reading), strict=True)]


def items_of(reading):
    return reading.dataset.items["item_id", "title", "categories", "description"].rows()


def values(reading, name):
    """By item, an attribute or a field, where the item has it."""
    dataset = reading.dataset
    frame = dataset.items if name in dataset.items else dataset.attributes
    return dict(frame["item_id", name].drop_nulls().rows()) if name in frame else {}


def products(reading):
    """The groups of two variants or more."""
    groups = {}
    for id, product in values(reading, "product").items():
        groups.setdefault(product, []).append(id)
    return [ids for ids in groups.values() if ids[1:]]


def on_offer(reading):
    barred = {id for id, is_fee in values(reading, "is_fee").items() if is_fee}
    for name in ("in_stock", "published"):
        barred |= {id for id, is_so in values(reading, name).items() if not is_so}
    return [id for id in reading.dataset.items["item_id"] if id not in barred]


def warnings(reading):
    return " ".join(note for note in reading.notes if note.startswith("warning: "))


def counted(reading, what):
    counts = (re.search(rf"{what}.*: (\d+) \(first", note) for note in reading.notes)
    return sum(int(count[1]) for count in counts if count)
