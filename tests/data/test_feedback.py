from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from r3rec.data.errors import InputError
from r3rec.data.feedback import FeedbackRule


@pytest.mark.parametrize(
    ("counts", "signs"),
    [
        ({1: 5, 2: 9, 3: 20, 4: 40, 5: 30}, {1: -1, 2: -1, 3: 0, 4: 1, 5: 1}),
        ({0.5: 5, 2.5: 9, 3: 20, 3.5: 9, 5: 30}, {2.5: -1, 3: 0, 3.5: 1}),
        ({4: 300, 5: 700}, {4: 1, 5: 1, 1: -1}),
        ({1: 4, 5: 1}, {1: -1, 5: 1}),
        ({1: 500}, {1: 1}),
        ({0: 900, 1: 100}, {0: -1, 1: 1}),
        ({-1: 5, 0: 3, 1: 9}, {-1: -1, 0: 0, 1: 1}),
        ({1: 20, 2: 40, 3: 60}, {1: -1, 2: 0, 3: 1}),
        (dict.fromkeys(range(1, 8), 20), {3: -1, 4: 0, 5: 1}),
        (dict.fromkeys(range(1, 11), 3), {5: -1, 6: 0, 7: 1}),
        ({20: 3, 50: 4, 85: 9}, {20: -1, 50: 0, 85: 1}),
        ({-9.5: 3, 0.2: 4, 7.1: 9}, {-9.5: -1, 0.2: 0, 7.1: 1}),
        ({2: 1, 4: 2, 5: 2, 99: 1}, {2: -1, 4: 1, 5: 1}),
        ({1: 300, 4: 900, 5: 900, 99: 7, -50: 1}, {1: -1, 4: 1, 5: 1}),
        ({1: 20, 99: 1}, {1: 1}),
        pytest.param({0: 600, 1: 2, 4: 9, 8: 100, 10: 80}, {0: 1, 4: -1, 8: 1}, id="0 is unrated"),
        pytest.param({0: 10, 1: 12, 3: 30, 5: 30}, {0: -1, 5: 1}, id="0 is the worst"),
        pytest.param({1: 70, 2: 20, 3: 6, 9: 3, 240: 2}, {1: 1, 240: 1}, id="play counts"),
    ],
)
def test_a_fitted_scale_gives_the_signs_that_the_log_means(counts, signs):
    rule = FeedbackRule.fit(counts)
    assert {rating: rule.kind(rating, None).sign for rating in signs} == signs


@pytest.mark.parametrize(
    ("rating", "event", "sign"),
    [
        (None, None, 1),
        (None, "Add to Cart", 1),
        (None, "view_item", 1),
        (None, "Product Viewed", 1),
        (None, "remove_from_cart", -1),
        (None, "neutral", 0),
        (1, "purchase", -1),
        (5, "return", -1),
    ],
)
def test_event_types(rating, event, sign):
    assert FeedbackRule().kind(rating, event).sign == sign


def test_the_users_meanings_win_and_survive_the_manifest():
    rule = FeedbackRule(events={"View": 0, "Gift Wrap": 1})
    stored = FeedbackRule.model_validate_json(rule.model_dump_json())
    assert (stored.kind(None, "view").sign, stored.kind(None, "gift_wrap").sign) == (0, 1)


def test_an_unknown_type_names_itself_and_the_option():
    with pytest.raises(InputError, match="--polarity 'poke=like'"):
        FeedbackRule().kind(None, "poke")


@given(st.lists(st.floats(-1e6, 1e6) | st.integers(-1, 10), min_size=1))
def test_a_higher_rating_is_never_worse(ratings):
    rule = FeedbackRule.fit(Counter(ratings))
    signs = [rule.kind(rating, None).sign for rating in sorted(ratings) if rating != rule.unrated]
    assert signs == sorted(signs)
