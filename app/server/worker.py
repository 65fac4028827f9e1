"""One worker: it opens the index, and takes no connection before it is warm."""

import gc
import logging
import os
import sys
import threading
import time
from contextlib import suppress

from fastapi import FastAPI
from threadpoolctl import threadpool_limits
from uvicorn.config import STARTUP_FAILURE

from r3rec.data.errors import R3RecError
from r3rec.graph.batch import answer_together
from r3rec.nodes.block import Context
from r3rec.recommender import Recommender
from r3rec.server.processes import end_with_parent, start_logging
from r3rec.server.routes import create_app
from r3rec.server.service import Service
from r3rec.server.settings import ServerSettings
from r3rec.stores import posts
from r3rec.stores.index import Index

FOLLOW_EVERY = 1.0
log = logging.getLogger("r3rec")


def start(settings: ServerSettings) -> FastAPI:
    end_with_parent()
    start_logging()
    # Workers share the cores, so a library's own threads would only compete with them.
    os.environ.update(OMP_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")
    threadpool_limits(1)
    try:
        recommender = Recommender.open(settings.index, llm=settings.llm)
        recommender.index.pinned = 1  # no request here comes back for an earlier version
        _warm(recommender.index, with_encoder=not settings.lazy_encoder)
    except R3RecError as error:
        log.error("%s", error)
        sys.exit(STARTUP_FAILURE)
    threading.Thread(target=_follow, args=[recommender.index], daemon=True).start()
    app = create_app(Service(recommender, settings), settings.keys)
    gc.collect()
    gc.freeze()  # or each full collection would stop all requests to walk the libraries
    log.info("A worker is ready.")
    return app


def _warm(index: Index, with_encoder: bool) -> None:
    snapshot = index.settled()
    snapshot.warm()
    history = snapshot.catalogue.ids[:3]
    requests = [{}, {"history": history}, {"user_id": next(snapshot.log.user_ids(), None)}]
    for together in (requests, *([request] for request in requests)):
        answer_together(together, lambda: Context(snapshot))
    posts.warm(snapshot)
    if with_encoder:
        try:
            snapshot.encoder.encode(["warm"])
        except R3RecError as error:
            log.warning("Queries and new items will fail. %s", error)


def _follow(index: Index) -> None:
    """So that the first request after a quiet spell finds nothing left to load."""
    while True:
        time.sleep(FOLLOW_EVERY)
        with suppress(R3RecError, RuntimeError):  # the next request reports it; or it is the end
            index.snapshot()
