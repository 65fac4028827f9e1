import numpy as np
import pytest
from doubles import timelines
from hypothesis import given
from hypothesis import strategies as st
from shop import scores, state_of

from r3rec.data.feedback import Kind
from r3rec.signals.paper.timeline import DAY
from r3rec.signals.visits import visit_key

NAN = np.nan


def event(item, time=NAN, order=None, session=None, kind=Kind.PURCHASE, user=0):
    return user, item, kind, time, NAN, visit_key(order, session)


@pytest.mark.parametrize(
    ("events", "visits", "steps"),
    [
        ([event(1), event(2), event(3)], [0, 0, 0], [0, 1, 2]),
        ([event(1, 0), event(2, 600), event(3, 4000)], [0, 0, 1], [0, 1, 2]),
        ([event(1, 0, "a"), event(2, 60, "a"), event(3, 90, "b")], [0, 0, 1], [0, 0, 1]),
        ([event(1, order="a"), event(2, order="b"), event(3, order="a")], [0, 0, 1], [0, 0, 1]),
        ([event(1, 0, session="s"), event(2, 9000, session="s")], [0, 0], [0, 1]),
        ([event(1, 0, session="s"), event(2, 1, session="t")], [0, 1], [0, 1]),
        ([event(1, 0, session="s"), event(2, 9, "a"), event(3, 10)], [0, 0, 1], [0, 1, 2]),
        ([event(1, order="a"), event(1, order="a", user=1)], [0, 1], [0, 1]),
    ],
)
def test_a_visit_is_an_order_a_session_or_a_run_without_a_pause(events, visits, steps):
    found = timelines(*events)
    assert (found.visits.tolist(), found.steps.tolist()) == (visits, steps)


def test_a_late_return_under_its_orders_id_keeps_its_own_time():
    found = timelines(event(1, 0, "a"), event(2, 0, "a"), event(1, DAY, "a", kind=Kind.RETURN))
    assert (found.items.tolist(), found.times.tolist()) == ([2, 1], [0, DAY])


@given(st.permutations(range(8)))
def test_an_orders_lines_have_no_order(items):
    one, other = (
        timelines(*(event(item, n, "a") for n, item in enumerate(own))) for own in (items, range(8))
    )
    assert one.items.tolist() == other.items.tolist()
    assert not one.times.any() and not one.steps_back.any()


def test_a_cart_and_the_same_cart_reversed_get_one_answer(recommender):
    cart = [{"item_id": item, "order_id": "cart"} for item in ("p1", "p40", "p77", "p185")]
    assert recommender.recommend(history=cart) == recommender.recommend(history=cart[::-1])
    bare = [line["item_id"] for line in cart]
    forward, back = (scores(recommender.recommend(history=own)) for own in (bare, bare[::-1]))
    assert forward != back


def test_the_question_follows_the_last_visit_and_now(live):
    def asked(**request):
        state = state_of(live, **request)
        assert state["recommendations"] == live.recommend(**request)["recommendations"]
        return state["question"], state["idle_days"]

    live.add([{"user_id": "buyer", "item_id": "p1", "order_id": "o1", "timestamp": "2026-06-01"}])
    live.add([{"user_id": "looker", "item_id": "p1", "event": "view", "timestamp": "2026-06-01"}])
    assert asked(user_id="buyer") == ("next_visit", 0)
    assert asked(user_id="looker") == ("this_visit", 0)
    assert asked(user_id="looker", now="2026-06-04") == ("next_visit", 3)
    assert asked(user_id="buyer", now="2026-06-04", history=["p7"]) == ("this_visit", 0)
    assert asked(history=["p7"]) == ("this_visit", None)
    assert asked(history=[{"item_id": "p7", "timestamp": "2026-05-30"}]) == ("next_visit", 2)
    live.add([{"user_id": "other", "item_id": "p7", "timestamp": "2026-06-03"}])
    assert asked(user_id="looker") == ("next_visit", 2)
    live.add([{"user_id": "looker", "item_id": "p7", "event": "view"}])
    assert asked(user_id="looker") == ("this_visit", 0)
