"""A short queue in front of one thread. Whatever waits when the thread is free goes as one batch.

So a lone request waits for nobody, and batches grow with the load.
"""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from r3rec.server import metrics
from r3rec.server.wire import Refusal

Work = Callable[[list[Any]], Sequence[Any]]
"""Returns an outcome for each job, which may be an exception."""


class _Waiting(NamedTuple):
    job: Any
    size: int
    since: float
    outcome: asyncio.Future[Any]


class Lane:
    def __init__(
        self, name: str, work: Work, *, batch: int, room: int, patience: float = math.inf
    ) -> None:
        """A job is refused while `room` is taken, or another has waited for `patience` seconds.

        `batch` and `room` are sums of the jobs' sizes.
        """
        self._work, self._batch, self._room, self._patience = work, batch, room, patience
        self._waiting: deque[_Waiting] = deque()
        self._load, self._sizes = 0, metrics.BATCHES.labels(name)
        self._thread = ThreadPoolExecutor(1, f"r3rec-{name}")
        self._runner: asyncio.Task[None] | None = None

    async def do(self, job: Any, size: int = 1) -> Any:
        now = time.monotonic()
        if self._waiting and (
            self._load + size > self._room or now - self._waiting[0].since > self._patience
        ):
            raise Refusal("overloaded", "The server is busy. Nothing was done; try again shortly.")
        outcome = asyncio.get_running_loop().create_future()
        self._waiting.append(_Waiting(job, size, now, outcome))
        self._load += size
        self._runner = self._runner or asyncio.create_task(self._run())
        return await outcome

    async def _run(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            taken = [self._waiting.popleft()]
            size = taken[0].size
            while self._waiting and size + self._waiting[0].size <= self._batch:
                size += self._waiting[0].size
                taken.append(self._waiting.popleft())
            self._load -= size
            self._sizes.observe(len(taken))
            jobs = [own.job for own in taken]
            outcomes = await loop.run_in_executor(self._thread, self._outcomes, jobs)
            for own, outcome in zip(taken, outcomes, strict=True):
                if not own.outcome.cancelled():
                    is_error = isinstance(outcome, Exception)
                    (own.outcome.set_exception if is_error else own.outcome.set_result)(outcome)
        self._runner = None

    def _outcomes(self, jobs: list[Any]) -> Sequence[Any]:
        try:
            return self._work(jobs)
        except Exception as error:
            refusal = Refusal.of(error)
        if len(jobs) > 1 and refusal.code != "unavailable":  # one job must not fail strangers'
            return [self._outcomes([job])[0] for job in jobs]
        return [Refusal(refusal.code, str(refusal), refusal.body["field"]) for _ in jobs]


def one_by_one(calls: list[Callable[[], Any]]) -> list[Any]:
    """The work of a lane whose jobs are functions."""
    return [call() for call in calls]
