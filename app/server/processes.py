"""The worker processes, under Uvicorn's supervisor, which replaces one that dies."""

import fcntl
import gc
import logging
import multiprocessing
import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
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
log = logging.getLogger("r3rec")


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
            # systemd clears old files out of /tmp, unless their folder is locked.
            fcntl.flock(os.open(runtime, os.O_RDONLY), fcntl.LOCK_SH)
            yield listener


def run_workers(make_app: Callable[[], Any], listener: socket.socket, count: int) -> None:
    """Until SIGTERM or Ctrl-C. There is no access log, as a path can hold a user's id."""
    config = uvicorn.Config(
        partial(_worker, make_app),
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
    supervisor = _Supervisor(config, [listener])
    supervisor.run()
    if any(process.exitcode == STARTUP_FAILURE for process in supervisor.processes):
        raise R3RecError("A worker could not start.")


class _Supervisor(Multiprocess):
    def keep_subprocess_alive(self) -> None:
        # While this process holds a worker's end too, a ping to one that has just died waits on.
        for process in self.processes:
            process.child_conn.close()
        super().keep_subprocess_alive()


def _worker(make_app: Callable[[], Any]) -> Any:
    """One that cannot start ends the server, as the next would fail in the same way."""
    end_with_parent()
    start_logging()
    try:
        app = make_app()
    except Exception as error:
        log.error("%s", error, exc_info=not isinstance(error, R3RecError))
        raise SystemExit(STARTUP_FAILURE) from None
    gc.set_threshold(50_000)  # a batch makes thousands of dicts, and none of them is garbage yet
    log.info("A worker is ready.")
    return app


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
    log.setLevel(logging.INFO)
