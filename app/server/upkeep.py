"""Refits and erasures. The supervisor runs them one at a time, each in a process of its own.

What is due stands in the index's database, so it survives a restart.
"""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Literal, TypedDict

import orjson

from r3rec.data.errors import R3RecError, StoreError
from r3rec.graph.index.opening import upgraded_index
from r3rec.server.processes import RUNTIME, end_with_parent, start_logging
from r3rec.stores.disk import folder as folders
from r3rec.stores.index import Index

Task = Literal["refit", "erasure"]
LOOK_EVERY = 0.5
FIRST_RETRY, LAST_RETRY = 10, 3600
NICENESS = 5
log = logging.getLogger("r3rec")


class Status(TypedDict):
    running: Task | None
    failures: int
    """In a row."""


def status() -> Status:
    try:
        return orjson.loads(_status_file().read_bytes())
    except FileNotFoundError:
        return Status(running=None, failures=0)


def ask_for_refit(index: Index) -> None:
    with index.writing() as database:
        database.advance(refit_asked=database.next_change())


def due(index: Index, refit_every: float | None, last_refit: float = 0) -> Task | None:
    """A refit erases too, and from the trained weights as well."""
    with index.reading() as database:
        fit, head = database.manifest().fit, database.head()
        age = time.time() - max(datetime.fromisoformat(fit.time).timestamp(), last_refit)
        is_stale = refit_every and age >= refit_every and database.has_changed_since(fit.cursor)
        if is_stale or head.refit_asked > fit.cursor.change:
            return "refit"
        return "erasure" if database.withdrawn() else None


@contextmanager
def upkeep(index: Index, refit_every: float | None) -> Iterator[None]:
    stop = threading.Event()
    thread = threading.Thread(target=_keep, args=(index, refit_every, stop), name="r3rec-upkeep")
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _keep(index: Index, refit_every: float | None, stop: threading.Event) -> None:
    failures, last_refit, refit_failed = 0, 0.0, False
    while not stop.wait(
        min(FIRST_RETRY * 2 ** (failures - 1), LAST_RETRY) if failures else LOOK_EVERY
    ):
        try:
            if not (task := due(index, refit_every, last_refit)):
                if failures:  # a command has done it
                    _put_status(None, failures := 0)
                continue
            if _is_being_rewritten(index):
                continue
            if refit_failed and _has_erasures(index):  # they must not wait for its cure
                task = "erasure"
            _put_status(task, failures)
            is_done = _run(task, index.folder, stop)
            refit_failed = task == "refit" and not is_done
            last_refit = time.time() if task == "refit" and is_done else last_refit
        except (R3RecError, OSError) as error:
            log.error("%s", error)
            is_done = False
        failures = 0 if is_done else min(failures + 1, 1000)
        with suppress(OSError):
            _put_status(None, failures)


def _has_erasures(index: Index) -> bool:
    with index.reading() as database:
        return bool(database.withdrawn())


def _is_being_rewritten(index: Index) -> bool:
    """By a command, or by another server."""
    with suppress(StoreError), folders.rewriting(index.folder, seconds=0):
        return False
    return True


def _run(task: Task, folder: Path, stop: threading.Event) -> bool:
    log.info("The %s has begun.", task)
    started = time.monotonic()
    process = multiprocessing.get_context("spawn").Process(target=_do, args=(task, folder))
    process.start()
    while process.exitcode is None and not stop.is_set():
        process.join(0.1)
    process.kill()  # a rewrite is all or nothing, and is due again at the next start
    process.join()
    if process.exitcode == 0:
        log.info("The %s took %.0f s.", task, time.monotonic() - started)
    elif not stop.is_set():
        log.error("The %s failed (exit code %s), and will be tried again.", task, process.exitcode)
    return process.exitcode == 0


def _do(task: Task, folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the supervisor
    end_with_parent()
    start_logging()
    os.nice(NICENESS)

    from r3rec.graph.index.writes import erase_withdrawn, refit_index

    try:
        index = upgraded_index(folder)
        if task == "refit":
            refit_index(index, {}, lambda rule: rule)
        else:
            erase_withdrawn(index)
    except R3RecError as error:
        log.error("%s", error)
        raise SystemExit(1) from None


def _status_file() -> Path:
    return Path(os.environ[RUNTIME], "upkeep.json")


def _put_status(running: Task | None, failures: int) -> None:
    draft = _status_file().with_suffix(".draft")
    draft.write_bytes(orjson.dumps(Status(running=running, failures=failures)))
    draft.replace(_status_file())
