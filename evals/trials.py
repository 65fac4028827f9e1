"""A trial: one held-out next item, with the history before it and the slate around it."""

from collections.abc import Sequence
from dataclasses import dataclass

from r3rec.data.request import Event


@dataclass(frozen=True)
class Trial:
    history: Sequence[str | Event]
    """Oldest first: item ids, or events where the log has times or dislikes."""
    candidates: Sequence[str]
    """Distinct, the target among them."""
    target: str
    cluster: int
    """Trials of one session or user share this number."""

    @property
    def seen(self) -> list[str]:
        return [past if isinstance(past, str) else past["item_id"] for past in self.history]

    @property
    def liked(self) -> list[str]:
        return [
            item
            for item, past in zip(self.seen, self.history, strict=True)
            if isinstance(past, str) or past.get("event") == "like"
        ]
