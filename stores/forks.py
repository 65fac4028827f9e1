"""Polars' threads do not survive a fork, and a child that calls it would wait for them for ever."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from r3rec.data.errors import R3RecError, StoreError

_has_used_polars = _has_lost_polars = False


def has_lost_polars() -> bool:
    return _has_lost_polars


def check_polars(job: str) -> None:
    if _has_lost_polars:
        raise StoreError(
            f"This process was forked after its parent had used Polars, so it cannot {job}. "
            "Do that in the parent, or in a process of its own."
        )


def call_apart[Outcome](function: Callable[..., Outcome], *arguments: Any) -> Outcome:
    """In a new interpreter. `multiprocessing` would refuse that to a pool's worker."""
    call = pickle.dumps((function, arguments))
    command = [sys.executable, "-m", __name__]
    outcome = pickle.loads(subprocess.check_output(command, input=call))
    if isinstance(outcome, R3RecError):
        raise outcome
    return outcome


def _before_fork() -> None:
    global _has_used_polars
    with suppress(OSError):  # a thread ended meanwhile
        names = (path.read_text() for path in Path("/proc/self/task").glob("*/comm"))
        _has_used_polars |= any(name.startswith("polars-0") for name in names)


def _after_fork() -> None:
    global _has_lost_polars
    _has_lost_polars = _has_used_polars


os.register_at_fork(before=_before_fork, after_in_child=_after_fork)

if __name__ == "__main__":
    called, given = pickle.load(sys.stdin.buffer)
    try:
        pickle.dump(called(*given), sys.stdout.buffer)
    except R3RecError as error:
        pickle.dump(error, sys.stdout.buffer)
