"""The dense view of the user memory. It holds vectors under their row numbers, and no text."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import urlsplit

import numpy as np

from r3rec.data.errors import R3RecError, StoreError
from r3rec.signals.numeric.arrays import Floats, top

BATCH = 5000
# A wide search, because Chroma builds a different graph each time and results should not differ.
HNSW = {"space": "ip", "ef_construction": 100, "ef_search": 160, "sync_threshold": 2}


class UnwritableError(StoreError):
    """Embedded Chroma writes whenever it opens, which a full or read-only disk does not allow."""


class DenseView(Protocol):
    def nearest(self, queries: Floats, count: int) -> list[list[int]]:
        """For each query, the rows of up to `count` vectors with the highest dot product."""


class ExactView:
    """For the build's replay, and where Chroma cannot open."""

    def __init__(self, vectors: Floats) -> None:
        self._vectors = vectors

    def nearest(self, queries: Floats, count: int) -> list[list[int]]:
        return [top(scores, count, -np.inf).tolist() for scores in queries @ self._vectors.T]


class ChromaView:
    """A collection that is written once: embedded in a folder, or on the server at a URL."""

    def __init__(self, place: Path | str, name: str, vectors: Floats | None = None) -> None:
        """Opens the collection, or creates it from `vectors`."""
        self._place = place
        with _explained(place):
            client = _client(place)
            self.close = weakref.finalize(self, client.close)
            if vectors is None:
                self._collection = client.get_collection(name, embedding_function=None)
            else:
                self._collection = client.create_collection(
                    name, configuration={"hnsw": HNSW}, embedding_function=None
                )
                self._fill(vectors)
            self.size: int = self._collection.count()

    def nearest(self, queries: Floats, count: int) -> list[list[int]]:
        if not self.size:
            return [[] for _ in queries]
        with _explained(self._place):
            found = self._collection.query(queries, n_results=min(count, self.size), include=[])
        return [list(map(int, keys)) for keys in found["ids"]]

    def _fill(self, vectors: Floats) -> None:
        for start in range(0, len(vectors), BATCH):
            batch = vectors[start : start + BATCH]
            self._collection.add([str(start + row) for row in range(len(batch))], batch)


def check_server(url: str) -> None:
    with _explained(url), _client(url) as client:
        client.heartbeat()


def drop_collections(url: str, prefix: str, keep: str) -> None:
    """Delete an index's other generations from a server."""
    with _explained(url), _client(url) as client:
        for collection in client.list_collections():
            if collection.name.startswith(prefix) and collection.name != keep:
                client.delete_collection(collection.name)


def _client(place: Path | str) -> Any:
    import chromadb
    from chromadb.config import Settings

    settings = Settings(anonymized_telemetry=False, _env_file=None)  # type: ignore[call-arg]
    if isinstance(place, Path):
        return chromadb.PersistentClient(place, settings)
    url = urlsplit(place)
    if url.scheme not in ("http", "https") or not url.hostname or url.username or url.query:
        raise StoreError("The Chroma server's URL must look like http://localhost:8000.")
    secure = url.scheme == "https"
    port = url.port or (443 if secure else 80)
    return chromadb.HttpClient(url.hostname, port, secure, settings=settings)


@contextmanager
def _explained(place: Path | str) -> Iterator[None]:
    try:
        yield
    except R3RecError:
        raise
    except Exception as error:  # Chroma raises its own errors, httpx's, and bare ones
        cause = str(error).partition("\n")[0] or type(error).__name__
        if isinstance(place, Path):
            is_unwritable = "disk is full" in cause or "readonly database" in cause
            raise (UnwritableError if is_unwritable else StoreError)(
                f"Cannot use the user memory in {place}: {cause}. Check the disk's free space and "
                "permissions. If a file is damaged, `r3rec refit` writes it again."
            ) from error
        raise StoreError(f"Cannot use the Chroma server at {place}: {cause}") from error
