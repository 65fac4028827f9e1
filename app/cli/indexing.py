"""The commands that make and change an index."""

import json
from typing import Annotated

import typer

from r3rec.cli import llm_options as llm_
from r3rec.cli import read_options as read
from r3rec.cli.options import (
    AsJson,
    EventFiles,
    IndexFolder,
    ItemFiles,
    SettingPairs,
    open_index,
    setting_values,
    settings_from,
)

ItemIds = Annotated[list[str], typer.Option("--item", metavar="ID...")]


def build(
    index: IndexFolder,
    events: EventFiles = None,
    items: ItemFiles = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Overwrite an existing index.")
    ] = False,
    settings: SettingPairs = None,
    column: read.ColumnOption = None,
    polarity: read.PolarityOption = None,
    day_first: read.DayFirstOption = None,
    rating_scale: read.RatingScaleOption = None,
    encoding: read.EncodingOption = None,
    attribute: read.AttributeOption = None,
    llm: llm_.Model = None,
    llm_url: llm_.Url = None,
    llm_timeout: llm_.Timeout = None,
    llm_concurrency: llm_.Concurrency = None,
) -> None:
    """Build an index from events and a catalogue. With --llm, the model also tags the items."""
    from r3rec import Recommender
    from r3rec.cli.console import counted, progress_bars, say

    with progress_bars() as progress:
        built = Recommender.build(
            events or None,
            items or None,
            index=index,
            settings=settings_from(settings),
            reading=read.read_options(
                column, polarity, day_first, rating_scale, encoding, attribute
            ),
            replace=replace,
            tags=llm_.llm_settings(
                llm, url=llm_url, timeout=llm_timeout, concurrency=llm_concurrency
            ),
            progress=progress,
        )
    held = built.info()
    say(
        f"Built {index}: " + ", ".join(counted(held[f"{n}s"], n) for n in ("event", "user", "item"))
    )
    if held["removed_items"]:
        say(f"Removed, until `r3rec restore`: {counted(held['removed_items'], 'item')}.")


def add(
    index: IndexFolder,
    events: EventFiles = None,
    items: ItemFiles = None,
    column: read.ColumnOption = None,
    polarity: read.PolarityOption = None,
    day_first: read.DayFirstOption = None,
    rating_scale: read.RatingScaleOption = None,
    encoding: read.EncodingOption = None,
    attribute: read.AttributeOption = None,
) -> None:
    """Add events, and new or changed items, without retraining."""
    from r3rec.cli.console import counted, say

    options = read.read_options(column, polarity, day_first, rating_scale, encoding, attribute)
    added = open_index(index).add(events or None, items or None, reading=options)
    for note in added.notes:
        say(note)
    say(
        f"Added {counted(added.events, 'event')} and {counted(added.items, 'new or changed item')}."
    )
    if added.skipped_events:
        skipped = counted(added.skipped_events, "event")
        say(f"Skipped {skipped} that the index holds already, or has erased.")


def remove(index: IndexFolder, item: ItemIds) -> None:
    """Take items out of every result and all evidence."""
    from r3rec.cli.console import say

    open_index(index).remove(item)
    say(f"Removed {', '.join(item)}.")


def restore(index: IndexFolder, item: ItemIds) -> None:
    """Bring removed items back."""
    from r3rec.cli.console import say

    open_index(index).restore(item)
    say(f"Restored {', '.join(item)}.")


def forget(
    index: IndexFolder, user: Annotated[list[str], typer.Option("--user", metavar="ID...")]
) -> None:
    """Erase users from every file of the index."""
    from r3rec.cli.console import counted, progress_bars, say

    recommender = open_index(index)
    with progress_bars() as progress:
        events = counted(recommender.forget(user, progress=progress), "event")
    say(f"Erased {events}. `r3rec refit` also clears them from the trained weights.")


def refit(
    index: IndexFolder,
    settings: SettingPairs = None,
    polarity: read.PolarityOption = None,
    rating_scale: read.RatingScaleOption = None,
) -> None:
    """Train again on all stored events. This also mends damaged derived files."""
    from r3rec import Recommender
    from r3rec.cli.console import progress_bars, say
    from r3rec.graph.index.opening import upgraded_index

    values, reading = (
        setting_values(settings),
        read.read_options(None, polarity, None, rating_scale),
    )
    with progress_bars() as progress:
        recommender = Recommender(upgraded_index(index, progress=progress))
        recommender.refit(settings=values, reading=reading, progress=progress)
    say(f"Refitted {index}.")


def info(index: IndexFolder, as_json: AsJson = False) -> None:
    """Say what an index holds, and how stale its models are."""
    from r3rec.cli.console import plain

    held = open_index(index).info()
    if as_json:
        print(json.dumps(held))
        return
    settings = held.pop("settings")
    for name, value in {**held, **settings}.items():
        shown = ", ".join(map(str, value)) if isinstance(value, list) else value
        shown = "none" if shown in ("", None) else shown
        print(plain(f"{name:<18}{shown}"))
