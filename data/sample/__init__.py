"""A synthetic shop to try things on. Its products and shoppers are invented, so no figure
measured on it says anything about quality."""

from os import PathLike
from pathlib import Path

import polars as pl

from r3rec.data.sample.shoppers import Shop

__all__ = ["sample_events", "sample_items", "write_sample"]


def sample_items() -> pl.DataFrame:
    """item_id, title, categories, description, brand, price, stock, item_group_id."""
    return pl.read_csv(Path(__file__).with_name("items.csv"), infer_schema=False)


def sample_events(seed: int = 0, shoppers: int = 600) -> pl.DataFrame:
    """About 20 rated purchases a shopper, oldest first: user_id, item_id, timestamp, rating,
    order_id."""
    items = sample_items().select("item_id", "title", "categories", "item_group_id")
    shop = Shop(items.rows(), seed)
    orders = [(f"u{n}", lines) for n in range(1, shoppers + 1) for lines in shop.next_shopper()]
    rows = [(user, *line, f"o{n}") for n, (user, lines) in enumerate(orders, 1) for line in lines]
    schema = {"user_id": str, "item_id": str, "timestamp": int, "rating": int, "order_id": str}
    return pl.DataFrame(rows, schema, orient="row").sort("timestamp", maintain_order=True)


def write_sample(folder: str | PathLike[str]) -> None:
    """Write events.csv and items.csv into a folder."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    sample_events().write_csv(Path(folder, "events.csv"))
    sample_items().write_csv(Path(folder, "items.csv"))
