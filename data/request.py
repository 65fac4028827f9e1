"""A request: the same plain dict in Python, in the graph, in Studio and in a JSON Lines file."""

from typing import Annotated, Required

from pydantic import ConfigDict, Field, StringConstraints, with_config
from typing_extensions import TypedDict

from r3rec.data import limits

Id = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.ID_LENGTH)
]
Text = Annotated[str, StringConstraints(max_length=limits.FIELD_LENGTH)]
STRICT_KEYS = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


@with_config(STRICT_KEYS)
class Event(TypedDict, total=False):
    item_id: Required[Id]
    timestamp: float | Id | None
    rating: float | None
    event: Id | None


@with_config(STRICT_KEYS)
class Item(TypedDict, total=False):
    item_id: Required[Id]
    title: Required[Text]
    categories: list[Text] | Text
    description: Text


@with_config(STRICT_KEYS)
class Request(TypedDict, total=False):
    user_id: Id | None
    history: Annotated[list[Id | Event], Field(max_length=limits.HISTORY_EVENTS)] | None
    candidates: Annotated[list[Id | Item], Field(max_length=limits.CANDIDATES)] | None
    k: Annotated[int, Field(ge=1, le=limits.K)] | None
    include_categories: Annotated[list[Text], Field(max_length=limits.FILTER_VALUES)] | None
    exclude_categories: Annotated[list[Text], Field(max_length=limits.FILTER_VALUES)] | None
    exclude_ids: Annotated[list[Id], Field(max_length=limits.FILTER_VALUES)] | None
    allow_repeats: bool | None
