"""The files of one generation: writing them once, and opening them as a snapshot."""

import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from r3rec.data.errors import StoreError
from r3rec.data.feedback import FeedbackRule
from r3rec.data.settings import Settings
from r3rec.signals.items.behaviour import CoOccurrence
from r3rec.signals.items.projections import TextProjections
from r3rec.stores.disk import folder as folders
from r3rec.stores.disk import serialization
from r3rec.stores.disk.database import Database
from r3rec.stores.disk.frozen import FrozenRecord
from r3rec.stores.disk.manifest import Fit, Manifest, checksum
from r3rec.stores.disk.tombstones import Tombstones
from r3rec.stores.items.catalogue import Catalogue
from r3rec.stores.items.encoder import Encoder
from r3rec.stores.items.featurizer import Corpus
from r3rec.stores.items.item_table import ItemTable
from r3rec.stores.snapshot import Models, Search, Snapshot
from r3rec.stores.users.dense import (
    ChromaView,
    DenseView,
    ExactView,
    UnwritableError,
    drop_collections,
)
from r3rec.stores.users.event_log import EventLog, Histories
from r3rec.stores.users.memory import UserMemory
from r3rec.stores.users.sketches import Sketches

if TYPE_CHECKING:
    from r3rec.data.dataset import Dataset

DATABASE = "truth.sqlite"


@dataclass(frozen=True)
class Derived:
    """All that is worked out from the events and the items."""

    items: ItemTable
    corpus: Corpus
    histories: Histories
    sketches: Sketches
    counts: CoOccurrence
    lookalikes: TextProjections
    search: Search
    models: Models

    def snapshot(
        self,
        settings: Settings,
        rule: FeedbackRule,
        dense: DenseView | None = None,
        generation: str = "",
    ) -> Snapshot:
        """With no `dense` view, the sketches are searched exactly."""
        catalogue = Catalogue(self.items, Encoder(settings.encoder))
        log = EventLog(self.histories, self.items.ids)
        memory = UserMemory(self.sketches, dense or ExactView(self.sketches.vectors))
        return Snapshot(
            settings,
            rule,
            catalogue,
            self.corpus,
            log,
            memory,
            self.counts,
            self.lookalikes,
            self.search,
            self.models,
            generation,
        )


@dataclass(frozen=True)
class Truth:
    dataset: "Dataset"
    settings: Settings
    rule: FeedbackRule
    tombstones: Tombstones


def write_generation(
    folder: Path,
    truth: Truth,
    derived: Derived,
    frozen: Sequence[FrozenRecord],
    fit: Fit,
    chroma_url: str | None,
    publish: Callable[[str], None],
) -> None:
    """`publish` is given the generation's name, once it is whole and on the disk."""
    with folders.drafting(folder) as path:
        events, items = truth.dataset.events.iter_rows(), truth.dataset.items.iter_rows(named=True)
        Database.create(path / DATABASE, events, items, truth.rule, truth.tombstones, frozen)  # type: ignore[arg-type]
        serialization.save(derived, path / "derived")
        family = _collection_family(folder)
        collection = f"{family}.{path.name}"
        ChromaView(chroma_url or path / "chroma", collection, derived.sketches.vectors).close()
        # SQLite files change in use, and check themselves. Chroma also rewrites its other files
        # on opening, if it holds a single vector.
        pattern = "*/**/*" if len(derived.sketches.vectors) > 1 else "derived/*"
        fixed = [
            file for file in path.glob(pattern) if file.is_file() and "sqlite" not in file.name
        ]
        manifest = Manifest(
            generation=path.name,
            settings=truth.settings,
            memory="server" if chroma_url else "embedded",
            collection=collection,
            fit=fit,
            checksums={file.relative_to(path).as_posix(): checksum(file) for file in sorted(fixed)},
        )
        folders.seal(folder, manifest)
        publish(path.name)
    if chroma_url:
        drop_collections(chroma_url, f"{family}.", keep=collection)


def open_generation(
    folder: Path, manifest: Manifest, rule: FeedbackRule, chroma_url: str | None
) -> Snapshot:
    path = folder / manifest.generation
    manifest.verify(folder)
    derived = serialization.load(Derived, path / "derived")
    place = server_of(manifest, chroma_url) or path / "chroma"
    dense = _dense_view(place, manifest.collection, len(derived.sketches.vectors))
    return derived.snapshot(manifest.settings, rule, dense, manifest.generation)


def _dense_view(place: Path | str, collection: str, size: int) -> DenseView | None:
    try:
        chroma = ChromaView(place, collection)
    except UnwritableError:
        return None
    if chroma.size != size:
        raise StoreError(f"The user memory at {place} is incomplete. `r3rec refit` restores it.")
    return chroma


def stored_items(folder: Path, manifest: Manifest) -> ItemTable:
    manifest.verify(folder)
    return serialization.load(Derived, folder / manifest.generation / "derived").items


def server_of(manifest: Manifest, chroma_url: str | None) -> str | None:
    """The URL of the index's Chroma server, which the index itself never holds."""
    if manifest.memory == "server" and not chroma_url:
        raise StoreError(
            "This index keeps its user memory on a Chroma server. Name it in R3REC_CHROMA_URL."
        )
    return chroma_url if manifest.memory == "server" else None


def _collection_family(folder: Path) -> str:
    """The name that all generations of one index share on a server."""
    with suppress(StoreError):
        return Manifest.read(folder).collection.partition(".")[0]
    return f"r3rec-{secrets.token_hex(8)}"
