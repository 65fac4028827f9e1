"""Users' files and frames, read as they are. Polars is imported only when a table is read."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from r3rec.data.reading.options import ReadOptions

if TYPE_CHECKING:
    from r3rec.data.reading.reader import Reading, read_dataset

__all__ = ["ReadOptions", "Reading", "Source", "read_dataset"]


class Frame(Protocol):
    """A pandas or Polars data frame."""

    @property
    def columns(self) -> Any: ...


Row: TypeAlias = Mapping[str, Any]
OneSource: TypeAlias = str | PathLike[str] | Frame
Source: TypeAlias = OneSource | Row | Sequence[OneSource] | Sequence[Row]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    from r3rec.data.reading import reader

    return getattr(reader, name)
