import numpy as np
import polars as pl
import pytest
from shop import CASES

from r3rec.data.dataset import Dataset
from r3rec.data.reading import read_dataset
from r3rec.data.sample import sample_items
from r3rec.evals.answer import standing
from r3rec.evals.evaluation import evaluate
from r3rec.evals.scoring import _place
from r3rec.evals.time_split import split_by_time, split_last
from r3rec.signals.metrics import ListHits

DAY = 86_400
LETTERS = pl.DataFrame({"item_id": list("abcdefghijklmnopqrstuvwxyz")})


def orders(*rows):
    """From (user, day, items) rows."""
    lines = [
        (user, item, day and day * DAY, f"o{n}")
        for n, (user, day, items) in enumerate(rows)
        for item in items
    ]
    columns = ["user_id", "item_id", "timestamp", "order_id"]
    return Dataset.of(pl.DataFrame(lines, columns, orient="row"), LETTERS)


def sequences(**users):
    rows = [(user, item) for user, items in users.items() for item in items]
    return Dataset.of(pl.DataFrame(rows, ["user_id", "item_id"], orient="row"), LETTERS)


SHOP = orders(
    ("ann", 1, "abc"), ("bob", 2, "def"), ("ann", 10, "adz"), ("ann", 11, "g"),
    ("cy", 12, "ab"), ("cy", 13, "b"),
)  # fmt: skip


def test_the_next_visit_is_asked_whole_for_its_new_items_and_for_its_repeats():
    split = split_by_time(SHOP, test_share=0.54)
    ann = {
        question: next(trial for trial in trials if trial.user_id == "ann")
        for question, trials in split.questions.items()
        if question != "cart"
    }
    assert {question: "".join(sorted(trial.targets)) for question, trial in ann.items()} == {
        "next_visit": "adz",
        "next_visit_new": "dz",
        "repeats": "a",
    }
    assert ann["next_visit"].request("catalogue") == {
        "user_id": "ann",
        "allow_repeats": True,
        "k": 10,
    }
    assert ann["next_visit_new"].request("catalogue") == {"user_id": "ann", "k": 10}
    assert sorted(split.new_items) == ["g", "z"] and "z" not in split.at_cut.items["item_id"]
    assert "y" in split.dead_stock and not {"a", "f", "z"} & set(split.dead_stock)


def test_a_customer_from_after_the_cut_is_asked_at_their_second_order():
    trials = split_by_time(SHOP, test_share=0.54).questions["next_visit"]
    (cy,) = [trial.request("catalogue") for trial in trials if trial.user_id == "cy"]
    assert cy["now"] == 13 * DAY and [line["item_id"] for line in cy["history"]] == ["a", "b"]


def test_a_cart_hides_any_line_and_no_line_is_history_for_its_own_order():
    hidden = set()
    for seed in range(12):
        split = split_by_time(SHOP, test_share=0.54, seed=seed)
        (cart,) = [trial for trial in split.questions["cart"] if len(trial.history) == 2]
        assert {*cart.seen, cart.target} == set("adz") and "user_id" not in cart.request("slate")
        assert {line["order_id"] for line in cart.history} == {"cart"}
        assert {len(trial.history) for trial in split.trials} == {3, 6, 2}
        hidden.add(cart.target)
    assert hidden == set("adz")


def test_leave_one_out_trains_without_the_last_two_for_both_targets():
    log = sequences(ann="abcde", bob="fg", cy="hij")
    test, validation = (split_last(log, validation=own) for own in (False, True))
    assert "".join(test.dataset.events["item_id"]) == "abcfgh"
    assert test.dataset.events.equals(validation.dataset.events)
    asked = [
        sorted(("".join(trial.seen), trial.target) for trial in own.questions["next_item"])
        for own in (test, validation)
    ]
    assert asked == [[("abcd", "e"), ("hi", "j")], [("abc", "d"), ("h", "i")]]
    ann = next(trial for trial in test.trials if trial.user_id == "ann")
    assert ann.request("catalogue") == {"user_id": "ann", "history": ["d"], "k": 10}


def test_baskets_without_times_hold_out_each_users_last_order():
    log = orders(("ann", None, "ab"), ("ann", None, "bc"), ("bob", None, "de"))
    split = split_last(log)
    assert "".join(split.dataset.events["item_id"]) == "abde"
    assert [trial.targets for trial in split.questions["next_visit"]] == [{"b", "c"}]
    assert "--split last" in split_by_time(log, test_share=0.34).notes[-1]


def test_list_metrics_by_hand():
    hits = ListHits.of([["x", "a", "b"], ["x"]], [set("abcd"), {"a"}], depth=3)
    gains = 1 / np.log2([2, 3, 4])
    assert hits.ndcg() == pytest.approx([gains[1:].sum() / gains.sum(), 0])
    assert (hits.recall()[0], hits.precision()[0], *hits.hit_rate()) == (0.5, 2 / 3, 1, 0)


def test_a_rank_follows_the_order_that_came_back():
    assert [_place([0.9, 0.4, 0.4, 0.7], n) for n in range(4)] == [(0, 0), (1, 1), (1, 1), (3, 0)]


@pytest.mark.parametrize("split", ["time", "last"])
def test_a_log_of_pure_noise_shows_no_lead(split):
    noise = read_dataset(CASES / "evaluate-funnel-repeats/events.csv", None).dataset
    report = evaluate(noise, split=split)
    assert "Yes" not in report["answer"][0]
    for summary in report["questions"].values():
        assert standing(summary, summary["best_baseline"]) <= 0
    assert report["views"]["slate"]["metrics"]["r3rec"]["HR@1"]["low"] < 0.05


def test_new_items_are_added_after_the_build_and_the_answer_comes_first():
    items, random = sample_items().head(120), np.random.default_rng(0)
    ids = items["item_id"].to_list()
    rows = [
        (f"u{user}", ids[row], 1e9 + (30 * month + user) * DAY / 2, f"{user}-{month}")
        for month in range(5)
        for user in range(24)
        for row in user % 12 * 10 + random.choice(10 if month == 4 else 9, 4, replace=False)
    ]
    events = pl.DataFrame(rows, ["user_id", "item_id", "timestamp", "order_id"], orient="row")
    report = evaluate(read_dataset(events, items).dataset)
    assert list(report["questions"]) == ["next_visit", "next_visit_new", "repeats", "cart"]
    assert "it is ahead of your bestsellers" in report["answer"][0]
    added, visit = report["new_items"]["next_visit_new"], report["questions"]["next_visit"]
    assert added["recall"] > added["recall_by_chance"] and added["change"]["mean"] > 0
    assert visit["retrieval"]["recall"] >= visit["metrics"]["r3rec"]["Recall@10"]["mean"] > 0.5
    assert sum(own["share"] for own in visit["verdicts"].values()) == pytest.approx(1)
    assert (
        visit["spread"]["Popularity"]["coverage"] == 10 / 120 < visit["spread"]["r3rec"]["coverage"]
    )
