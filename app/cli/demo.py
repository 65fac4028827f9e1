"""The `demo` command."""

from pathlib import Path
from typing import Annotated

import typer


def demo(
    index: Annotated[Path, typer.Option(metavar="DIR", help="Where it goes.")] = Path(
        "sample.index"
    ),
) -> None:
    """Build a synthetic shop, and show explained recommendations."""
    from r3rec.cli.console import show_result
    from r3rec.data.errors import InputError
    from r3rec.data.sample import sample_items
    from r3rec.sample_index import open_sample

    recommender = open_sample(index)
    item = sample_items().row(0, named=True)
    held = recommender.index.snapshot()
    if not (held.log.find("u1") and held.catalogue.find(item["item_id"]) is not None):
        raise InputError(f"{index} holds another index than the sample's. Name a new folder.")
    print("The sample is synthetic: an invented catalogue, and generated shoppers.")
    print("\nFor the regular customer u1:")
    show_result(recommender.recommend(user_id="u1", k=5))
    print(f"For a new visitor who has just looked at “{item['title']}”:")
    show_result(recommender.recommend(history=[item["item_id"]], k=5))
