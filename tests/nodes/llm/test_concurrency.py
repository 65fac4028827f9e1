import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import llm_server as play
from blockbuster import blockbuster_ctx
from llm_cases import case

from r3rec.nodes.llm.judge import LLMJudge


def in_waves(size):
    """Answers only when that many calls are waiting."""
    barrier = threading.Barrier(size, timeout=20)

    def behave(call):
        barrier.wait()
        reply = play.constant(call)
        reply.delay = 0.02
        return reply

    return behave


def test_a_batch_fills_its_concurrency_and_keeps_its_order(server):
    server.behaviour = in_waves(32)
    sizes = [1 + i % 20 for i in range(64)]
    results = LLMJudge(server.settings(concurrency=32, retries=0)).review([case(n) for n in sizes])
    assert [(r["judge"], len(r["recommendations"])) for r in results] == [("llm", n) for n in sizes]
    assert server.most_at_once == 32


def test_the_bound_holds_across_threads_and_event_loops(server):
    server.behaviour = in_waves(3)
    judge, cases = LLMJudge(server.settings(concurrency=3, retries=0)), [case(2)] * 6
    with ThreadPoolExecutor(4) as threads:
        jobs = [threads.submit(judge.review, cases) for _ in range(2)]
        jobs += [threads.submit(asyncio.run, judge.areview(cases)) for _ in range(2)]
    assert {result["judge"] for job in jobs for result in job.result()} == {"llm"}
    assert server.most_at_once == 3


def test_async_blocks_nothing_and_agrees_with_sync_inside_a_running_loop(server, tmp_path):
    def calibration(key):
        (tmp_path / "touched").write_text(key)

    server.behaviour = play.guessing()
    judge = LLMJudge(server.settings(), calibration, cache=tmp_path / "replies.sqlite")

    async def both():
        with blockbuster_ctx():
            first = await judge.areview([case()])
        return first, judge.review([case()])

    first, second = asyncio.run(both())
    assert first == second and first[0]["judge"] == "llm"


def test_cancelling_stops_the_calls_that_have_not_begun(server):
    release, begun = threading.Event(), threading.Event()

    def held(call):
        begun.set()
        release.wait(20)
        return play.constant(call)

    server.behaviour = held
    judge = LLMJudge(server.settings(concurrency=1))

    async def cancel():
        task = asyncio.create_task(judge.areview([case()] * 20))
        await asyncio.to_thread(begun.wait, 20)
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(cancel())
    release.set()
    assert judge.review([case()])[0]["judge"] == "llm" and len(server.calls) == 2
