import asyncio
import threading

import pytest

from r3rec.server.lane import Lane
from r3rec.server.wire import Refusal


def through_a_held_lane(jobs, **limits):
    """The first job keeps the thread until all the others have come."""
    batches, release = [], threading.Event()

    def work(batch):
        batches.append(batch)
        release.wait(60)
        return [{"a": 1, "b": 2}[job] for job in batch]

    async def run():
        lane, tasks = Lane("test", work, **{"batch": 3, "room": 100} | limits), []
        for job in jobs:
            tasks.append(asyncio.create_task(lane.do(job)))
            await asyncio.sleep(0.002)
        release.set()
        outcomes = await asyncio.gather(*tasks, return_exceptions=True)
        return [own.code if isinstance(own, Refusal) else own for own in outcomes]

    return asyncio.run(run()), batches


def test_what_waits_goes_together():
    assert through_a_held_lane("ababb") == ([1, 2, 1, 2, 2], [["a"], ["b", "a", "b"], ["b"]])


@pytest.mark.parametrize(("limits", "served"), [({"room": 2}, 3), ({"patience": 0.0001}, 2)])
def test_a_full_or_slow_queue_takes_no_more(limits, served):
    outcomes, _ = through_a_held_lane("aaaaa", **limits)
    assert outcomes == [1] * served + ["overloaded"] * (5 - served)


def test_a_job_that_breaks_fails_alone_and_is_not_quoted_in_the_log(caplog):
    outcomes, _ = through_a_held_lane(["a", "b", "her-history", "a"])
    assert outcomes == [1, 2, "internal", 1]
    assert "KeyError" in caplog.text
    assert "her-history" not in caplog.text
