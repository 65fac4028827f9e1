"""The worker processes, under Uvicorn's supervisor, which replaces one that dies."""

import logging
import multiprocessing
import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from r3rec.data.errors import InputError, R3RecError

RUNTIME = "PROMETHEUS_MULTIPROC_DIR"
"""Names the folder where one server's processes leave their counts and their status."""
KEEP_ALIVE = 75
"""Longer than a proxy's, so that the proxy never sends into a connection that is closing."""
DRAIN_SECONDS = 25
UNRESPONSIVE_SECONDS = 120


@contextmanager
def listening(host: str, port: int) -> Iterator[socket.socket]:
    """It accepts nothing until a worker is warm."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            listener.bind((host, port))
        except OSError as error:
            raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
        with TemporaryDirectory(prefix="r3rec-") as runtime:
            os.environ[RUNTIME] = runtime
            yield listener


def run_workers(make_app: Callable[[], Any], listener: socket.socket, count: int) -> None:
    """Until SIGTERM or Ctrl-C. There is no access log, as a path can hold a user's id."""
    config = uvicorn.Config(
        make_app,
        factory=True,
        workers=count,
        ws="none",
        lifespan="on",
        log_config=None,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE,
        timeout_lame_duck=1,
        timeout_graceful_shutdown=DRAIN_SECONDS,
        timeout_worker_healthcheck=UNRESPONSIVE_SECONDS,
    )
    supervisor = Multiprocess(config, [listener])
    supervisor.run()
    if any(process.exitcode == STARTUP_FAILURE for process in supervisor.processes):
        raise R3RecError("A worker could not start.")


def end_with_parent() -> None:
    """Or the children of a supervisor that was killed would keep its port and its locks."""

    def watch(parent: Any) -> None:
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)

    if parent := multiprocessing.parent_process():
        threading.Thread(target=watch, args=[parent], daemon=True).start()


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s [%(process)d] %(message)s"))
    for name in ("r3rec", "uvicorn"):
        logging.getLogger(name).addHandler(handler)
    logging.getLogger("r3rec").setLevel(logging.INFO)
