"""The index folder: its format, writers that take turns, and generations made whole."""

import json
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from r3rec.data.errors import StoreError
from r3rec.stores.disk.manifest import GENERATION, stamp_of

FORMAT = 2
MANIFEST = "manifest.json"
"""Every format says its number here."""
DATABASE = "truth.sqlite"
MARKER = "last-write"
LOCK = "r3rec.lock"
REWRITE_LOCK = "rewrite.lock"
WAIT_SECONDS = 30


def format_of(folder: Path) -> int:
    try:
        number = int(json.loads((folder / MANIFEST).read_bytes())["format"])
    except FileNotFoundError, NotADirectoryError:
        raise StoreError(f"There is no index at {folder}. Make one with `r3rec build`.") from None
    except OSError as error:
        raise StoreError(f"Cannot read {folder / MANIFEST}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise StoreError(
            f"{folder / MANIFEST} is damaged, or is not an index's. Restore the index from a "
            "backup, or build it again with --replace."
        ) from error
    if number > FORMAT:
        raise StoreError(
            f"The index {folder} has format {number}, and this r3rec reads format {FORMAT}. "
            "Upgrade r3rec to open it."
        )
    return number


def put_in_place(folder: Path, database: Path) -> None:
    """Make the folder an index of this format. The last rename is what does it."""
    for leftover in folder.glob(f"{DATABASE}-*"):
        leftover.unlink()
    sync(database)
    database.replace(folder / DATABASE)
    sync(folder)
    state_format(folder, database.parent)


def state_format(folder: Path, scratch: Path) -> None:
    (scratch / MANIFEST).write_text(json.dumps({"format": FORMAT}))
    sync(scratch / MANIFEST)
    (scratch / MANIFEST).replace(folder / MANIFEST)
    sync(folder)


def mark_write(folder: Path) -> None:
    """Tell readers to look at the database, and what it looked like when this writer left it."""
    content = f"{stamp_of(folder / DATABASE)} {secrets.token_hex(8)}".ljust(80)
    descriptor = os.open(folder / MARKER, os.O_WRONLY | os.O_CREAT, 0o666)
    try:  # in place, so that it works on a full disk
        os.write(descriptor, content.encode())
    finally:
        os.close(descriptor)


def last_write(marker: str) -> bytes:
    """Each request calls this."""
    try:
        descriptor = os.open(marker, os.O_RDONLY)
    except OSError:
        return b""
    try:
        return os.read(descriptor, 80)
    finally:
        os.close(descriptor)


def is_as_written(folder: Path) -> bool:
    return last_write(str(folder / MARKER)).startswith(f"{stamp_of(folder / DATABASE)} ".encode())


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """The right to change the database."""
    with _locked(folder, LOCK, WAIT_SECONDS, "writing to"):
        yield


@contextmanager
def rewriting(folder: Path, seconds: float | None = None) -> Iterator[None]:
    """The right to draft a generation, and to delete one. Take it before `writing`."""
    wait = WAIT_SECONDS if seconds is None else seconds
    with _locked(folder, REWRITE_LOCK, wait, "running a build, a refit or a forget on"):
        yield


@contextmanager
def _locked(folder: Path, name: str, seconds: float, activity: str) -> Iterator[None]:
    from filelock import FileLock, Timeout

    try:
        with FileLock(folder / name).acquire(seconds, poll_interval=0.005):
            yield
    except Timeout:
        raise StoreError(f"Another process is {activity} {folder}. Try again later.") from None
    except OSError as error:
        raise StoreError(f"Cannot write to {folder}: {error.strerror or error}.") from error


@contextmanager
def claiming(folder: Path, replace: bool) -> Iterator[None]:
    """Hold a folder for a build. If the build fails, the folder is left as it was."""
    check_target(folder, replace)
    existed = folder.exists()
    try:
        with rewriting(folder), writing(folder):
            check_target(folder, replace)
            yield
    except BaseException:
        if not existed and not generations(folder):
            with suppress(OSError):
                for lock in (LOCK, REWRITE_LOCK):
                    (folder / lock).unlink(missing_ok=True)
                folder.rmdir()
        raise


def check_target(folder: Path, replace: bool) -> None:
    if not folder.exists():
        return
    has_data = (folder / DATABASE).exists() or bool(older_databases(folder))
    names = {path.name for path in folder.iterdir()} if folder.is_dir() else {""}
    if not (has_data or generations(folder)) and names - {LOCK, REWRITE_LOCK}:
        raise StoreError(f"{folder} exists and is not an index. Name a new or empty folder.")
    if not replace and (has_data or MANIFEST in names):
        raise StoreError(
            f"{folder} is already an index, and may hold added events. Pass --replace to "
            "overwrite it, or use `r3rec add` or `r3rec refit`."
        )


def older_databases(folder: Path) -> list[Path]:
    """Format 1 kept one in each published generation."""
    published = (path for path in generations(folder) if not (path / "manifest.draft").exists())
    return [path / DATABASE for path in published if (path / DATABASE).exists()]


@contextmanager
def drafting(folder: Path) -> Iterator[Path]:
    """A new generation's folder, which is deleted if writing it fails."""
    generation = folder / f"generation-{secrets.token_hex(8)}"
    generation.mkdir()
    try:
        yield generation
    except BaseException:
        shutil.rmtree(generation, ignore_errors=True)
        raise


def sweep(folder: Path, current: str) -> None:
    """Delete all other generations. Only one who is `rewriting` may."""
    for generation in generations(folder):
        if generation.name != current:
            # Once it has another name, a reader's Chroma can make no new file inside it.
            doomed = generation.rename(folder / f"generation-{secrets.token_hex(8)}")
            shutil.rmtree(doomed, ignore_errors=True)
            if doomed.exists():
                shutil.rmtree(doomed)


def generations(folder: Path) -> list[Path]:
    entries = folder.iterdir() if folder.is_dir() else ()
    return [path for path in entries if re.fullmatch(GENERATION, path.name)]


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
