"""The figures of docs/shelves.md.

python scripts/shelves.py MEASURE INDEX [--data DIR]

An index is built as that page says. `search` and `dislike_cost` build their own, if there is none.
"""

import argparse
import random
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import polars as pl
from shelves_dislikes import build_on_earlier_ratings, dislike_cost
from shelves_reasons import faithful, reasons
from shelves_users import SEED, some_users, top_ids
from shelves_variety import variety

from r3rec import Recommender
from r3rec.evals.po4isr_files import read_csv_rows
from r3rec.signals.paper.terms import words_in


def interval(differences):
    return f"± {1.96 * np.std(differences) / len(differences) ** 0.5:.3f}"


def doormats(rec, data):
    """On Online Retail, December 2010."""
    last_line = {"history": ["20685"]}
    for request in (
        {"user_id": "16520"},
        {"user_id": "16520", **last_line},
        last_line,
        {**last_line, "shelf": "similar"},
        {**last_line, "shelf": "together"},
    ):
        counts = [
            sum("DOORMAT" in item["title"] for item in answer["recommendations"])
            for answer in rec.recommend_many([request, {**request, "avoid": ["doormat"]}])
        ]
        print(f"{request}: {counts[0]} doormats of 10, and {counts[1]} with avoid")


def dislikes(rec, data):
    """On ml-latest-small: each user gives half a star to five of a genre's 100 most rated films."""
    folder, users = data / "ml-latest-small", some_users(rec, 200)
    genres = dict(
        pl.read_csv(folder / "movies.csv", infer_schema=False)["movieId", "genres"].rows()
    )
    films = pl.read_csv(folder / "ratings.csv", infer_schema=False)["movieId"]
    by_audience = [film for film, _ in Counter(films).most_common()]
    before, draw = top_ids(rec, [{"user_id": user} for user in users]), random.Random(SEED)
    for genre in ("Sci-Fi", "Comedy", "Drama", "Horror", "Animation", "Romance"):
        pool, requests = [film for film in by_audience if genre in genres[film]][:100], []
        for user, shown in zip(users, before, strict=True):
            rated = draw.sample([film for film in pool if film not in shown], 5)
            requests.append(
                {"user_id": user, "history": [{"item_id": f, "rating": 0.5} for f in rated]}
            )
        shares = [
            np.mean([genre in genres[film] for shelf in shelves for film in shelf])
            for shelves in (before, top_ids(rec, requests))
        ]
        print(f"{genre}: {shares[0]:.1%} of the top 10s, then {shares[1]:.1%}")


def bundles(data):
    """The catalogue of all three domains, and each intent phrase with its bundle's items."""
    items, queries = [], []
    for raw in sorted((data / "po4isr/Dataset/DataProcess/bundle/raw_data").iterdir()):
        categories, members = dict(read_csv_rows(raw / "item_categories.csv")), defaultdict(set)
        items += [
            {"item_id": f"{raw.name}-{item}", "title": title, "categories": categories.get(item)}
            for item, title in read_csv_rows(raw / "item_titles.csv")
        ]
        for bundle, item in read_csv_rows(raw / "bundle_item.csv"):
            members[bundle].add(f"{raw.name}-{item}")
        intents = read_csv_rows(raw / "bundle_intent.csv")
        queries += [(text, members[bundle]) for bundle, text in intents if text.strip()]
    return items, queries


def search(rec, data):
    """No events are given, so only the text counts. The baselines read the same text."""
    from rank_bm25 import BM25Plus

    snapshot, queries = rec.index.snapshot(), bundles(data)[1]
    catalogue, texts = snapshot.catalogue, sorted({text for text, _ in queries})
    items = map(catalogue.words, range(len(catalogue)))
    model = BM25Plus([words_in(" ".join([own.title, *own.categories])) for own in items], delta=0)
    by_word = {word: model.get_scores([word]) for word in {w for t in texts for w in words_in(t)}}

    def best(scores):
        return [catalogue.ids[row] for row in np.argsort(-scores, kind="stable")[:10]]

    vectors = catalogue.table.columns["text"]
    found = {
        "r3rec": top_ids(rec, [{"query": text} for text in texts]),
        "dense alone": [best(vectors @ own) for own in snapshot.encoder.encode(texts)],
        "BM25 alone": [best(sum(map(by_word.get, words_in(t)), 0 * vectors[:, 0])) for t in texts],
    }
    print(f"{len(queries)} bundles, {len(texts)} phrases, {len(catalogue)} items")
    recalls = {}
    for name, lists in found.items():
        shelves = dict(zip(texts, map(set, lists), strict=True))
        recalls[name] = np.array([len(shelves[text] & own) / len(own) for text, own in queries])
        lead = recalls["r3rec"] - recalls[name]
        print(
            f"{name}: Recall@10 {recalls[name].mean():.3f},",
            f"r3rec {lead.mean():+.3f} {interval(lead)}",
        )


if __name__ == "__main__":
    known = doormats, dislikes, dislike_cost, search, faithful, reasons, variety
    measures = {measure.__name__: measure for measure in known}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("index", type=Path)
    parser.add_argument("--data", type=Path, default=Path("data"))
    given = parser.parse_args()
    if given.measure == "search" and not given.index.exists():
        Recommender.build(items=bundles(given.data)[0], index=given.index).close()
    if given.measure == "dislike_cost" and not given.index.exists():
        build_on_earlier_ratings(given.data, given.index).close()
    with Recommender.open(given.index) as opened:
        measures[given.measure](opened, given.data)
