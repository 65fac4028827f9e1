"""A request: the same plain dict in Python, in the graph, in Studio and in a JSON Lines file."""

from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any, Required

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    with_config,
)
from typing_extensions import TypedDict

from r3rec.data import limits
from r3rec.data.errors import InputError, invalid

DEFAULT_K = 10


def _plain(value: Any) -> Any:
    """Values that come straight out of a data frame: NumPy's numbers, and dates."""
    if isinstance(value, date):
        return value.isoformat()
    return value.item() if getattr(value, "shape", None) == () else value


Id = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.ID_LENGTH),
    BeforeValidator(_plain),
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
    categories: Annotated[list[Text], Field(max_length=limits.CATEGORIES)] | Text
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


_REQUEST = TypeAdapter(Request)


def validate_request(request: object) -> Request:
    """A checked copy. A field that is None counts as not given."""
    if not isinstance(request, Mapping):
        raise InputError("A request is a dict with keys such as user_id and history.")
    try:
        return _REQUEST.validate_python({k: v for k, v in request.items() if v is not None})
    except ValidationError as error:
        raise invalid("request", error) from None
