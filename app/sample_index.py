"""The index of the bundled sample, for the demo and for Studio."""

from contextlib import suppress
from pathlib import Path

from r3rec.cli.console import progress_bars
from r3rec.data.errors import StoreError
from r3rec.recommender import Recommender

FOLDER = Path("sample.index")


def open_sample(folder: Path = FOLDER) -> Recommender:
    """Builds it on first use."""
    with suppress(StoreError):
        return Recommender.open(folder)

    from r3rec.data.sample import sample_events, sample_items

    with progress_bars() as progress:
        return Recommender.build(sample_events(), sample_items(), index=folder, progress=progress)
