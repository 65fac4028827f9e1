"""Users' files and frames, read as they are. Polars is imported only when a table is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from r3rec.data.feedback import FeedbackRule
from r3rec.data.reading.options import ReadOptions

if TYPE_CHECKING:
    from r3rec.data.reading.reader import Reading, read_dataset

__all__ = ["Held", "ReadOptions", "Reading", "Source", "read_dataset"]


@dataclass(frozen=True)
class Held:
    """What an index holds already, for reading what is added to it."""

    rule: FeedbackRule
    layouts: dict[str, Any]
    item_ids: Sequence[str]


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
