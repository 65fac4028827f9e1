"""The dense view of the user memory. It holds vectors under their row numbers, and no text."""

import os
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import urlsplit

import numpy as np

from r3rec.data.errors import R3RecError, StoreError
from r3rec.signals.numeric.arrays import NONE, Floats, Ints, padded

BATCH = 5000
HNSW = {"space": "ip", "ef_construction": 64, "ef_search": 48, "sync_threshold": 2}
SERVER_SECONDS = 30
_ONE_AT_A_TIME = threading.RLock()  # Chroma's registry of clients is not safe across threads
_OF_THE_PARENT: list[Any] = []


class UnwritableError(StoreError):
    """Embedded Chroma writes whenever it opens, which a full or read-only disk does not allow."""


class DenseView(Protocol):
    def nearest(self, queries: Floats, count: int) -> Ints:
        """Queries × the rows with the highest dot product, padded with NONE."""

    def close(self) -> None: ...


class ExactView:
    """For where Chroma cannot open, and for a generation whose collection has been deleted."""

    def __init__(self, vectors: Callable[[], Floats]) -> None:
        self._load = vectors

    def nearest(self, queries: Floats, count: int) -> Ints:
        if not len(self._vectors):
            return np.full((len(queries), count), NONE)
        scores = queries @ self._vectors.T
        rows = np.argpartition(-scores, min(count, scores.shape[1]) - 1)[:, :count]
        order = np.argsort(-np.take_along_axis(scores, rows, 1), kind="stable")
        return padded(np.take_along_axis(rows, order, 1), count, NONE)

    def close(self) -> None:
        pass

    @cached_property
    def _vectors(self) -> Floats:
        return self._load()


class ChromaView:
    """A collection that is written once: embedded in a folder, or on the server at a URL."""

    def __init__(self, place: Path | str, name: str, vectors: Floats | None = None) -> None:
        """Opens the collection, or creates it from `vectors`."""
        self._place, self._name = place, name
        self._open(vectors)

    def nearest(self, queries: Floats, count: int) -> Ints:
        if self._process != os.getpid():
            self._open()
        rows = np.full((len(queries), count), NONE)
        with _explained(self._place):
            for start in range(0, len(queries) if self.size else 0, BATCH):
                asked = queries[start : start + BATCH]
                found = self._collection.query(asked, n_results=min(count, self.size), include=[])
                for own, keys in zip(rows[start:], found["ids"], strict=False):
                    own[: len(keys)] = keys
        return rows

    def close(self) -> None:
        self._release()

    def _open(self, vectors: Floats | None = None) -> None:
        with _explained(self._place):
            client = _client(self._place)
            self._release = weakref.finalize(self, _close, client, os.getpid())
            if vectors is None:
                self._collection = client.get_collection(self._name, embedding_function=None)
            else:
                self._collection = client.create_collection(
                    self._name, configuration={"hnsw": HNSW}, embedding_function=None
                )
                for start in range(0, len(vectors), BATCH):
                    batch = vectors[start : start + BATCH]
                    self._collection.add([str(start + row) for row in range(len(batch))], batch)
            self.size: int = self._collection.count()
            self._process = os.getpid()


class OutlivingView:
    """Chroma, until a newer generation deletes the collection under a request that still reads."""

    def __init__(
        self, chroma: ChromaView, exact: ExactView, is_current: Callable[[], bool]
    ) -> None:
        self._view: DenseView = chroma
        self._exact, self._is_current = exact, is_current
        self.close = chroma.close

    def nearest(self, queries: Floats, count: int) -> Ints:
        try:
            return self._view.nearest(queries, count)
        except StoreError:
            if self._is_current():
                raise
            self._view = self._exact
            return self._view.nearest(queries, count)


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
    with _ONE_AT_A_TIME:
        return _embedded_client(place) if isinstance(place, Path) else _server_client(place)


def _embedded_client(folder: Path) -> Any:
    import chromadb
    from chromadb.api.shared_system_client import SharedSystemClient

    if not folder.parent.is_dir():  # Chroma would make it again
        raise FileNotFoundError(f"{folder.parent} is missing")
    was_open = str(folder) in SharedSystemClient._identifier_to_system
    try:
        return chromadb.PersistentClient(folder, _settings()())
    except BaseException:
        if not was_open:  # a start that failed stays registered, and fails each later one
            SharedSystemClient._identifier_to_system.pop(str(folder), None)
        raise


def _server_client(place: str) -> Any:
    import chromadb
    import httpx

    url = urlsplit(place)
    if url.scheme not in ("http", "https") or not url.hostname or url.username or url.query:
        raise StoreError("The Chroma server's URL must look like http://localhost:8000.")
    # The client has no setting for a time-out, and calls the server before one can be put in.
    address = place.rstrip("/").removesuffix("/api/v2")
    httpx.get(f"{address}/api/v2/heartbeat", timeout=SERVER_SECONDS).raise_for_status()
    client: Any = chromadb.HttpClient(address, ssl=url.scheme == "https", settings=_settings()())
    client._server._session.timeout = SERVER_SECONDS
    return client


@cache
def _settings() -> Any:
    from chromadb.config import Settings

    class WithoutEnvironment(Settings):
        """`CHROMA_*` variables, meant for another program, would send the vectors elsewhere."""

        anonymized_telemetry: bool = False

        @classmethod
        def settings_customise_sources(cls, *kinds: Any, **sources: Any) -> tuple[Any, ...]:
            return (sources["init_settings"],)

    return WithoutEnvironment


def _close(client: Any, process: int) -> None:
    if process != os.getpid():
        _OF_THE_PARENT.append(client)
        return
    with _ONE_AT_A_TIME, suppress(KeyError):
        client.close()


def _after_fork() -> None:
    """A client's threads stay in the parent, so a child must neither use nor stop one."""
    global _ONE_AT_A_TIME
    _ONE_AT_A_TIME = threading.RLock()
    if registry := sys.modules.get("chromadb.api.shared_system_client"):
        _OF_THE_PARENT.append(registry.SharedSystemClient._identifier_to_system)
        registry.SharedSystemClient.clear_system_cache()


os.register_at_fork(after_in_child=_after_fork)


@contextmanager
def _explained(place: Path | str) -> Iterator[None]:
    try:
        yield
    except R3RecError:
        raise
    except BaseException as error:  # Chroma raises its own errors, httpx's, and bare ones
        # Its Rust half panics if a rewrite deletes the folder under it, and that is no Exception.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        cause = str(error).partition("\n")[0] or type(error).__name__
        if isinstance(place, Path):
            is_unwritable = "disk is full" in cause or "readonly database" in cause
            raise (UnwritableError if is_unwritable else StoreError)(
                f"Cannot use the user memory in {place}: {cause}. Check the disk's free space and "
                "permissions. If a file is damaged, `r3rec refit` writes it again."
            ) from error
        raise StoreError(f"Cannot use the Chroma server at {place}: {cause}") from error
