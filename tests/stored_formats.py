"""The stored indexes, `stores/format-*.tar.xz`. Run this file to store one of today's format.

A released format's file is never made again: it stands for the indexes that users have.
"""

import json
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import polars as pl
from shop import history, scores

from r3rec import ReadOptions, Recommender, Settings
from r3rec.data.reading import read_dataset
from r3rec.data.sample import sample_events, sample_items
from r3rec.graph.index.writes import build_index
from r3rec.signals.ranking import ranker_training
from r3rec.stores import erasure, posts
from r3rec.stores.disk.folder import FORMAT

FOLDER = Path(__file__).with_name("stores")
KAYAK = {"item_id": "kayak", "title": "Inflatable Sea Kayak", "price": 310.5, "colour": "teal"}
POSTED = {"user_id": "poster", "item_id": "p4", "event": "view", "event_id": "once"}
BLEND = {"temperature": 1.5, "weight": 0.25}
REQUESTS = [
    {"user_id": "u3"},
    {"user_id": "fresh", "allow_repeats": True},
    {"history": ["p1", "p3"]},
    {"history": ["p40"], "shelf": "together"},
]


def unpacked(name, folder):
    with tarfile.open(FOLDER / name) as archive:
        archive.extractall(folder, filter="data")
    return next(folder.glob("*.index")), json.loads((folder / "expected.json").read_text())


def trees(recommender):
    ranker = recommender.index.snapshot().models.ranker
    return [len(model.forest.signals) for model in (ranker.this_visit, ranker.next_visit)]


def contents(recommender):
    """What users gave it, which no refit and no upgrade may change."""
    with recommender.index.reading() as database:
        truth = database.truth()
    histories = [
        [[item, int(sign)] for item, sign in history(recommender, user)]
        for user in ("u3", "fresh", "poster")
    ]
    return {"events": truth.events.to_dicts(), "items": truth.items, "histories": histories}


def edited_index(folder):
    """A third of the sample, and then one edit of each kind."""
    items = sample_items().head(110).with_columns(colour=pl.lit("grey"))
    events = sample_events().filter(pl.col("item_id").is_in(items["item_id"].to_list()))
    events.write_csv(folder / "events.csv")
    read = read_dataset(folder / "events.csv", items, ReadOptions(attributes=("colour",)))
    index = build_index(
        read.dataset,
        folder / "live.index",
        Settings(history_limit=60),
        layouts=read.layouts,
        tagger=lambda items: [["housewarming gift"] * (own["item_id"] == "p2") for own in items],
    )
    shop = Recommender(index)
    shop.forget("u2")  # first, as it writes a generation that would take in the other edits
    shop.add(items=[KAYAK, {"item_id": "p5", "title": "Walnut Chess Set", "price": 42}])
    shop.add(items={"item_id": "p6", "stock": 0})
    (folder / "day.csv").write_text(
        "user_id,item_id,event,quantity,order_id,timestamp\n"
        + "".join(
            f"{row},{events['timestamp'].max() + 60}\n"
            for row in ("fresh,kayak,purchase,2,n1", "fresh,p1,purchase,1,n1", "u3,p9,meh,,")
        )
    )
    shop.add(folder / "day.csv", reading=ReadOptions(polarity={"meh": -1}))
    posts.store(index, [[POSTED]])
    shop.remove(["p7", "p8"])
    shop.restore("p8")
    index.store_calibration("a model", BLEND)
    erasure.withdraw(index, ["u4"])
    return shop


def freeze():
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with patch.object(ranker_training, "MIN_EXAMPLES_FOR_TREES", 100):  # to keep it small
            edited_index(folder).close()
        with Recommender.open(folder / "live.index") as shop:
            assert all(trees(shop)), "The judge grew no trees: take more of the sample."
            answers = [(own, scores(shop.recommend(**own, k=1000))) for own in REQUESTS]
            expected = {"info": shop.info(), "contents": contents(shop), "trees": trees(shop)}
        (folder / "expected.json").write_text(json.dumps(expected | {"answers": answers}))
        with tarfile.open(path := FOLDER / f"format-{FORMAT}.tar.xz", "w:xz") as archive:
            for entry in sorted(folder.iterdir()):
                archive.add(entry, entry.name)
    print(f"Wrote {path}, {path.stat().st_size / 1e6:.1f} MB.")


if __name__ == "__main__":
    freeze()
