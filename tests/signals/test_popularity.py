import numpy as np
import pytest
from doubles import timelines
from hypothesis import given
from hypothesis import strategies as st

from r3rec.data.feedback import Kind
from r3rec.signals.items.popularity import FittedPopularity, Popularity

BUY, ITEMS = Kind.PURCHASE, 12
BASE = [(n % 50, n % 10, BUY, 1000 + n // 3) for n in range(50)]
BASE += [(n, (n + 3) % 10, BUY, 1100 + n) for n in range(50)]


def after(*batches):
    popularity, rows = Popularity.of(FittedPopularity.fit(timelines(*BASE), ITEMS)), list(BASE)
    for batch in batches:
        rows += batch
        users = sorted({row[0] for row in batch})
        own = [(users.index(row[0]), *row[1:]) for row in rows if row[0] in users]
        popularity = popularity.changed(np.array(users), timelines(*own), ITEMS)
    return popularity.totals


added = st.tuples(
    st.integers(40, 60), st.integers(0, ITEMS - 1), st.sampled_from(Kind), st.integers(900, 1300)
)


@given(st.lists(st.lists(added, min_size=1, max_size=4), min_size=1, max_size=5))
def test_changes_one_by_one_count_as_all_at_once_and_people_as_in_a_new_fit(batches):
    everything = [row for batch in batches for row in batch]
    assert after(*batches) == pytest.approx(after(everything), abs=1e-6)
    refitted = FittedPopularity.fit(timelines(*BASE, *everything), ITEMS)
    assert after(*batches)[0].tolist() == refitted.totals[0].tolist()


def test_a_trend_goes_by_the_events_times_and_not_by_their_arrival():
    today, long_ago = (
        [(100 * item + n, item, BUY, time) for n in range(30)]
        for item, time in ((10, 2000), (11, 500))
    )
    people, trend, *_ = after(today, long_ago)
    assert people[10] == people[11] == 30
    assert trend[10] == 30 > 1000 * trend[11]


def test_one_person_is_one_however_often_and_however_late():
    before, (people, trend, *_) = (
        after(),
        after([(70, 10, Kind.VIEW, 10**9 + n) for n in range(900)]),
    )
    assert (people[10], round(trend[10], 2)) == (1, 0.4)
    assert (trend[:10] > 0.8 * before[1, :10]).all()
