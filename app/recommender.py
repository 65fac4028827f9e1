"""The Python interface."""

import logging
from collections.abc import Iterable, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from r3rec.data.errors import InputError
from r3rec.data.reading import ReadOptions, Source
from r3rec.data.request import Request
from r3rec.data.result import Failure, Result
from r3rec.data.settings import Settings
from r3rec.graph.batch import run_batch, run_one
from r3rec.graph.stages import STAGES
from r3rec.nodes.context import Context
from r3rec.stores import edits
from r3rec.stores.disk.folder import check_target
from r3rec.stores.index import Index

if TYPE_CHECKING:
    from langgraph.graph import StateGraph
    from langgraph.graph.state import CompiledStateGraph

    from r3rec.data.llm_settings import LLMSettings
    from r3rec.graph.index.graph import Progress
    from r3rec.graph.recommend import Node

Folder = str | PathLike[str]
Ids = str | int | Iterable[str | int]
log = logging.getLogger("r3rec")


class Recommender:
    """An index and its judge. Threads may share one, and it sees other processes' writes."""

    def __init__(self, index: Index, llm: "LLMSettings | None" = None) -> None:
        self.index = index
        self._context: Context | None = None
        self._llm = None
        if llm:
            from r3rec.nodes.llm.judge import LLMJudge

            self._llm = LLMJudge(llm, index.calibration)

    @classmethod
    def open(
        cls, index: Folder, *, llm: "LLMSettings | None" = None, chroma_url: str | None = None
    ) -> Self:
        return cls(Index.open(Path(index), chroma_url), llm)

    @classmethod
    def build(
        cls,
        events: Source | None = None,
        items: Source | None = None,
        *,
        index: Folder,
        settings: Settings | None = None,
        reading: ReadOptions | None = None,
        replace: bool = False,
        tags: "LLMSettings | None" = None,
        chroma_url: str | None = None,
        progress: "Progress | None" = None,
    ) -> Self:
        """Build an index from files or data frames. How they were read is logged to `r3rec`."""
        from r3rec.data.reading import read_dataset

        folder = Path(index).expanduser().absolute()
        check_target(folder, replace)
        read = read_dataset(events, items, reading)
        for note in read.notes:
            log.info("%s", note)

        from r3rec.graph.index.writes import build_index

        tagger = None
        if tags:
            from r3rec.nodes.llm.tags import LLMTagger

            tagger = LLMTagger(tags, folder.with_name(f"{folder.name}.tags.sqlite"))
        built = build_index(
            read.dataset,
            folder,
            settings or Settings(),
            progress,
            rule=read.rule,
            replace_index=replace,
            tagger=tagger,
            chroma_url=chroma_url,
        )
        return cls(built)

    def recommend(self, **request: Unpack[Request]) -> Result:
        return run_one(request, self.context())

    def recommend_many(self, requests: Iterable[Request]) -> list[Result | Failure]:
        """One result for each request, in order. A bad request gets `{"error": ...}` instead."""
        return run_batch(requests, self.context())

    @cached_property
    def graph(self) -> "CompiledStateGraph[Any, Any, Any, Any]":
        return self.graph_builder().compile(name="r3rec")

    def graph_builder(
        self, replace: Mapping[str, "Node"] | None = None
    ) -> "StateGraph[Any, Any, Any, Any]":
        """The graph before it is compiled, with your own functions in place of some nodes."""
        from r3rec.graph.recommend import recommend_graph

        if unknown := sorted(set(replace or ()) - set(STAGES)):
            raise InputError(f"There is no node {unknown[0]!r}. The nodes are {', '.join(STAGES)}.")
        return recommend_graph(self.context, replace or {}, waits_for_llm=self._llm is not None)

    def context(self, revision: str | None = None) -> Context:
        snapshot, context = self.index.snapshot(revision), self._context
        if context is None or context.snapshot is not snapshot:
            context = self._context = Context(snapshot, self._llm)
        return context

    def add(
        self,
        events: Source | None = None,
        items: Source | None = None,
        *,
        reading: ReadOptions | None = None,
    ) -> edits.Added:
        """Store events, and new or changed items. The next request sees them."""
        from r3rec.data.reading import read_dataset

        return edits.add(
            self.index, read_dataset(events, items, reading, self.index.snapshot().rule)
        )

    def remove(self, item_ids: Ids) -> None:
        """Take items out of every result and all evidence, until they are restored."""
        edits.remove(self.index, _listed(item_ids))

    def restore(self, item_ids: Ids) -> None:
        edits.restore(self.index, _listed(item_ids))

    def forget(self, user_ids: Ids, *, progress: "Progress | None" = None) -> int:
        """Erase users from every file of the index. Returns how many events went."""
        from r3rec.graph.index.writes import forget_users

        return forget_users(self.index, _listed(user_ids), progress)

    def refit(self, *, progress: "Progress | None" = None) -> None:
        """Train the models again on all stored events."""
        from r3rec.graph.index.writes import refit_index

        refit_index(self.index, progress)

    def info(self) -> dict[str, Any]:
        return self.index.info()


def _listed(ids: Ids) -> list[str]:
    return (
        [str(id) for id in ids]
        if isinstance(ids, Iterable) and not isinstance(ids, str)
        else [str(ids)]
    )
