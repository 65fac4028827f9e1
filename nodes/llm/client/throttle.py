"""Fewer calls at once for a server that only queues them, as Ollama does on a small machine."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import openai


class Throttle:
    """Without it, every call of a batch would time out in the queue of a healthy server."""

    def __init__(self, most: int, timeout: float) -> None:
        self.room = self._most = most
        self._timeout = timeout
        self._busy = self._answered = 0
        self._changed = threading.Condition()

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: self._busy < self.room)
            self._busy += 1
            answered_before, started = self._answered, time.monotonic()
        try:
            yield
        except openai.APITimeoutError:
            with self._changed:
                # So many were answered within one time-out. None means a dead server, not a queue.
                if meanwhile := self._answered - answered_before:
                    self.room = min(self.room, max(meanwhile // 2, 1))
            raise
        else:
            with self._changed:
                self._answered += 1
                if time.monotonic() - started < self._timeout / 3:
                    self.room = min(self.room + 1, self._most)
        finally:
            with self._changed:
                self._busy -= 1
                self._changed.notify_all()
