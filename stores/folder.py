"""The index folder: one writer at a time, and generations that appear whole or not at all."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from r3rec.data.errors import StoreError
from r3rec.stores import manifest as manifests
from r3rec.stores.manifest import Manifest

LOCK = "r3rec.lock"
DRAFT = "manifest.draft"
"""Lies in a generation until it is published."""
WAIT_SECONDS = 30


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Hold the folder's lock. What an interrupted writer left behind is cleared away first."""
    from filelock import FileLock, Timeout

    try:
        with FileLock(folder / LOCK, timeout=WAIT_SECONDS):
            _sweep(folder)
            yield
    except Timeout:
        raise StoreError(f"Another process is writing to {folder}. Try again later.") from None
    except OSError as error:
        raise StoreError(f"Cannot write to {folder}: {error.strerror or error}.") from error


@contextmanager
def claiming(folder: Path, replace: bool) -> Iterator[None]:
    """Hold a folder for a build. If the build fails, the folder is left as it was."""
    check_target(folder, replace)
    existed = folder.exists()
    try:
        with writing(folder):
            check_target(folder, replace)
            yield
    except BaseException:
        if not existed and not generations(folder):
            with suppress(OSError):
                (folder / LOCK).unlink(missing_ok=True)
                folder.rmdir()
        raise


def check_target(folder: Path, replace: bool) -> None:
    if not folder.exists():
        return
    held = generations(folder)
    if folder.is_file() or (not held and {p.name for p in folder.iterdir()} - {LOCK}):
        raise StoreError(f"{folder} exists and is not an index. Name a new or empty folder.")
    if not replace and not all((generation / DRAFT).exists() for generation in held):
        raise StoreError(
            f"{folder} is already an index, and may hold added events. Pass --replace to "
            "overwrite it, or use `r3rec add` or `r3rec refit`."
        )


@contextmanager
def drafting(folder: Path) -> Iterator[Path]:
    """A new generation's folder. Unless it is published, it is deleted."""
    generation = folder / f"generation-{secrets.token_hex(8)}"
    try:
        generation.mkdir()
        (generation / DRAFT).touch()
        yield generation
    finally:
        if (generation / DRAFT).exists():
            shutil.rmtree(generation, ignore_errors=True)


def publish(folder: Path, manifest: Manifest) -> None:
    """One rename makes the generation current. Then the older ones go."""
    generation = folder / manifest.generation
    (generation / DRAFT).write_text(manifest.model_dump_json(indent=1), encoding="utf-8")
    for path in [*generation.rglob("*"), generation, folder]:
        _sync(path)
    (generation / DRAFT).replace(folder / manifests.NAME)
    _sync(folder)
    _sweep(folder)


def _sweep(folder: Path) -> None:
    try:
        current = Manifest.read(folder).generation
    except StoreError:
        current = ""
    # Without a sound manifest, any published generation may be the only copy of the events.
    is_sound = bool(current) and (folder / current).is_dir()
    for generation in generations(folder):
        is_abandoned = (generation / DRAFT).exists() or not any(generation.iterdir())
        if generation.name != current and (is_sound or is_abandoned):
            shutil.rmtree(generation)


def generations(folder: Path) -> list[Path]:
    entries = folder.iterdir() if folder.is_dir() else ()
    return [path for path in entries if re.fullmatch(manifests.GENERATION, path.name)]


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
