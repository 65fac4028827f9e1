"""A run's block goes along with its state, so words that nobody could edit are not read back."""

from collections.abc import Mapping
from typing import Any

from r3rec.nodes.block import Block, Context


class RunningRequest(dict[str, Any]):
    """The state's `request`. Its block serves while the state holds the very objects that the nodes
    wrote. A checkpoint or a copy is a plain dict, so a resumed or edited run reads the words."""

    def __init__(self, block: Block, written: Mapping[str, Any]) -> None:
        super().__init__(block.requests[0])
        self.block: Block | None = block
        self.written = dict(written)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def running_block(state: Mapping[str, Any], context: Context) -> Block | None:
    run = state["request"]
    if not isinstance(run, RunningRequest) or (block := run.block) is None:
        return None
    # A node that runs beside this one may have written a key that this state lacks yet.
    is_same = all(state.get(key, own) is own for key, own in list(run.written.items()))
    if not (is_same and context.snapshot is block.snapshot):
        run.block = None
    return run.block


def note_written(state: Mapping[str, Any], update: Mapping[str, Any]) -> None:
    if isinstance(run := state["request"], RunningRequest):
        run.written.update(update)


def finish(state: Mapping[str, Any]) -> None:
    """Whoever keeps the state must not keep the index open with it."""
    if isinstance(run := state["request"], RunningRequest):
        run.block = None
