"""Users' files and frames, read as they are. Polars is imported only when a table is read."""

from typing import TYPE_CHECKING, Any

from r3rec.data.reading.inputs import Held, Source
from r3rec.data.reading.options import ReadOptions

if TYPE_CHECKING:
    from r3rec.data.reading.reader import Reading, read_dataset

__all__ = ["Held", "ReadOptions", "Reading", "Source", "read_dataset"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    from r3rec.data.reading import reader

    return getattr(reader, name)
