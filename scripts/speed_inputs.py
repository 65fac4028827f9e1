"""The inputs of the speed benchmark, as a user's files."""

import random
from collections import Counter
from pathlib import Path

import polars as pl

from r3rec.data.dataset import Dataset
from r3rec.data.sample import write_sample
from r3rec.evals.po4isr import load_benchmark

NAMES = ("sample", "ml-latest-small", "online-retail", "games", "games-x10")
COPIES = 10
LIKE_FREQUENCY = 20


def write_inputs(name: str, data: Path, folder: Path) -> tuple[Path, Path | None]:
    """The events' file or folder, and the items' file."""
    if name == "online-retail":
        return data / "online-retail-2011", None
    if name == "ml-latest-small":
        return data / name / "ratings.csv", data / name / "movies.csv"
    files = folder / "events.csv", folder / "items.csv"
    if name == "sample":
        write_sample(folder)
        return files
    games = load_benchmark("games", data).dataset
    copies = [_shop(games, number) for number in range(COPIES if name == "games-x10" else 1)]
    events, items = (pl.concat(frames) for frames in zip(*copies, strict=True))
    events.sort("place", maintain_order=True).drop("place").write_csv(files[0])
    items.write_csv(files[1])
    return files


def _shop(games: Dataset, number: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Games with ids of its own and, after the first, words swapped for ones about as frequent.

    Plain copies would share their keyphrases and sketches, and cost far less than real data.
    """
    titles = [title.split() for title in games.items["title"]]
    words = [word for word, _ in Counter(w for title in titles for w in title).most_common()]
    swaps, draw = {}, random.Random(number)
    for start in range(0, len(words), LIKE_FREQUENCY):
        block = words[start : start + LIKE_FREQUENCY]
        swaps.update(zip(block, draw.sample(block, len(block)) if number else block, strict=True))
    events = games.events.with_row_index("place").select(
        "place", pl.col("user_id", "item_id") + f"-{number}"
    )
    swapped = [" ".join(swaps[word] for word in title) for title in titles]
    return events, games.items.select(pl.col("item_id") + f"-{number}", title=pl.Series(swapped))
