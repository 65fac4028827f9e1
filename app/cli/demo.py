"""The `demo` command."""

from pathlib import Path
from typing import Annotated, Any

import typer


def demo(
    index: Annotated[Path, typer.Option(metavar="DIR", help="Where it goes.")] = Path(
        "sample.index"
    ),
) -> None:
    """Build a synthetic shop, and show explained recommendations."""
    from r3rec.cli.console import progress_bars, show_result
    from r3rec.data.errors import InputError
    from r3rec.data.sample import sample_items
    from r3rec.sample_index import open_sample

    with progress_bars() as progress:
        recommender = open_sample(index, progress)
    item = sample_items().row(0, named=True)
    held = recommender.index.snapshot()
    if not (held.log.find("u1") and held.catalogue.find(item["item_id"]) is not None):
        raise InputError(f"{index} holds another index than the sample's. Name a new folder.")
    print("The sample is synthetic: an invented catalogue, and generated shoppers.")
    machine, title = [item["item_id"]], f"“{item['title']}”"
    requests: dict[str, Any] = {
        "For the regular customer u1": {"user_id": "u1"},
        f"For a new visitor who has just looked at {title}": {"history": machine},
        "What goes with it, under 20": {
            "history": machine,
            "shelf": "together",
            "where": {"price": {"$lt": 20}},
        },
        "In place of the “Nonstick Omelette Pan”": {"history": ["p14"], "shelf": "similar"},
        "What u272 may have run out of": {"user_id": "u272", "shelf": "again", "k": 2},
        "Trending, one of each brand": {"shelf": "trending", "max_per": {"brand": 1}},
        "u1 asks for “something for the garden”, but no houseplants": {
            "user_id": "u1",
            "query": "something for the garden",
            "avoid": ["Houseplants"],
        },
        "Why not these, for u1?": {"user_id": "u1", "candidates": ["p1", "p161"]},
    }
    for heading, request in requests.items():
        print(f"\n{heading}:", flush=True)
        show_result(recommender.recommend(**{"k": 3, **request}))
