"""The writes that run the index graph: build, upgrade, refit and forget."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from r3rec.data.dataset import Dataset
from r3rec.data.errors import InputError, StoreError
from r3rec.data.feedback import FeedbackRule
from r3rec.data.request import Item
from r3rec.data.settings import Settings
from r3rec.data.text import person_id
from r3rec.graph.index import steps
from r3rec.graph.index.graph import run_steps
from r3rec.graph.index.progress import Progress
from r3rec.graph.index.steps import Build, Step
from r3rec.stores import changes, erasure, rewrites
from r3rec.stores.cursor import Cursor
from r3rec.stores.disk import folder as folders
from r3rec.stores.disk import generation as generations
from r3rec.stores.disk.database import Database
from r3rec.stores.disk.frozen import withdrawn_users, without_items, without_users
from r3rec.stores.disk.manifest import Fit, Manifest
from r3rec.stores.disk.migrations import read_older
from r3rec.stores.disk.tombstones import without_events
from r3rec.stores.disk.truth import Truth
from r3rec.stores.index import Index
from r3rec.stores.items.encoder import EncoderIdentity
from r3rec.stores.items.featurizer import ReportProgress
from r3rec.stores.items.item_table import ItemTable
from r3rec.stores.users.dense import check_server

Tagger = Callable[[Sequence[Item]], list[list[str]]]
TRAINING: dict[str, Step] = {"transformer": steps.transformer, "judge": steps.judge}
log = logging.getLogger("r3rec")


def build_index(
    dataset: Dataset,
    folder: Path,
    settings: Settings,
    progress: Progress | None = None,
    *,
    layouts: dict[str, Any] | None = None,
    replace_index: bool = False,
    tagger: Tagger | None = None,
    chroma_url: str | None = None,
) -> Index:
    """A replaced index hands on what was removed or forgotten, so no old export revives it."""
    index = Index(folder, chroma_url)
    if chroma_url:
        check_server(chroma_url)
    with folders.claiming(index.folder, replace_index):
        truth = rewrites.with_earlier_decisions(
            Truth.of(dataset, layouts=layouts or {}), index.folder
        )
        if tagger:
            # A title that only one person's rows gave may be personal, as an engraving is.
            live = [
                item
                for item in truth.items
                if item["removal"] <= 0 and item["title"] and not item["named_by"]
            ]
            for item, tags in zip(live, tagger(live), strict=True):
                item["tags"] = tags
        if (suited := settings.for_items(dataset.items)).encoder != settings.encoder:
            log.info("The catalogue is not in English, so the encoder is %s.", suited.encoder)
        start, family = _start(truth, suited), None
        with suppress(StoreError), index.reading() as database:
            family = generations.family_of(database.manifest())
            start["earlier"] = _reusable(index, database, start["encoder"])
        _create(index, start, family, chroma_url, progress)
    return index


def upgrade_index(index: Index, progress: Progress | None = None) -> None:
    """Migrate an older format's data, and fit its models again: all of that, or nothing."""
    try:
        with folders.rewriting(index.folder, seconds=-1), folders.writing(index.folder):
            if folders.format_of(index.folder) < folders.FORMAT:  # else another process has
                log.warning("Upgrading %s, once. It takes as long as a build.", index.folder)
                older = read_older(index.folder)
                server = generations.server_of(older.is_on_a_server, index.chroma_url)
                start = _start(older.truth, older.settings)
                _create(index, start, older.collection_family, server, progress)
    except StoreError as error:
        raise StoreError(
            f"{index.folder} is from an older r3rec, and must be upgraded. {error}"
        ) from error


def refit_index(
    index: Index,
    new_settings: Mapping[str, Any],
    mend: Callable[[FeedbackRule], FeedbackRule],
    progress: Progress | None = None,
) -> None:
    with index.rewriting():
        with index.reading() as database:
            database.check()
            old, cursor, truth = database.manifest(), database.head().cursor, database.truth()
            settings = old.settings.changed(new_settings)
            start = _start(replace(truth, rule=mend(truth.rule)), settings)
            start["earlier"] = _reusable(index, database, start["encoder"])

        def publish(manifest: Manifest) -> None:
            with index.writing() as database:
                rewrites.switch(database, manifest, rule=mend(database.head().rule))

        _rewrite(index, old, start, TRAINING, (cursor, _fit_now(cursor)), publish, progress)


def forget_users(index: Index, typed_ids: Sequence[str], progress: Progress | None = None) -> int:
    """Rewrite the index without these users, keeping the trained weights. Counts their events."""
    with index.rewriting():
        try:
            with index.reading() as database:
                people = erasure.people_of(database, typed_ids)
        except InputError:  # they may be among those whom a server has deleted
            _erase_withdrawn(index, progress)
            raise
        return _rewrite_without(index, people, progress)


def erase_withdrawn(index: Index, progress: Progress | None = None) -> None:
    """Take the users whom `erasure.withdraw` has deleted off the disk."""
    with index.rewriting():
        _erase_withdrawn(index, progress)


def _erase_withdrawn(index: Index, progress: Progress | None) -> None:
    with index.reading() as database:
        is_pending = bool(database.withdrawn())
    if is_pending:
        _rewrite_without(index, [], progress)


def _rewrite_without(index: Index, people: list[str], progress: Progress | None) -> int:
    with index.reading() as database:
        database.check()
        old, cursor, whole = database.manifest(), database.head().cursor, database.truth()
        earlier = changes.described_after(database, old.cursor.change, old.encoder)
    spellings = [id for id in whole.events["user_id"].unique() if person_id(id) in people]
    is_theirs = whole.events["user_id"].is_in(pl.Series(spellings, dtype=pl.String).implode())
    truth = without_events(whole, is_theirs)
    if all(item["removal"] > 0 for item in truth.items):
        raise erasure.nothing_left(index)
    kept, snapshot = {item["item_id"]: item for item in truth.items}, index.settled()
    touched = {item["item_id"] for item in whole.items if kept.get(item["item_id"]) != item}
    fitted = zip(snapshot.derived.items.ids, snapshot.derived.items.titles, strict=True)
    retitled = {id for id, title in fitted if id not in kept or kept[id]["title"] != title}
    frozen = generations.read_frozen(index.folder, old.generation)
    frozen = without_users(frozen, {*people, *withdrawn_users(snapshot.log)})

    def keep_models(build: Build, report: ReportProgress) -> Build:
        catalogue = snapshot.catalogue
        vectors = np.array(catalogue.take(catalogue.rows(kept), "sequence"))
        models = {"transformer": (snapshot.models.sequence, vectors), "models": snapshot.models}
        return {**models, "frozen": without_items(frozen, touched | retitled)}  # type: ignore[typeddict-item]

    counts = []

    def publish(manifest: Manifest) -> None:
        counts.append(rewrites.erase(index, people, touched, manifest))

    start: Build = {"truth": truth, "settings": old.settings, "encoder": old.encoder}
    start["earlier"] = [snapshot.derived.items, *earlier]
    _rewrite(index, old, start, {"models": keep_models}, (cursor, old.fit), publish, progress)
    return counts[0]


def _start(truth: Truth, settings: Settings) -> Build:
    return {"truth": truth, "settings": settings, "encoder": EncoderIdentity.of(settings.encoder)}


def _fit_now(cursor: Cursor) -> Fit:
    return Fit(time=datetime.now(UTC).isoformat(timespec="seconds"), cursor=cursor)


def _reusable(index: Index, database: Database, encoder: EncoderIdentity) -> list[ItemTable]:
    old = database.manifest()
    tables = changes.described_after(database, old.cursor.change, encoder)
    with suppress(StoreError):  # a damaged file is made again
        if encoder.matches(old.encoder.probe):
            tables.insert(0, generations.read_derived(index.folder, old, thoroughly=True).items)
    return tables


def _create(
    index: Index, start: Build, family: str | None, server: str | None, progress: Progress | None
) -> None:
    """The caller keeps all other writers out."""
    cursor = Cursor(0, start["truth"].events.height)

    def publish(manifest: Manifest) -> None:
        rewrites.create(index.folder, start["truth"], manifest)

    _run(index, start, TRAINING, (cursor, _fit_now(cursor)), family, server, publish, progress)


def _rewrite(
    index: Index,
    old: Manifest,
    start: Build,
    training: dict[str, Step],
    made_from: tuple[Cursor, Fit],
    publish: Callable[[Manifest], None],
    progress: Progress | None,
) -> None:
    server = generations.server_of(old.memory == "server", index.chroma_url)
    _run(index, start, training, made_from, generations.family_of(old), server, publish, progress)
    index.clear_away()


def _run(
    index: Index,
    start: Build,
    training: dict[str, Step],
    made_from: tuple[Cursor, Fit],
    family: str | None,
    server: str | None,
    publish: Callable[[Manifest], None],
    progress: Progress | None,
) -> None:
    def write(build: Build, report: ReportProgress) -> Build:
        made_with, parts = (
            (build["settings"], build["encoder"]),
            (build["derived"], build["frozen"]),
        )
        manifest = generations.write_generation(
            index.folder, *parts, made_with, made_from, family, server
        )
        publish(manifest)
        generations.delete_others(index.folder, manifest, server)
        return {}

    reading = {"keyphrases": steps.keyphrases, "histories": steps.histories}
    deriving = {"counts_and_sketches": steps.counts_and_sketches, "write": write}
    run_steps({**reading, **training, **deriving}, start, progress)
