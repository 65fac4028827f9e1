"""What the reader is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, Protocol

from r3rec.data.feedback import FeedbackRule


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


type Row = Mapping[str, Any]
type OneSource = str | PathLike[str] | Frame
type Source = OneSource | Row | Sequence[OneSource] | Sequence[Row]
