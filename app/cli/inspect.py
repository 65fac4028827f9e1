"""The command that shows how files would be read."""

import io
import sys
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Annotated, Any

import typer

from r3rec.cli import read_options as read
from r3rec.cli.options import EventFiles, ItemFiles

if TYPE_CHECKING:
    import polars as pl

    from r3rec.data.dataset import Dataset

CELL_WIDTH = 40


def inspect(
    events: EventFiles = None,
    items: ItemFiles = None,
    rows: Annotated[int, typer.Option(min=0, help="How many cleaned rows to show.")] = 5,
    column: read.ColumnOption = None,
    attribute: read.AttributeOption = None,
    polarity: read.PolarityOption = None,
    day_first: read.DayFirstOption = None,
    rating_scale: read.RatingScaleOption = None,
    encoding: read.EncodingOption = None,
) -> None:
    """Show how files would be read. It gives columns, rows and warnings, and builds nothing."""
    from r3rec.cli.console import plain
    from r3rec.data.feedback import Kind
    from r3rec.data.language import default_encoder
    from r3rec.data.reading import read_dataset
    from r3rec.signals.events import is_in_the_future

    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe's code page may lack a title's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    options = read.read_options(column, polarity, day_first, rating_scale, encoding, attribute)
    reading = read_dataset(events or None, items or None, options)
    dataset = reading.dataset
    warnings = [note for note in reading.notes if note.startswith("warning: ")]
    print(*(plain(note) for note in reading.notes if note not in warnings), sep="\n")

    kinds = dataset.kinds().replace_strict({kind.value: kind.name.lower() for kind in Kind})
    shown = dataset.events.drop("key", "bare_key").with_columns(kinds.alias("read as"))
    _show(shown.head(rows))
    shown = dataset.items.select("item_id", "title", "categories", "description").head(rows)
    _show(shown.join(dataset.attributes, "item_id", "left", maintain_order="left"))

    lines = [*_event_counts(dataset, kinds), *_item_counts(dataset)]
    lines.append(f"Default encoder: {default_encoder(dataset.items)}")
    lines += warnings
    if ahead := is_in_the_future(dataset.events["timestamp"]).sum():
        lines.append(f"warning: events that are dated in the future: {ahead:,}")
    print("", *map(plain, lines), sep="\n")


def _event_counts(dataset: Dataset, kinds: pl.Series) -> list[str]:
    from r3rec.cli.console import counted
    from r3rec.data.text import SESSION_PREFIX

    events = dataset.events
    if events.is_empty():
        return []
    users = events["user_id"].unique()
    guests = int(users.str.starts_with(SESSION_PREFIX).sum())
    visits = {noun: events[f"{noun}_id"].drop_nulls().n_unique() for noun in ("order", "session")}
    counts = {"event": events.height, "user": len(users) - guests, "guest": guests, **visits}
    by_kind = sorted(kinds.value_counts().iter_rows(), key=lambda pair: (-pair[1], pair[0]))
    lines = [
        ", ".join(counted(number, noun) for noun, number in counts.items() if number),
        "Read as: " + ", ".join(f"{number:,} {kind}" for kind, number in by_kind),
    ]
    if (times := events["timestamp"]).count():
        lines.append(f"From {_time(times.min())} to {_time(times.max())}")
    return lines


def _item_counts(dataset: Dataset) -> list[str]:
    from r3rec.cli.console import counted

    items, attributes = dataset.items, dataset.attributes
    counts = {
        "with a title": (items["title"] != "").sum(),
        "with categories": (items["categories"].list.len() > 0).sum(),
        "with a description": (items["description"] != "").sum(),
    }
    for cells in attributes.drop("item_id"):
        if cells.name in ("in_stock", "published"):
            counts[f"not {cells.name.replace('_', ' ')}"] = (~cells).sum()
        elif cells.name == "product":
            variants = cells.drop_nulls().filter(cells.drop_nulls().is_duplicated())
            counts[f"variants of {counted(variants.n_unique(), 'product')}"] = len(variants)
        else:
            counts[f"with {cells.name}"] = cells.count()
    parts = [f"{number:,} {what}" for what, number in counts.items() if number]
    return [", ".join([counted(items.height, "item"), *parts])]


def _show(frame: pl.DataFrame) -> None:
    """As a table, without the columns that are empty in these rows."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from r3rec.cli.console import plain

    cells = {column.name: [_cell(v, column.name) for v in column.to_list()] for column in frame}
    cells = {name: texts for name, texts in cells.items() if any(texts)}
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name in cells:
        table.add_column(Text(plain(name)), overflow="fold")
    for row in zip(*cells.values(), strict=True):
        table.add_row(*(Text(plain(text)) for text in row))
    output = Console()
    output.width = output.width if output.is_terminal else 200
    if cells:
        output.print("", table)


def _cell(value: Any, name: str) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return _time(value) if name == "timestamp" else f"{value:.10g}"
    text = " | ".join(value) if isinstance(value, list) else str(value)
    return text if len(text) <= CELL_WIDTH else text[: CELL_WIDTH - 1] + "…"


def _time(seconds: Any) -> str:
    try:
        return f"{datetime.fromtimestamp(0, UTC) + timedelta(seconds=seconds):%Y-%m-%d %H:%M:%S}"
    except OverflowError:
        return f"{seconds:g} s"
