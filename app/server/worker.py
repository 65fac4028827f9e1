"""One worker: it opens the index, and takes no connection before it is warm."""

import ctypes
import gc
import logging
import os
import threading
import time
from contextlib import suppress
from importlib import import_module
from itertools import count
from typing import get_args

from fastapi import FastAPI
from threadpoolctl import threadpool_limits

from r3rec.data.errors import R3RecError
from r3rec.data.request import Shelf
from r3rec.graph.batch import answer_together
from r3rec.nodes.block import Context
from r3rec.recommender import Recommender
from r3rec.server.routes import create_app
from r3rec.server.service import Service
from r3rec.server.settings import ServerSettings
from r3rec.stores import posts
from r3rec.stores.index import Index
from r3rec.stores.items.query_encoder import encode_query
from r3rec.stores.snapshot import Snapshot

FOLLOW_EVERY = 1.0
TRIM_EVERY, COLLECT_ALL_EVERY = 10, 120
log = logging.getLogger("r3rec")


def start(settings: ServerSettings) -> FastAPI:
    # Workers share the cores, so a library's own threads would only compete with them.
    os.environ.update(OMP_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")
    threadpool_limits(1)
    for library in ("chromadb", "onnxruntime"):
        import_module(library)
    gc.freeze()  # or each full collection would stop all requests to walk the libraries
    recommender = Recommender.open(settings.index, llm=settings.llm)
    recommender.index.pinned = 1  # no request here comes back for an earlier version
    _warm(recommender.index.settled())
    following = recommender.index, recommender.index.snapshot().generation
    threading.Thread(target=_follow, args=following, daemon=True).start()
    return create_app(Service(recommender, settings), settings.keys)


def _warm(snapshot: Snapshot) -> None:
    """Load each kernel, and build each look-up, that a request could otherwise wait for."""
    snapshot.warm()
    who = {"user_id": next(snapshot.log.user_ids(), None), "history": snapshot.catalogue.ids[:3]}
    requests = [{}, {**who, "variety": 0.5}, *({**who, "shelf": own} for own in get_args(Shelf))]
    answer_together(requests, lambda: Context(snapshot))
    posts.warm(snapshot)
    try:
        encode_query(snapshot.encoder, "gift")
    except R3RecError as error:
        log.warning("Queries and new items will fail. %s", error)
    else:
        answer_together([{**who, "query": "gift", "avoid": ["red"]}], lambda: Context(snapshot))


def _follow(index: Index, generation: str) -> None:
    """So that the first request after a quiet spell, or a refit, finds nothing left to load."""
    # glibc keeps freed memory for the thread that had it, so a worker would seem to grow.
    trim = getattr(ctypes.CDLL(None), "malloc_trim", lambda keep: None)
    for turn in count(1):
        time.sleep(FOLLOW_EVERY)
        gc.collect(1 if turn % COLLECT_ALL_EVERY else 2)  # a few cycles can hold large arrays
        if turn % TRIM_EVERY == 0:
            trim(0)
        # The next request reports it, or the process is ending.
        with suppress(R3RecError, OSError, RuntimeError):
            if index.snapshot().generation != generation:
                generation = index.snapshot().generation
                _warm(index.snapshot())
