"""The index of the bundled sample, for the demo and for Studio."""

from contextlib import suppress
from pathlib import Path

from r3rec.data.errors import StoreError
from r3rec.graph.index.progress import Progress
from r3rec.recommender import Recommender

FOLDER = Path("sample.index")


def open_sample(folder: Path, progress: Progress) -> Recommender:
    """Builds it on first use."""
    with suppress(StoreError):
        return Recommender.open(folder, progress=progress)

    from r3rec.data.sample import sample_events, sample_items

    return Recommender.build(sample_events(), sample_items(), index=folder, progress=progress)
