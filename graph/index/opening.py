"""Opening an index of any released format."""

from os import PathLike, environ
from pathlib import Path

from r3rec.graph.index.progress import Progress
from r3rec.stores.disk.folder import FORMAT, format_of
from r3rec.stores.index import Index


def chroma_server(url: str | None) -> str | None:
    return url or environ.get("R3REC_CHROMA_URL") or None


def upgraded_index(
    folder: str | PathLike[str], chroma_url: str | None = None, progress: Progress | None = None
) -> Index:
    """Nothing of it is loaded yet."""
    index = Index(Path(folder), chroma_server(chroma_url))
    if format_of(index.folder) < FORMAT:
        from r3rec.graph.index.writes import upgrade_index

        upgrade_index(index, progress)
    return index
