"""The process that `r3rec serve` starts. It answers no request itself."""

import logging
from functools import partial
from typing import Any

from r3rec.graph.index.opening import upgraded_index
from r3rec.server.processes import listening, run_workers, start_logging
from r3rec.server.settings import ServerSettings
from r3rec.server.upkeep import upkeep

log = logging.getLogger("r3rec")


def serve(settings: ServerSettings) -> None:
    start_logging()
    index = upgraded_index(settings.index)
    index.manifest()
    if settings.llm:
        settings.llm.key()
    with listening(settings.host, settings.port) as listener, upkeep(index, settings.refit_every):
        host, port = listener.getsockname()[:2]
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        log.info("Serving %s at %s, once a worker is warm.", index.folder, url)
        run_workers(partial(_worker, settings), listener, settings.workers)


def _worker(settings: ServerSettings) -> Any:
    from r3rec.server.worker import start

    return start(settings)
