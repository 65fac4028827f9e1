"""A point in the life of an index."""

from typing import NamedTuple


class Cursor(NamedTuple):
    change: int = 0
    """Each write that readers must follow has the next number."""
    place: int = 0
    """Of the last event."""
