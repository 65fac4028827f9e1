"""A request: the same plain dict in Python, in the graph, in Studio and in a JSON Lines file."""

from collections.abc import Callable, Mapping
from datetime import date
from numbers import Number
from typing import Annotated, Any, Literal, Required, TypedDict
from uuid import UUID

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    with_config,
)

from r3rec.data import limits
from r3rec.data.errors import InputError, invalid
from r3rec.data.feedback import read_rating
from r3rec.data.text import MISSING
from r3rec.data.times import parse_time
from r3rec.data.where import checked_where

DEFAULT_K = 10
QUERY_LENGTH = 1_000
MOST_RULES = 100
"""Of `avoid`, of `boost` and of `max_per`."""
Shelf = Literal["for_you", "similar", "together", "again", "trending"]


def _plain(value: Any) -> Any:
    """Values that come straight out of a data frame or a database, as a file would hold them."""
    if type(value) is str or value is None:
        return value
    if not isinstance(value, Number | UUID | date) and getattr(value, "shape", None) != ():
        return None if type(value).__name__ == "NAType" else value
    return None if (text := str(value)).lower() in MISSING else text


def _value(read: Callable[[str], Any]) -> BeforeValidator:
    """Reads a value as `add` reads a cell."""

    def validate(value: Any) -> Any:
        text = str(value).strip()
        return None if value is None or text.lower() in ("", *MISSING) else read(text)

    return BeforeValidator(validate)


Id = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.ID_LENGTH),
    BeforeValidator(_plain),
]
Text = Annotated[str, StringConstraints(max_length=limits.FIELD_LENGTH)]
Query = Annotated[str, StringConstraints(strip_whitespace=True, max_length=QUERY_LENGTH)]
Filter = Annotated[dict[str, Any], AfterValidator(checked_where)]
STRICT_KEYS = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


@with_config(STRICT_KEYS)
class Event(TypedDict, total=False):
    item_id: Required[Id]
    timestamp: Annotated[float | str | None, _value(parse_time)]
    rating: Annotated[float | str | None, _value(read_rating)]
    event: Annotated[Id | None, _value(str)]
    quantity: Annotated[float | None, _value(str)]
    order_id: Annotated[Id | None, _value(str)]
    session_id: Annotated[Id | None, _value(str)]


@with_config(STRICT_KEYS)
class Item(TypedDict, total=False):
    item_id: Required[Id]
    title: Required[Text]
    categories: Annotated[list[Text], Field(max_length=limits.CATEGORIES)] | Text
    description: Text


@with_config(STRICT_KEYS)
class Boost(TypedDict):
    where: Filter
    by: Annotated[float, Field(ge=1e-6, le=1e6)]
    """Multiplies the odds."""


@with_config(STRICT_KEYS)
class Request(TypedDict, total=False):
    user_id: Annotated[Id | None, BeforeValidator(_plain)]
    history: Annotated[list[Id | Event], Field(max_length=limits.HISTORY_EVENTS)] | None
    candidates: Annotated[list[Id | Item], Field(max_length=limits.CANDIDATES)] | None
    k: Annotated[int, Field(ge=1, le=limits.K)] | None
    include_categories: Annotated[list[Text], Field(max_length=limits.FILTER_VALUES)] | None
    exclude_categories: Annotated[list[Text], Field(max_length=limits.FILTER_VALUES)] | None
    exclude_ids: Annotated[list[Id], Field(max_length=limits.FILTER_VALUES)] | None
    allow_repeats: bool | None
    shelf: Shelf | None
    query: Query | None
    avoid: Annotated[list[Id], Field(max_length=MOST_RULES)] | None
    where: Filter | None
    boost: Annotated[list[Boost], Field(max_length=MOST_RULES)] | None
    max_per: Annotated[dict[str, Annotated[int, Field(ge=1)]], Field(max_length=MOST_RULES)] | None
    variety: Annotated[float, Field(ge=0, le=1)] | None
    now: Annotated[float | str | None, _value(parse_time)]
    detail: Literal["full", "brief"] | None


_REQUEST = TypeAdapter(Request)


def validate_request(request: object) -> Request:
    """A checked copy. A field that is None counts as not given."""
    if not isinstance(request, Mapping):
        raise InputError("A request is a dict with keys such as user_id and history.")
    try:
        return _REQUEST.validate_python({k: v for k, v in request.items() if v is not None})
    except ValidationError as error:
        raise invalid("request", error) from None
