"""The blocks of the runs in progress, so that words which nobody could edit are not read back."""

from collections.abc import Mapping
from typing import Any

from r3rec.nodes.block import Block, Context

MOST_RUNS = 64
"""A run that stops half-way never finishes, so the oldest is dropped."""


class Running:
    """A run's block serves for as long as the state holds the very objects that its nodes wrote.

    A checkpoint gives back other objects, so a resumed or edited run reads the state's words. A
    replaced node could change one in place, so a graph that has any always reads them.
    """

    def __init__(self, is_used: bool) -> None:
        self._is_used = is_used
        self._runs: dict[int, tuple[Block, dict[str, Any]]] = {}

    def start(self, block: Block, written: Mapping[str, Any]) -> None:
        if self._is_used:
            for oldest in list(self._runs)[: -MOST_RUNS + 1]:
                self._runs.pop(oldest, None)
            self._runs[id(written["request"])] = block, dict(written)

    def wrote(self, state: Mapping[str, Any], block: Block, update: Mapping[str, Any]) -> None:
        if (run := self._runs.get(id(state["request"]))) and run[0] is block:
            run[1].update(update)

    def block_of(self, state: Mapping[str, Any], context: Context) -> Block | None:
        if (run := self._runs.get(id(state["request"]))) is None:
            return None
        block, written = run
        # A node that runs beside this one may have written a key that this state lacks yet.
        is_same = all(state.get(key, own) is own for key, own in list(written.items()))
        if is_same and context.snapshot is block.snapshot:
            return block
        self.finish(state)
        return None

    def finish(self, state: Mapping[str, Any]) -> None:
        self._runs.pop(id(state["request"]), None)
