"""A trial: what a user went on to choose, with the history before it and a slate around it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from r3rec.data import limits
from r3rec.data.request import Event, Request

View = Literal["slate", "catalogue"]
"""Where the target is ranked: among its candidates, or among all items that may be offered."""
Question = Literal["next_visit", "next_visit_new", "repeats", "cart", "this_visit", "next_item"]
"""What a top 10 is asked for."""

CATALOGUE_DEPTH = 10


@dataclass(frozen=True)
class Trial:
    history: Sequence[str | Event]
    """Oldest first: item ids, or events where the log has times or dislikes."""
    candidates: Sequence[str]
    """Distinct, the target among them. Empty where only a top 10 is asked for."""
    target: str
    cluster: int
    """Trials of one session or user share this number."""
    seed: int = 0
    """Which draw of candidates this is, where a session has several."""
    user_id: str | None = None
    stored: int = 0
    """How many of the history's first events the index holds under `user_id`."""
    signs: Sequence[int] = ()
    """Of the history's events, unless all are positive."""
    others: Sequence[str] = ()
    """Further targets, where a whole visit is predicted."""
    options: Request = field(default_factory=lambda: Request())
    """Further keys of the request."""

    @property
    def targets(self) -> set[str]:
        return {self.target, *self.others}

    @property
    def seen(self) -> list[str]:
        return [past if isinstance(past, str) else past["item_id"] for past in self.history]

    @property
    def liked(self) -> list[str]:
        return [item for n, item in enumerate(self.seen) if not self.signs or self.signs[n] > 0]

    def request(self, view: View) -> Request:
        request = self.options.copy()
        if history := list(self.history[self.stored :][-limits.HISTORY_EVENTS :]):
            request["history"] = history
        if self.stored:
            request["user_id"] = self.user_id
        if view == "catalogue":
            return {**request, "k": CATALOGUE_DEPTH}
        return {**request, "candidates": list(self.candidates), "k": len(self.candidates)}


def trials_by_view(trials: Sequence[Trial]) -> dict[View, list[Trial]]:
    """The catalogue takes one seed's trials, since the others differ only in their candidates."""
    first_seed = [trial for trial in trials if trial.seed == trials[0].seed]
    return {"slate": list(trials), "catalogue": first_seed}
