import numpy as np
import pytest
from doubles import log, timelines
from hypothesis import given
from hypothesis import strategies as st

from r3rec.data.feedback import Kind
from r3rec.signals.events import by_user, kind_weights, learnable, log_order

NAN = np.nan
VIEW, CART, BUY, LIKE, SO_SO, DISLIKE, RETURN, UNCART = list(Kind)[1:]


def net(*kinds):
    """Of one user and one item. A pair gives a quantity."""
    pairs = [own if isinstance(own, tuple) else (own, NAN) for own in kinds]
    found = timelines(*((0, 0, kind, NAN, quantity) for kind, quantity in pairs))
    return [
        (y, round(w, 2)) for y, w in zip(found.signs.tolist(), found.weights.tolist(), strict=True)
    ]


@pytest.mark.parametrize(
    ("kinds", "outcome"),
    [
        ([VIEW, CART, BUY], [(1, 0.4), (1, 0.7), (1, 1)]),
        ([Kind.NEUTRAL], []),
        ([DISLIKE, Kind.NEUTRAL, VIEW], [(-1, 1)]),
        ([VIEW, VIEW, CART, BUY, RETURN], [(-1, 1)]),
        ([BUY, LIKE, RETURN], [(-1, 1)]),
        ([(BUY, 12), (RETURN, -1)], [(1, 1)]),
        ([(BUY, 12), (RETURN, -5), (RETURN, 7)], [(-1, 1)]),
        ([BUY, BUY, RETURN], [(1, 1), (1, 1)]),
        ([(BUY, 12), RETURN], [(-1, 1)]),
        ([BUY, RETURN, BUY], [(1, 1)]),
        ([LIKE, DISLIKE, LIKE], [(1, 1)]),
        ([BUY, CART, UNCART], [(1, 1), (1, 0.7)]),
        ([(CART, 2), (UNCART, 1)], [(1, 0.7)]),
        ([CART, UNCART], [(-1, 1)]),
        ([BUY, SO_SO], [(0, 0.3), (0, 0.3)]),
    ],
)
def test_the_net_outcome_of_an_item_counts(kinds, outcome):
    assert net(*kinds) == outcome


rows = st.lists(
    st.tuples(
        st.integers(0, 3), st.integers(0, 3), st.sampled_from(Kind), st.sampled_from([NAN, 1, 2, 3])
    ),
    min_size=1,
    max_size=25,
)


@given(rows)
def test_no_users_events_change_anothers(rows):
    together = timelines(*rows, users=4)
    for user in {row[0] for row in rows}:
        alone = timelines(*(row for row in rows if row[0] == user), users=4)
        assert together.items[together.users == user].tolist() == alone.items.tolist()
        assert together.signs[together.users == user].tolist() == alone.signs.tolist()


@given(rows)
def test_the_whole_logs_order_is_each_users_own(rows):
    events = log(*((user, n, kind, time) for n, (user, _, kind, time) in enumerate(rows)))
    ordered = events[log_order(events)]
    grouped = ordered[np.argsort(ordered["user"], kind="stable")]
    assert grouped["item"].tolist() == by_user(events)["item"].tolist()


def test_an_untimed_event_follows_all_that_its_user_did_before():
    events = [
        (0, 0, BUY),
        (0, 1, BUY, 5),
        (0, 2, BUY, 3),
        (1, 9, BUY, 1),
        (0, 3, BUY),
        (0, 4, BUY, 4),
    ]
    assert timelines(*events).rows.row(0).tolist() == [2, 4, 0, 1, 3]


def test_a_view_counts_in_full_where_nobody_does_more():
    assert kind_weights(log((0, 0, VIEW), (0, 1, DISLIKE)))[VIEW] == 1
    assert kind_weights(log((0, 0, VIEW), (0, 1, BUY)))[VIEW] < 0.5


def test_models_learn_little_from_one_busy_user():
    crowd = [(user, item) for user in range(1, 200) for item in range(5)]
    repeats, sweep = [(0, 7)] * 5000, [(0, item) for item in range(5000)]
    for busy in (repeats, sweep):
        learned = learnable(log(*crowd, *busy))
        assert (learned["user"] > 0).sum() == len(crowd)
        assert 0 < (learned["user"] == 0).sum() < 0.03 * len(crowd)
