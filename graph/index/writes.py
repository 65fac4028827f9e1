"""The three writes that run the index graph: build, refit and forget."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from r3rec.data.dataset import EVENT_SCHEMA, ITEM_SCHEMA, Dataset
from r3rec.data.errors import StoreError
from r3rec.data.feedback import FeedbackRule
from r3rec.data.settings import Settings
from r3rec.graph.index import steps
from r3rec.graph.index.graph import Progress, run_steps
from r3rec.graph.index.steps import Build, Step
from r3rec.stores.disk import folder as folders
from r3rec.stores.disk.database import Database
from r3rec.stores.disk.frozen import without_items, without_users
from r3rec.stores.disk.generation import DATABASE, Truth, server_of, stored_items, write_generation
from r3rec.stores.disk.manifest import Fit
from r3rec.stores.disk.tombstones import Tombstones, erasure_key
from r3rec.stores.edits import known_ids
from r3rec.stores.handover import Handover
from r3rec.stores.index import Index
from r3rec.stores.items.featurizer import ReportProgress, Tagger
from r3rec.stores.items.item_table import ItemTable
from r3rec.stores.users.dense import check_server

TRAINING: dict[str, Step] = {"network": steps.network, "judge": steps.judge}


def build_index(
    dataset: Dataset,
    folder: Path,
    settings: Settings,
    progress: Progress | None = None,
    *,
    rule: FeedbackRule | None = None,
    replace_index: bool = False,
    tagger: Tagger | None = None,
    chroma_url: str | None = None,
) -> Index:
    """A replaced index hands on what was removed or forgotten, so no old export revives it."""
    index = Index(folder, chroma_url)
    if index.chroma_url:
        check_server(index.chroma_url)
    with folders.claiming(index.folder, replace_index):
        tombstones = _inherited_tombstones(index)
        events = dataset.events
        if tombstones.erased:
            events = events.filter(
                [erasure_key(e) not in tombstones.erased for e in events.iter_rows()]
            )
        truth = Truth(
            Dataset(events, dataset.items),
            settings,
            rule or FeedbackRule(is_assumed=True),
            tombstones,
        )
        start: Build = {"truth": truth, "earlier": _reusable(index, settings), "tagger": tagger}
        _run(index, start, TRAINING, progress)
    return index


def refit_index(index: Index, progress: Progress | None = None) -> None:
    with index.rewriting():
        with index.writing() as database:
            truth = _stored_truth(index, database)
            handover = Handover(index, database.last_change())
        start: Build = {"truth": truth, "earlier": _reusable(index, truth.settings)}
        _run(index, start, TRAINING, progress, handover)


def forget_users(index: Index, typed_ids: Sequence[str], progress: Progress | None = None) -> int:
    """Rewrite the index without these users, keeping the trained weights. Counts their events."""
    with index.rewriting():
        with index.writing() as database:
            snapshot, info = index.snapshot(), index.info()
            users = set(known_ids(typed_ids, snapshot.log.find, "user"))
            truth, frozen = _stored_truth(index, database), database.frozen()
            handover = Handover(index, database.last_change(), users)
        is_theirs = pl.col("user_id").is_in(list(users))
        keys = list(map(erasure_key, truth.dataset.events.filter(is_theirs).iter_rows()))
        truth = replace(
            truth,
            dataset=Dataset(truth.dataset.events.filter(~is_theirs), truth.dataset.items),
            tombstones=replace(truth.tombstones, erased=truth.tombstones.erased.union(keys)),
        )
        frozen = without_items(without_users(frozen, users), truth.tombstones.removed)

        def keep_models(build: Build, report: ReportProgress) -> Build:
            vectors = snapshot.catalogue.take(build["items"].ids, ["sequence"])["sequence"]
            network = snapshot.models.sequence, vectors
            return {"network": network, "models": snapshot.models, "frozen": frozen}

        since = {"events_since": info["events_since_fit"], "items_since": info["items_since_fit"]}
        start: Build = {"truth": truth, "earlier": snapshot.catalogue.table}
        fit = Fit(time=info["fitted_at"], **since)
        _run(index, start, {"models": keep_models}, progress, handover, fit)
    return len(keys)


def _run(
    index: Index,
    start: Build,
    training: dict[str, Step],
    progress: Progress | None,
    handover: Handover | None = None,
    fit: Fit | None = None,
) -> None:
    """With no `handover`, the caller keeps other writers out all along."""
    server = server_of(index.manifest(), index.chroma_url) if handover else index.chroma_url

    def memory(build: Build, report: ReportProgress) -> Build:
        truth, derived = build["truth"], build["derived"]

        def publish(generation: str) -> None:
            if handover:
                handover.publish(derived.snapshot(truth.settings, truth.rule, None, generation))
            else:
                folders.publish(index.folder, generation)

        done = fit or Fit(time=datetime.now(UTC).isoformat(timespec="seconds"))
        write_generation(index.folder, truth, derived, build["frozen"], done, server, publish)
        return {}

    reading = {"keyphrases": steps.keyphrases, "histories": steps.histories}
    table = {**reading, **training, "sketches": steps.sketches, "memory": memory}
    run_steps(table, start, progress)


def _stored_truth(index: Index, database: Database) -> Truth:
    manifest = index.manifest()
    database.check()
    events = pl.DataFrame(database.events(), EVENT_SCHEMA, orient="row")
    dataset = Dataset(events, pl.DataFrame(database.items(), ITEM_SCHEMA))
    return Truth(dataset, manifest.settings, database.rule(), database.tombstones())


def _inherited_tombstones(index: Index) -> Tombstones:
    """Read past the manifest, which may be the damaged file that this build is to mend."""
    removed: set[str] = set()
    erased: set[int] = set()
    for generation in folders.generations(index.folder):
        try:
            with closing(Database(generation / DATABASE)) as database:
                tombstones = database.tombstones()
        except StoreError as error:
            raise StoreError(
                f"{index.folder} is too damaged to say what was removed or forgotten. Restore it "
                "from a backup, or delete the folder, build, and remove and forget those again."
            ) from error
        removed |= tombstones.removed
        erased |= tombstones.erased
    return Tombstones(frozenset(removed), frozenset(erased))


def _reusable(index: Index, settings: Settings) -> ItemTable | None:
    with suppress(StoreError):
        if index.manifest().settings.encoder == settings.encoder:
            return stored_items(index.folder, index.manifest())
    return None
