"""The index folder: writers that take turns, and generations that appear whole or not at all."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from r3rec.data.errors import StoreError
from r3rec.stores.disk import manifest as manifests
from r3rec.stores.disk.manifest import Manifest

LOCK = "r3rec.lock"
REWRITE_LOCK = "rewrite.lock"
DRAFT = "manifest.draft"
"""Lies in a generation until it is published."""
WAIT_SECONDS = 30


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """The right to change the current generation's events and items, or to publish another."""
    with _locked(folder, LOCK, WAIT_SECONDS, "writing to"):
        _sweep_outdated(folder)
        if len(generations(folder)) > 1:  # a draft, which goes unless its writer is alive
            with suppress(StoreError), _locked(folder, REWRITE_LOCK, 0, "rewriting"):
                _sweep_drafts(folder)
        yield


@contextmanager
def rewriting(folder: Path) -> Iterator[None]:
    """The right to draft a generation. Take it before `writing`."""
    with _locked(folder, REWRITE_LOCK, WAIT_SECONDS, "running a build, a refit or a forget on"):
        _sweep_drafts(folder)
        yield


@contextmanager
def _locked(folder: Path, name: str, seconds: float, activity: str) -> Iterator[None]:
    from filelock import FileLock, Timeout

    try:
        with FileLock(folder / name, timeout=seconds):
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
    held = generations(folder)
    if folder.is_file() or (not held and {p.name for p in folder.iterdir()} - {LOCK, REWRITE_LOCK}):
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


def seal(folder: Path, manifest: Manifest) -> None:
    """Put a finished draft safely on the disk."""
    generation = folder / manifest.generation
    (generation / DRAFT).write_text(manifest.model_dump_json(indent=1), encoding="utf-8")
    for path in [*generation.rglob("*"), generation, folder]:
        _sync(path)


def publish(folder: Path, generation: str) -> None:
    """One rename makes a sealed draft current. Then the older generations go."""
    (folder / generation / DRAFT).replace(folder / manifests.NAME)
    _sync(folder)
    _sweep_outdated(folder)


def _sweep_outdated(folder: Path) -> None:
    # Without a sound manifest, any published generation may be the only copy of the events.
    with suppress(StoreError):
        if (current := folder / Manifest.read(folder).generation).is_dir():
            for generation in generations(folder):
                with suppress(FileNotFoundError):  # a draft that its writer is deleting
                    if generation != current and not _is_draft(generation):
                        shutil.rmtree(generation)


def _sweep_drafts(folder: Path) -> None:
    for generation in generations(folder):
        with suppress(FileNotFoundError):  # an outdated one that a writer is deleting
            if _is_draft(generation):
                shutil.rmtree(generation)


def _is_draft(generation: Path) -> bool:
    return not any(generation.iterdir()) or (generation / DRAFT).exists()


def generations(folder: Path) -> list[Path]:
    entries = folder.iterdir() if folder.is_dir() else ()
    return [path for path in entries if re.fullmatch(manifests.GENERATION, path.name)]


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
