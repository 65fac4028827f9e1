"""An event's identity: its content, and which repeat of that content it is in its file.

Keys are stored in indexes, so this arithmetic must never change.
"""

from hashlib import blake2b

import numpy as np
import polars as pl
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]


def event_keys(events: pl.DataFrame) -> pl.Series:
    """A key for each row, from user_id, item_id, event, timestamp, rating and its file's number."""
    content = np.zeros(events.height, np.uint64)
    for name in ("user_id", "item_id", "event"):
        content = _mix(content ^ _text_hashes(events[name].fill_null("")))
    for name in ("timestamp", "rating"):
        thousandths = (events[name] * 1000).round().cast(pl.Int64, strict=False)
        content = _mix(content ^ thousandths.fill_null(-(2**63)).to_numpy().view(np.uint64))
    repeat = _repeat_numbers(content, events["file"].to_numpy())
    return pl.Series("key", _mix(content ^ repeat).view(np.int64))


def _repeat_numbers(content: Hashes, file: NDArray[np.integer]) -> Hashes:
    order = np.argsort(content, kind="stable")  # equal rows stay in file order
    content, file, place = content[order], file[order], np.arange(len(order), dtype=np.uint64)
    run_start = place.copy()
    run_start[1:][(content[1:] == content[:-1]) & (file[1:] == file[:-1])] = 0
    numbers = np.empty_like(place)
    numbers[order] = place - np.maximum.accumulate(run_start)
    return numbers


def _text_hashes(texts: pl.Series) -> Hashes:
    distinct = texts.unique()
    digests = b"".join(blake2b(text.encode(), digest_size=8).digest() for text in distinct)
    hashes = pl.Series(np.frombuffer(digests, "<u8"))
    return texts.replace_strict(distinct, hashes, return_dtype=pl.UInt64).cast(pl.UInt64).to_numpy()


def _mix(x: Hashes) -> Hashes:
    """The SplitMix64 step."""
    x = x + np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))
