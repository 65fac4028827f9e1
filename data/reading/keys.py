"""An event's identity: its content, and which repeat of that content it is in its file.

Keys are stored in indexes, so this arithmetic must never change.
"""

from collections.abc import Callable
from hashlib import blake2b

import numpy as np
import polars as pl
from numpy.typing import NDArray

from r3rec.data.feedback import event_name

Hashes = NDArray[np.uint64]
FEW = 200
"""Up to so many texts, hashing each is quicker than finding the distinct ones."""


def event_keys(events: pl.DataFrame) -> list[pl.Series]:
    """`key` and `bare_key`. The latter is format 1's key, whose type is in `bare_event`."""
    file = events["file"].to_numpy()
    content = np.zeros(events.height, np.uint64)
    for name in ("user_id", "item_id"):
        content = _mix(content ^ _text_hashes(events[name]))
    content = _mix(content ^ _text_hashes(events["bare_event"], event_name))
    for name in ("timestamp", "rating"):
        content = _mix(content ^ _number_hashes(events[name]))
    bare = full = _numbered(content, file)
    visit = events["order_id"].fill_null(events["session_id"])
    is_full = visit.is_not_null() | events["quantity"].is_not_null()
    if is_full.any():
        content = _mix(content ^ _text_hashes(events["event"], event_name))
        content = _mix(content ^ _text_hashes(visit))
        content = _mix(content ^ _number_hashes(events["quantity"]))
        full = _numbered(content, file).zip_with(is_full, bare)
    return [full.alias("key"), bare.alias("bare_key")]


def _numbered(content: Hashes, file: NDArray[np.integer]) -> pl.Series:
    return pl.Series(_mix(content ^ _repeat_numbers(content, file)).view(np.int64))


def _number_hashes(numbers: pl.Series) -> Hashes:
    thousandths = (numbers * 1000).round().cast(pl.Int64, strict=False)
    return thousandths.fill_null(-(2**63)).to_numpy().view(np.uint64)


def _repeat_numbers(content: Hashes, file: NDArray[np.integer]) -> Hashes:
    order = np.argsort(content, kind="stable")  # equal rows stay in file order
    content, file, place = content[order], file[order], np.arange(len(order), dtype=np.uint64)
    run_start = place.copy()
    run_start[1:][(content[1:] == content[:-1]) & (file[1:] == file[:-1])] = 0
    numbers = np.empty_like(place)
    numbers[order] = place - np.maximum.accumulate(run_start)
    return numbers


def _text_hashes(texts: pl.Series, spelled: Callable[[str], str] = str) -> Hashes:
    def of_each(texts: pl.Series) -> Hashes:
        encoded = (spelled(text or "").encode() for text in texts.to_list())
        return np.frombuffer(b"".join(blake2b(t, digest_size=8).digest() for t in encoded), "<u8")

    if len(texts) <= FEW:
        return of_each(texts)
    texts = texts.fill_null("")
    hashes = pl.Series(of_each(distinct := texts.unique()))
    return texts.replace_strict(distinct, hashes, return_dtype=pl.UInt64).cast(pl.UInt64).to_numpy()


def _mix(x: Hashes) -> Hashes:
    """The SplitMix64 step."""
    x = x + np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))
