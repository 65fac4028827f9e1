"""Batch recommendation on a Ray cluster whose nodes all see the index at the same path."""

import logging
import os
import socket
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from r3rec.data.errors import InputError, R3RecError, StoreError
from r3rec.data.result import Failure, Result
from r3rec.graph.batch import run_batch
from r3rec.nodes.block import Context
from r3rec.stores.index import Index

CHUNK = 256
RETRIES = 5


def stream_on_ray(
    address: str, index: Index, requests: Iterable[Any]
) -> Iterator[Result | Failure]:
    """The answers of a local run, in order. Ray runs a lost worker's requests again elsewhere."""
    ray = _connect(address)
    task = ray.remote(max_retries=RETRIES)(_answer)
    waiting = iter(requests)
    running: deque[Any] = deque()
    try:
        in_flight = 2 * max(int(ray.cluster_resources().get("CPU", 1)), 1)
        while True:
            while len(running) < in_flight and (chunk := list(islice(waiting, CHUNK))):
                running.append(task.remote(index.folder, index.chroma_url, chunk))
            if not running:
                return
            yield from ray.get(running.popleft())
    except ray.exceptions.RayError as error:
        cause = str(getattr(error, "cause", error)).partition("\n")[0]
        raise StoreError(f"The Ray cluster could not answer: {cause}") from error
    finally:
        ray.shutdown()


def _connect(address: str) -> Any:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise InputError("--ray needs the `ray` extra: pip install '.[ray]'") from None
    try:
        if port := (server := urlsplit(address if "//" in address else f"//{address}")).port:
            # Ray itself keeps knocking at a dead address for many minutes.
            socket.create_connection((server.hostname, port), timeout=10).close()
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        raise R3RecError(f"Cannot reach a Ray cluster at {address}.") from error
    return ray


def _answer(index: Path, chroma_url: str | None, requests: list[Any]) -> list[Result | Failure]:
    opened = _opened(index, chroma_url)
    return run_batch(requests, lambda: Context(opened.snapshot()))


@cache
def _opened(index: Path, chroma_url: str | None) -> Index:
    return Index(index, chroma_url)
