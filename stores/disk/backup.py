"""A copy of an index that is in use. It takes no lock, so nobody waits for it."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from r3rec.data.errors import StoreError
from r3rec.stores.disk import folder as folders
from r3rec.stores.disk.database import Database
from r3rec.stores.disk.sqlite import Connection

ATTEMPTS = 3


def back_up(folder: Path, out: Path) -> None:
    """`out` appears whole and checked, or not at all."""
    if out.exists() or folder.resolve() in out.resolve().parents:
        raise StoreError(f"{out} exists, or lies inside the index. Name a new folder.")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        for _ in range(ATTEMPTS):
            with TemporaryDirectory(prefix=f".{out.name}-", dir=out.parent) as scratch:
                if _copy(folder, draft := Path(scratch, "index")):
                    draft.rename(out)
                    return folders.sync(out.parent)
    except OSError as error:
        raise StoreError(f"Cannot write {out}: {error.strerror or error}.") from error
    raise StoreError(f"{folder} was rewritten during each attempt. Try again.")


def _copy(folder: Path, draft: Path) -> bool:
    """False if a refit or an erasure replaced the generation meanwhile."""
    draft.mkdir()
    shutil.copymode(folder, draft)
    shutil.copy2(folder / folders.MANIFEST, draft)
    _copy_file(folder / folders.DATABASE, draft / folders.DATABASE)
    with Database(draft / folders.DATABASE, "rw") as copy:
        copy.check()
        manifest = copy.manifest()
    try:
        name, logs = manifest.generation, shutil.ignore_patterns("*-wal", "*-shm", "*-journal")
        shutil.copytree(folder / name, draft / name, ignore=logs, copy_function=_copy_file)
        manifest.verify(draft, thoroughly=True)
    except OSError, StoreError:
        if _generation(folder) == manifest.generation:
            raise
    if _generation(folder) != manifest.generation:
        return False
    folders.mark_write(draft)
    for path in [*draft.rglob("*"), draft]:
        folders.sync(path)
    return True


def _generation(folder: Path) -> str:
    with Database(folder / folders.DATABASE) as database:
        return database.head().generation


def _copy_file(source: str | Path, target: str | Path) -> None:
    if not Path(source).suffix.startswith(".sqlite"):
        shutil.copy2(source, target)
        return
    with Connection(Path(source)) as live, Connection(Path(target), "rwc") as copy:
        copy.overwrite_with(live)
    shutil.copymode(source, target)
