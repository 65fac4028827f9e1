"""The files of one generation: writing them once, and opening them as a snapshot."""

import json
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from r3rec.data.errors import StoreError
from r3rec.data.feedback import FeedbackRule
from r3rec.data.settings import Settings
from r3rec.stores.cursor import Cursor
from r3rec.stores.disk import folder as folders
from r3rec.stores.disk import serialization
from r3rec.stores.disk.frozen import FrozenRecord
from r3rec.stores.disk.manifest import FileRecord, Fit, Manifest
from r3rec.stores.items.encoder import EncoderIdentity
from r3rec.stores.snapshot import Derived, Snapshot
from r3rec.stores.users.dense import (
    ChromaView,
    DenseView,
    ExactView,
    OutlivingView,
    UnwritableError,
    drop_collections,
)

FROZEN = "frozen.json"


def write_generation(
    folder: Path,
    derived: Derived,
    frozen: Sequence[FrozenRecord],
    made_with: tuple[Settings, EncoderIdentity],
    made_from: tuple[Cursor, Fit],
    collection_family: str | None,
    chroma_url: str | None,
) -> Manifest:
    """Put a generation safely on the disk. Nothing reads it until the database names it."""
    with folders.drafting(folder) as path:
        serialization.save(derived, path / "derived")
        (path / FROZEN).write_text(json.dumps(frozen))
        collection = f"{collection_family or f'r3rec-{secrets.token_hex(8)}'}.{path.name}"
        vectors = derived.memory.dense_vectors()
        ChromaView(chroma_url or path / "chroma", collection, vectors).close()
        # Chroma's SQLite file changes in use, and checks itself. It also rewrites its other files
        # on opening, if it holds a single vector.
        fixed = [path / FROZEN, *path.glob("derived/*")]
        fixed += path.glob("chroma/*/*") if len(vectors) > 1 else ()
        for written in [*path.rglob("*"), path, folder]:
            folders.sync(written)
        return Manifest(
            generation=path.name,
            cursor=made_from[0],
            fit=made_from[1],
            settings=made_with[0],
            encoder=made_with[1],
            memory="server" if chroma_url else "embedded",
            collection=collection,
            frozen_slates=len(frozen),
            files={
                file.relative_to(path).as_posix(): FileRecord.of(file) for file in sorted(fixed)
            },
        )


def open_generation(
    folder: Path,
    manifest: Manifest,
    rule: FeedbackRule,
    chroma_url: str | None,
    is_current: Callable[[], bool],
) -> Snapshot:
    derived = read_derived(folder, manifest)
    exact = ExactView(derived.memory.dense_vectors)
    place = (
        server_of(manifest.memory == "server", chroma_url)
        or folder / manifest.generation / "chroma"
    )
    dense: DenseView = exact
    with suppress(UnwritableError):
        chroma = ChromaView(place, manifest.collection)
        if chroma.size != len(derived.memory.holders):
            raise StoreError(
                f"The user memory at {place} is incomplete. `r3rec refit` restores it."
            )
        dense = OutlivingView(chroma, exact, is_current)
    made_with = manifest.settings, manifest.encoder
    return Snapshot.of(derived, *made_with, rule, dense, manifest.generation, manifest.cursor)


def read_derived(folder: Path, manifest: Manifest, thoroughly: bool = False) -> Derived:
    manifest.verify(folder, thoroughly)
    return serialization.load(Derived, folder / manifest.generation / "derived")


def read_frozen(folder: Path, generation: str) -> list[FrozenRecord]:
    return [FrozenRecord(*row) for row in json.loads((folder / generation / FROZEN).read_bytes())]


def delete_others(folder: Path, manifest: Manifest, chroma_url: str | None) -> None:
    folders.sweep(folder, manifest.generation)
    if chroma_url:
        drop_collections(chroma_url, f"{family_of(manifest)}.", keep=manifest.collection)


def family_of(manifest: Manifest) -> str:
    """The name that all generations of one index share on a server."""
    return manifest.collection.partition(".")[0]


def server_of(is_on_a_server: bool, chroma_url: str | None) -> str | None:
    """The URL of the index's Chroma server, which the index itself never holds."""
    if is_on_a_server and not chroma_url:
        raise StoreError(
            "This index keeps its user memory on a Chroma server. Name it in R3REC_CHROMA_URL."
        )
    return chroma_url if is_on_a_server else None
