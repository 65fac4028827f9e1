"""The recommender for a LangChain agent: a tool with short output, and a retriever."""

import asyncio
import json
from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Protocol, Unpack

import numpy as np
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, InjectedToolArg, StructuredTool, ToolException
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from r3rec.data.errors import InputError, invalid
from r3rec.data.request import Request, Shelf, validate_request
from r3rec.data.result import Recommendation, Result
from r3rec.nodes.block import Context
from r3rec.nodes.rules.filters import check_rules
from r3rec.stores.items.catalogue import Catalogue

TOOL_K, MOST_TOOL_K = 5, 20
TITLE_LENGTH, VALUE_LENGTH = 120, 200
NAMED_CATEGORIES, NAMED_VALUES, LISTED = 30, 8, 200
UNSHOWN = ("image", "product", "published", "in_stock")
"""Attributes that would only cost a model tokens."""
NARROWING = ("history", "avoid", "exclude_ids", "exclude_categories")
"""Where the caller has bound one of these lists, the model adds to it."""


class Answering(Protocol):
    def context(self) -> Context: ...

    def recommend(self, **request: Unpack[Request]) -> Result: ...

    async def arecommend(self, **request: Unpack[Request]) -> Result: ...


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    query: str | None = Field(None, description="What the shopper wants now, in a few words.")
    avoid: list[str] | None = Field(
        None, description="Words, categories or item ids that the shopper wants less of."
    )
    where: dict[str, Any] | None = Field(
        None,
        description='A strict filter on attributes or on category, such as {"price": {"$lt": 20}, '
        '"category": "Garden"}. Operators: $eq $ne $lt $lte $gt $gte $in $nin $and $or.',
    )
    history: list[str] | None = Field(
        None, description="Ids of items that the shopper is looking at or has in their cart."
    )
    shelf: Shelf | None = Field(
        None,
        description="for_you (the default); similar: in place of the items in history; together: "
        "what goes with them; again: the shopper's own items that are due; trending.",
    )
    candidates: list[str] | None = Field(
        None, description="Judge only these item ids, and say what speaks for or against each."
    )
    exclude_ids: list[str] | None = Field(None, description="Ids of items not to show again.")
    allow_repeats: bool | None = Field(
        None, description="Also find what the shopper has had before. Use it for a named product."
    )
    k: int | None = Field(None, ge=1, le=MOST_TOOL_K, description=f"How many. Default: {TOOL_K}.")
    describe: Literal["categories", "attributes"] | None = Field(
        None, description="In place of items, list the shop's categories or its attributes."
    )


class _Tool(StructuredTool):
    any_user: bool

    def _parse_input(self, tool_input: Any, tool_call_id: str | None) -> Any:
        """A program may name the user. A model could be talked into naming someone else."""
        if tool_call_id is not None and not self.any_user and "user_id" in tool_input:
            raise ToolException("Invalid call at user_id: there is no such field.")
        return super()._parse_input(tool_input, tool_call_id)


def as_tool(recommender: Answering, name: str, bound: Request, any_user: bool) -> BaseTool:
    """`bound` keeps a `user_id` of None, which stands for a visitor."""
    catalogue = recommender.context().snapshot.catalogue
    checked = validate_request(bound)
    check_rules(checked, catalogue)
    fields: Any = {
        key: (field.annotation, field)
        for key, field in Arguments.model_fields.items()
        if key not in checked or key in (*NARROWING, "where", "k")
    }
    if "user_id" not in bound:
        kind = str | None if any_user else Annotated[str | None, InjectedToolArg]
        fields["user_id"] = (kind, Field(None, description="The shopper's id, if known."))

    def request_for(given: dict[str, Any], config: RunnableConfig) -> Any:
        request = _joined({key: own for key, own in given.items() if own is not None}, checked)
        if "user_id" not in bound and "user_id" in (configured := config.get("configurable", {})):
            request["user_id"] = configured["user_id"]
        return {"k": TOOL_K, "detail": "brief", **request}

    def described(what: str) -> tuple[str, None]:
        return _json(
            describe(recommender.context().snapshot.catalogue, LISTED, LISTED // 4)[what]
        ), None

    def run(config: RunnableConfig, **given: Any) -> tuple[str, Result | None]:
        if what := given.pop("describe", None):
            return described(what)
        try:
            return _short(recommender.recommend(**request_for(given, config)))
        except InputError as error:  # the model can mend its call
            raise ToolException(str(error)) from error

    async def arun(config: RunnableConfig, **given: Any) -> tuple[str, Result | None]:
        if what := given.pop("describe", None):
            return await asyncio.to_thread(described, what)
        try:
            return _short(await recommender.arecommend(**request_for(given, config)))
        except InputError as error:
            raise ToolException(str(error)) from error

    return _Tool(
        any_user=any_user,
        name=name,
        description="Search the shop's catalogue and recommend items, each with the reason why. "
        "Every argument is optional. The catalogue, as data: "
        + _json(describe(catalogue, NAMED_CATEGORIES, NAMED_VALUES)),
        args_schema=create_model(name, __config__=Arguments.model_config, **fields),
        func=run,
        coroutine=arun,
        response_format="content_and_artifact",
        handle_tool_error=True,
        handle_validation_error=_as_advice,
    )


class Retriever(BaseRetriever):
    """A document for each item that matches a query. A call may add keys of a request."""

    recommender: Any
    request: dict[str, Any]

    def _get_relevant_documents(
        self, query: str, *, run_manager: Any, **given: Any
    ) -> list[Document]:
        return _documents(self.recommender.recommend(**self._request(query, given)))

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: Any, **given: Any
    ) -> list[Document]:
        return _documents(await self.recommender.arecommend(**self._request(query, given)))

    def _request(self, query: str, given: dict[str, Any]) -> dict[str, Any]:
        given.pop("verbose", None)  # LangChain's own
        return {**_joined(given, self.request), "query": query, "detail": "full"}


def describe(catalogue: Catalogue, most_categories: int, most_values: int) -> dict[str, Any]:
    """Of the items on offer: the largest categories, and each attribute's range or values."""
    rows = np.flatnonzero(catalogue.available)
    held, sizes = np.unique(catalogue.take(rows, "category_rows"), return_counts=True)
    counts = Counter(dict(zip(catalogue.phrases(held), sizes[held >= 0].tolist(), strict=True)))
    names = [
        catalogue.spelled(p)[:80] for p, _ in counts.most_common() if not catalogue.is_inferred(p)
    ]
    attributes: dict[str, Any] = {}
    for name, column in sorted(catalogue.attributes.items()):
        holders = rows[~np.isnan(column.keys[rows])]
        if name in (*UNSHOWN, "url") or not len(holders):
            continue
        keys, firsts, sizes = np.unique(column.keys[holders], return_index=True, return_counts=True)
        if column.type == "number":
            attributes[name] = {"min": keys[0], "max": keys[-1]}
        else:
            usual = holders[firsts[np.argsort(-sizes, kind="stable")[:most_values]]].tolist()
            values = [_clipped(catalogue.offers.attributes(row)[name], 80) for row in usual]
            attributes[name] = _some(values, len(keys))
    return {"categories": _some(names[:most_categories], len(names)), "attributes": attributes}


def _joined(given: Mapping[str, Any], bound: Mapping[str, Any]) -> dict[str, Any]:
    """What the caller bound always holds. Only `k` is a mere default."""
    request = {**given, **bound}
    for key in given.keys() & bound.keys():
        if key == "k":
            request[key] = given[key]
        elif key in NARROWING:
            request[key] = [*bound[key], *given[key]]
        elif key == "where":
            request[key] = {"$and": [bound[key], given[key]]}
    return request


def _short(result: Result) -> tuple[str, Result]:
    """The whole result goes along as the message's artifact, for the caller's own page."""
    items = [
        {
            "id": item["item_id"],
            "title": _clipped(item["title"], TITLE_LENGTH),
            **{
                name: _clipped(value, VALUE_LENGTH if name != "url" else 2000)
                for name, value in item["attributes"].items()
                if name not in (*UNSHOWN, "id", "title")
            },
            "verdict": item["verdict"],
            "why": item["rationale"],
        }
        for item in result["recommendations"]
    ]
    return _json(
        {"items": items, **({"notes": result["warnings"]} if result["warnings"] else {})}
    ), result


def _documents(result: Result) -> list[Document]:
    """A retriever's caller takes every document for a match, so what only fills the shelf goes."""

    def matches(item: Recommendation) -> bool:
        return item["evidence"]["contributions"].get("query", 0) > 0

    return [
        Document(
            id=item["item_id"],
            page_content=". ".join(
                filter(
                    None,
                    [item["title"], ", ".join(item["evidence"]["categories"]), item["rationale"]],
                )
            ),
            metadata={
                **item["attributes"],
                **{key: own for key, own in item.items() if key in _METADATA},
            },
        )
        for item in filter(matches, result["recommendations"])
    ]


_METADATA = ("item_id", "title", "score", "verdict", "rationale", "because")


def _as_advice(error: Any) -> str:
    return str(invalid("call", error) if isinstance(error, ValidationError) else error)


def _some(values: list[Any], count: int) -> list[Any]:
    return values + [f"… and {count - len(values)} more"] * (count > len(values))


def _clipped(value: Any, length: int) -> Any:
    return value[: length - 1] + "…" if isinstance(value, str) and len(value) > length else value


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
