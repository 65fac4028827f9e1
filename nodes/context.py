"""What the stages work with, and the state never holds: the index and the LLM."""

import json
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import TYPE_CHECKING

from r3rec.nodes.state import State
from r3rec.stores.items.catalogue import Catalogue
from r3rec.stores.snapshot import Snapshot

if TYPE_CHECKING:
    from r3rec.nodes.llm.judge import LLMJudge
    from r3rec.nodes.user_vectors import UserVectors

CHUNK = 64
"""How many requests a batch has under way at once."""


@dataclass(frozen=True)
class Context:
    snapshot: Snapshot
    llm: "LLMJudge | None" = None
    tastes: "OrderedDict[bytes, UserVectors]" = field(default_factory=OrderedDict, init=False)

    def catalogue(self, state: State) -> Catalogue:
        """The index's catalogue, with the items that this request brought along."""
        items = state["new_items"]
        return self.snapshot.with_guests(json.dumps(items)) if items else self.snapshot.catalogue


StageFunction = Callable[[Sequence[State], Context], list[State]]
"""From a batch of states to the keys that change in each."""


def for_each(stage: Callable[[State, Context], State]) -> StageFunction:
    """A stage whose requests have no work to share."""

    @wraps(stage)
    def over_batch(states: Sequence[State], context: Context) -> list[State]:
        return [stage(state, context) for state in states]

    return over_batch
