import httpx2
import openai
import pytest

from r3rec.nodes.llm.client.throttle import Throttle


def answer(throttle, count):
    for _ in range(count):
        with throttle.turn():
            pass


def time_out(throttle, answered_meanwhile):
    with pytest.raises(openai.APITimeoutError), throttle.turn():
        answer(throttle, answered_meanwhile)
        raise openai.APITimeoutError(httpx2.Request("POST", "/"))


def test_a_queueing_server_gets_fewer_calls_until_it_is_quick_again():
    throttle = Throttle(8, timeout=600)
    time_out(throttle, answered_meanwhile=5)
    assert throttle.room == 2
    answer(throttle, 20)
    assert throttle.room == 8


@pytest.mark.parametrize("answered_meanwhile", [0, 100])
def test_a_dead_server_or_one_straggler_slows_nothing(answered_meanwhile):
    throttle = Throttle(8, timeout=600)
    time_out(throttle, answered_meanwhile)
    assert throttle.room == 8
