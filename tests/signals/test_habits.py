import numpy as np
import pytest
from doubles import timelines

from r3rec.data.feedback import Kind
from r3rec.signals.items import linear
from r3rec.signals.items.habits import OF_ITEMS, OF_USERS, habits, repeat_statistics
from r3rec.signals.numeric.arrays import Ragged
from r3rec.signals.paper.timeline import DAY
from r3rec.signals.visits import Moments, visit_key

MILK, SOAP, KETTLE, NEVER = range(4)


def orders(*baskets, days_apart=7, user=0):
    return [
        (user, item, Kind.PURCHASE, n * days_apart * DAY, 1, visit_key(f"{user}-{n}", None))
        for n, basket in enumerate(baskets)
        for item in basket
    ]


def signals_of(idle_days, products=(0, 1, 2, 3), is_between=True):
    past = timelines(*orders([MILK, KETTLE], [MILK, SOAP], [MILK], [MILK, SOAP]))
    moments = Moments(np.array([is_between]), np.array([float(idle_days)]))
    found = habits(past, moments, Ragged.of([range(4)]), np.array(products), np.full(4, 7.0))
    return dict(zip((*OF_ITEMS, *OF_USERS), found, strict=True))


def test_a_users_frequency_recency_and_interval():
    found = signals_of(idle_days=7)
    assert np.expm1(found["repeats"]) == pytest.approx([4, 2, 1, 0])
    assert found["repeat_share"] == pytest.approx([4 / 5, 2 / 5, 1 / 5, 0])
    assert np.expm1(found["repeat_age"]) == pytest.approx([7, 7, 28, 0])
    assert found["repeat_due"] == pytest.approx([1, 7 / 10.5, 4, 0])
    assert found["repeat_recent"][MILK] == pytest.approx(1)
    assert signals_of(idle_days=0)["repeat_due"][MILK] == 0


def test_only_a_visit_that_goes_on_holds_anything():
    assert not signals_of(0)["in_this_visit"].any()
    assert signals_of(0, is_between=False)["in_this_visit"].tolist() == [1, 1, 0, 0]


def test_having_one_variant_is_having_the_product():
    assert np.expm1(signals_of(1, products=(0, 9, 2, 9))["repeats"][NEVER]) == pytest.approx(2)


def test_an_item_that_people_come_back_to_shows_it():
    rows = [row for u in range(20) for row in orders([MILK, KETTLE], [MILK], [MILK], user=u)]
    found = repeat_statistics(timelines(*rows), 4)
    assert found["repeat_rate"][MILK] > 0.6 > 0.15 > found["repeat_rate"][KETTLE]
    assert found["interval"] == pytest.approx(7)


def as_matrix(table):
    matrix = np.zeros((len(table.starts) - 1,) * 2)
    matrix[Ragged(table.starts, table.columns).owners, table.columns] = table.values
    return matrix


def baskets_in_four_groups(texts):
    random, groups = np.random.default_rng(0), np.arange(40) // 10
    baskets = [10 * (n % 4) + random.choice(10, 3, replace=False) for n in range(400)]
    chosen = timelines(*(row for n, own in enumerate(baskets) for row in orders(own, user=n)))
    items = {"audience": groups[:, None].astype(float), "text": texts.astype(np.float32)}
    items |= {"words": np.zeros((40, 0), np.uint32), "words_weights": np.zeros((40, 0), np.float32)}
    return baskets, (chosen, np.ones(len(chosen.items)), items, np.zeros(0, np.uint32))


def test_the_linear_model_ties_items_of_one_text_that_shared_no_basket():
    texts = np.eye(40)
    apart = as_matrix(linear.LinearModels.fit(*baskets_in_four_groups(texts)[1]).baskets)
    texts[39] = texts[0]
    alike = as_matrix(linear.LinearModels.fit(*baskets_in_four_groups(texts)[1]).baskets)
    assert apart[0, 39] == 0 < alike[0, 39]


def test_the_linear_model_is_ease_and_its_blocks_keep_what_matters(monkeypatch):
    baskets, inputs = baskets_in_four_groups(np.zeros((40, 2)))
    whole = as_matrix(linear.LinearModels.fit(*inputs).baskets)
    counts = np.array([np.bincount(own, minlength=40) for own in baskets])
    gram = counts.T @ counts
    inverse = np.linalg.inv(gram + linear.RIDGE * gram.diagonal().mean() * np.eye(40))
    exact = np.eye(40) - inverse / inverse.diagonal()
    assert whole == pytest.approx(exact * (whole > 0), abs=1e-6)
    assert (whole > 0).sum() > 340

    monkeypatch.setattr(linear, "BLOCK_ITEMS", 10)
    monkeypatch.setattr(linear, "SHARED_ITEMS", 0)
    assert as_matrix(linear.LinearModels.fit(*inputs).baskets) == pytest.approx(whole, abs=1e-6)
