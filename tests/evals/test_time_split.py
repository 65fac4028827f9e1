from collections import Counter

import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from r3rec.data.dataset import Dataset
from r3rec.data.errors import InputError
from r3rec.evals.choices import choices_in_order
from r3rec.evals.time_split import split_by_time

logs = st.lists(
    st.tuples(st.sampled_from("abc"), st.integers(0, 15), st.sampled_from([1, 1, 0, -1])),
    min_size=12,
    max_size=40,
)


def dataset_of(rows, items=40):
    """From (user, time, polarity) rows. Each event has an item of its own while they last."""
    stars = {1: 5, 0: 3, -1: 1}
    events = [(user, f"i{n % items}", time, stars[y]) for n, (user, time, y) in enumerate(rows)]
    return Dataset.of(
        pl.DataFrame(events, ["user_id", "item_id", "timestamp", "rating"], orient="row"),
        pl.DataFrame({"item_id": [f"i{n}" for n in range(items)]}),
    )


@given(logs)
def test_nothing_from_the_future_trains_or_stands_in_a_history(rows):
    assume(len({time for _, time, _ in rows}) > 1)
    dataset = dataset_of([*rows, (rows[0][0], 15, 1)], items=41)
    split = split_by_time(dataset)
    ordered = choices_in_order(dataset)
    assert split.dataset.events.equals(
        ordered.filter(pl.col("timestamp") < split.cut_time).drop("kind", "sign", "visit")
    )
    for trial in split.trials:
        own = ordered.filter(user_id=trial.user_id)
        target = own.row(len(trial.history), named=True)
        assert (target["item_id"], target["sign"]) == (trial.target, 1)
        assert target["timestamp"] >= split.cut_time
        assert trial.seen == own["item_id"].head(len(trial.history)).to_list() != []
        assert trial.stored == split.dataset.events.filter(user_id=trial.user_id).height
        assert len(set(trial.candidates)) == 20 and trial.target in trial.candidates


def test_a_request_adds_to_the_stored_user_only_what_came_after_the_cut():
    rows = [("a", 1, 1), ("a", 2, 1), ("a", 3, -1), ("a", 4, 1), ("b", 5, 1), ("b", 6, 1)]
    trials = split_by_time(dataset_of(rows), test_share=0.67).trials
    known, new = sorted(trials, key=lambda trial: trial.user_id)
    assert known.request("catalogue") == {
        "user_id": "a",
        "history": [{"item_id": "i2", "timestamp": 3.0, "rating": 1.0}],
        "k": 10,
    }
    assert known.liked == ["i0", "i1"]
    assert "user_id" not in new.request("slate")


@pytest.mark.parametrize(("items", "repeats"), [(100, False), (10, True)])
def test_seen_items_are_rivals_only_where_users_repeat(items, repeats):
    rows = [("a", day * 86_400, 1) for day in range(50)]
    dataset = Dataset(dataset_of(rows, items).events, dataset_of(rows, 100).items)
    trials = split_by_time(dataset).trials
    assert any(({*t.candidates} - {t.target}) & {*t.seen} for t in trials) == repeats


def test_a_log_without_times_is_cut_in_file_order():
    split = split_by_time(dataset_of([("a", None, 1)] * 10))
    assert split.cut_time is None
    assert sorted(trial.target for trial in split.trials) == ["i8", "i9"]


def test_a_busy_user_does_not_fill_the_sample():
    rows = [(user, time, 1) for time in range(100) for user in "a" * 20 + "bc"]
    split = split_by_time(dataset_of(rows, 2200), max_trials=30)
    assert Counter(trial.user_id for trial in split.trials) == dict.fromkeys("abc", 10)
    assert split.trials == split_by_time(dataset_of(rows, 2200), max_trials=30).trials


@pytest.mark.parametrize(
    ("dataset", "options", "cause"),
    [
        (dataset_of([("a", 1, 1)]), {}, "at least two events"),
        (dataset_of([("a", 1, 1), ("a", 2, 1)], items=5), {}, "the catalogue has 5"),
        (dataset_of([("a", 1, 1), ("a", 2, -1)]), {}, "nothing to predict"),
        (dataset_of([("a", 1, 1), ("b", 2, 1)]), {}, "nothing to predict"),
        (dataset_of([("a", 1, 1), ("a", 2, 1)]), {"test_share": 20}, "between 0 and 1"),
        (dataset_of([("a", 1, 1), ("a", 2, 1)]), {"max_trials": 0}, "at least 1"),
    ],
)
def test_a_log_that_cannot_be_measured_says_why(dataset, options, cause):
    with pytest.raises(InputError, match=cause):
        split_by_time(dataset, **options)
