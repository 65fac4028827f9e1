"""What `variety` costs and gains on Online Retail: an index of March to June, judged on July."""

import random
from collections import Counter

import numpy as np
import polars as pl

LEVELS = (0, None, 0.3, 1)
"""None is the default."""
CARTS = 1500


def variety(rec, data, month="2011-07", levels=LEVELS):
    snapshot = rec.index.snapshot()
    lines = pl.read_csv(data / "online-retail-2011" / f"{month}.csv.gz", infer_schema=False)
    lines = lines.filter(pl.col("Quantity").cast(int) > 0, pl.col("StockCode").str.contains(r"^\d"))
    for name, trials in _questions(lines, snapshot).items():
        base = None
        for level in levels:
            requests = [{**request, "variety": level, "detail": "brief"} for request, _ in trials]
            shelves = [own["recommendations"] for own in rec.recommend_many(requests)]
            hits = [
                [item["item_id"] in wanted for item in shelf]
                for shelf, (_, wanted) in zip(shelves, trials, strict=True)
            ]
            ndcg = np.mean(
                [_ndcg(own, len(wanted)) for own, (_, wanted) in zip(hits, trials, strict=True)]
            )
            base = base or ndcg
            print(
                f"{name} ({len(trials)}), variety {level}:",
                f"NDCG@10 {ndcg:.4f} ({ndcg / base - 1:+.1%}),",
                f"HR@10 {np.mean(list(map(any, hits))):.4f},",
                f"three of a family in {np.mean(list(map(_has_three_of_a_family, shelves))):.0%}",
            )


def _questions(lines, snapshot):
    orders, new, carts, draw = [], [], [], random.Random(0)
    day = pl.col("InvoiceDate").str.slice(0, 10)
    firsts = lines.drop_nulls("CustomerID").filter(day == day.min().over("CustomerID"))
    for user, items in firsts.group_by("CustomerID", maintain_order=True).agg("StockCode").rows():
        if found := snapshot.log.find(user):
            past = snapshot.log.timelines(np.array([found[1]]), snapshot.catalogue.offers.removed)
            orders.append(({"user_id": user, "allow_repeats": True}, set(items)))
            if unseen := set(items) - {snapshot.catalogue.ids[row] for row in past.items}:
                new.append(({"user_id": user}, unseen))
    for _, items in lines.group_by("InvoiceNo", maintain_order=True).agg("StockCode").rows():
        if len(items := sorted(set(items))) >= 3:
            hidden, *others = draw.sample(items, min(len(items), 6))
            cart = [{"item_id": item, "order_id": "cart"} for item in others]
            carts.append(({"history": cart}, {hidden}))
    return {"next order": orders, "its new items": new, "cart": carts[:CARTS]}


def _ndcg(hits, wanted):
    gains = 1 / np.log2(np.arange(2, 12))
    return gains[: len(hits)] @ hits / gains[:wanted].sum()


def _has_three_of_a_family(shelf):
    """Three titles that begin, or end, with the same two words other than "SET OF" and its like.
    r3rec uses no such rule."""
    titles = [item["title"].split() for item in shelf]
    pairs = (end for own in titles for end in {tuple(own[:2]), tuple(own[-2:])})
    ends = Counter(pair for pair in pairs if "OF" not in pair)
    return max(ends.values(), default=0) >= 3
