"""The Python interface."""

import asyncio
import logging
from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from r3rec.data.errors import InputError
from r3rec.data.reading import ReadOptions, Source
from r3rec.data.request import Request, validate_request
from r3rec.data.result import Failure, Result
from r3rec.data.settings import Settings
from r3rec.graph.batch import arun_one, run_batch, run_one, stream_batch
from r3rec.graph.index.opening import chroma_server, upgraded_index
from r3rec.graph.index.progress import Progress
from r3rec.graph.stages import NODES
from r3rec.nodes.block import Context
from r3rec.nodes.rules.filters import check_rules
from r3rec.stores import edits
from r3rec.stores.disk.folder import check_target
from r3rec.stores.index import Index

if TYPE_CHECKING:
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.tools import BaseTool
    from langgraph.graph import StateGraph
    from langgraph.graph.state import CompiledStateGraph

    from r3rec.data.llm_settings import LLMSettings
    from r3rec.graph.recommend import Node

Folder = str | PathLike[str]
Ids = str | int | Iterable[str | int]
log = logging.getLogger("r3rec")


class Recommender:
    """An index and its judge. Threads may share one, and it sees other processes' writes."""

    def __init__(self, index: Index, llm: "LLMSettings | None" = None) -> None:
        self.index = index
        self._llm = None
        if llm:
            from r3rec.nodes.llm.judge import LLMJudge

            self._llm = LLMJudge(llm, index.calibration)

    @classmethod
    def open(
        cls,
        index: Folder,
        *,
        llm: "LLMSettings | None" = None,
        chroma_url: str | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """An index of an older format is upgraded first, and `progress` is told how far that is."""
        opened = upgraded_index(index, chroma_url, progress)
        opened.snapshot()
        return cls(opened, llm)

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
        progress: Progress | None = None,
    ) -> Self:
        """Build an index from files or data frames. How they were read is logged to `r3rec`."""
        from r3rec.data.reading import read_dataset

        folder = Path(index).expanduser().absolute()
        check_target(folder, replace)
        read = read_dataset(events, items, reading)
        for note in [*read.notes, *edits.future_note(read.dataset.events)]:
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
            layouts=read.layouts,
            replace_index=replace,
            tagger=tagger,
            chroma_url=chroma_server(chroma_url),
        )
        return cls(built)

    def close(self) -> None:
        """Release the index's files and its connection to Chroma."""
        self.index.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def recommend(self, **request: Unpack[Request]) -> Result:
        return run_one(request, self.context())

    async def arecommend(self, **request: Unpack[Request]) -> Result:
        """The work is done in a thread, and none is held while an LLM is waited for."""
        return await arun_one(request, await asyncio.to_thread(self.context))

    def recommend_many(self, requests: Iterable[Request]) -> list[Result | Failure]:
        """One result for each request, in order. A bad request gets `{"error": ...}` instead."""
        return run_batch(requests, self.context)

    def export(
        self,
        out: str | PathLike[str],
        *,
        ray: str | None = None,
        progress: Progress | None = None,
        **request: Unpack[Request],
    ) -> int:
        """Write every user's answer to this request into a file, and count the users."""
        from r3rec.exporting import export
        from r3rec.ray_batch import stream_on_ray

        if ray and self._llm:
            raise InputError("A Ray cluster answers with the local judge alone.")
        answer = partial(stream_batch, newest=self.context)
        if ray:
            answer = partial(stream_on_ray, ray, self.index)
        report = partial(progress, "export") if progress else lambda done: None
        return export(self.index.settled(), request, answer, Path(out).expanduser(), report)

    def as_tool(
        self, name: str = "recommend", *, any_user: bool = False, **bound: Unpack[Request]
    ) -> "BaseTool":
        """A LangChain tool. What is bound holds in every call, whatever the model asks.

        `any_user` lets the model name the user, and so learn what anyone has bought.
        """
        from r3rec.assistant import as_tool

        return as_tool(self, name, bound, any_user)

    def as_retriever(self, **bound: Unpack[Request]) -> "BaseRetriever":
        """A LangChain retriever, from a query to the items that match it."""
        from r3rec.assistant import Retriever

        check_rules(validate_request(bound), self.context().snapshot.catalogue)
        given = {key: own for key, own in bound.items() if own is not None or key == "user_id"}
        return Retriever(recommender=self, request=given)

    @cached_property
    def graph(self) -> "CompiledStateGraph[Any, Any, Any, Any]":
        from r3rec.graph.compiled import compiled_as_it_is

        return compiled_as_it_is(self.graph_builder(), self.context, self._llm is not None)

    def graph_builder(
        self, replace: Mapping[str, "Node"] | None = None
    ) -> "StateGraph[Any, Any, Any, Any]":
        """The graph before it is compiled, with your own functions in place of some nodes."""
        from r3rec.graph.recommend import recommend_graph

        if unknown := sorted(set(replace or ()) - set(NODES)):
            raise InputError(f"There is no node {unknown[0]!r}. The nodes are {', '.join(NODES)}.")
        return recommend_graph(self.context, replace or {}, waits_for_llm=self._llm is not None)

    def context(self, revision: str | None = None) -> Context:
        return Context(self.index.snapshot(revision), self._llm)

    def add(
        self,
        events: Source | None = None,
        items: Source | None = None,
        *,
        reading: ReadOptions | None = None,
    ) -> edits.Added:
        """Store events, and new or changed items. The next request sees them."""
        return edits.add(self.index, events, items, reading)

    def remove(self, item_ids: Ids) -> None:
        """Take items out of every result and all evidence, until they are restored."""
        edits.remove(self.index, _listed(item_ids))

    def restore(self, item_ids: Ids) -> None:
        edits.restore(self.index, _listed(item_ids))

    def forget(self, user_ids: Ids, *, progress: Progress | None = None) -> int:
        """Erase users from every file of the index. Returns how many events went."""
        from r3rec.graph.index.writes import forget_users

        count = forget_users(self.index, _listed(user_ids), progress)
        self.index.settled()
        return count

    def refit(
        self,
        *,
        settings: Settings | Mapping[str, Any] | None = None,
        reading: ReadOptions | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Train the models again on all stored events.

        The settings that are given replace the index's, and the others stay. The `rating_scale`
        and `polarity` of `reading` mend how the stored ratings and event types are read.
        """
        from r3rec.graph.index.writes import refit_index

        given = (
            settings.model_dump(exclude_unset=True) if isinstance(settings, Settings) else settings
        )
        options = reading or ReadOptions()
        refit_index(
            self.index,
            given or {},
            lambda rule: rule.mended(options.rating_scale, options.polarity),
            progress,
        )
        self.index.settled()

    def info(self) -> dict[str, Any]:
        return self.index.info()


def _listed(ids: Ids) -> list[str]:
    return (
        [str(id) for id in ids]
        if isinstance(ids, Iterable) and not isinstance(ids, str)
        else [str(ids)]
    )
