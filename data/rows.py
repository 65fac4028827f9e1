"""Events and items that a program sends, row by row. Unlike a file, nothing of them is guessed."""

from collections.abc import Collection
from typing import Annotated, Any, Required, TypedDict

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config

from r3rec.data import limits
from r3rec.data.errors import InputError, invalid
from r3rec.data.request import STRICT_KEYS, Event, Id, Text


@with_config(STRICT_KEYS)
class EventRow(Event, total=False):
    """It needs a user, a session or an order. A repeat of its `event_id` is skipped."""

    user_id: Id | None
    event_id: Id | None


@with_config(ConfigDict(extra="allow", coerce_numbers_to_str=True, allow_inf_nan=False))
class ItemRow(TypedDict, total=False):
    """It may also have any attribute that the index was given with --attribute."""

    item_id: Required[Id]
    title: Text | None
    categories: Annotated[list[Text], Field(max_length=limits.CATEGORIES)] | Text | None
    description: Text | None
    price: float | None
    stock: float | None
    in_stock: bool | None
    published: bool | None
    brand: Text | None
    url: Text | None
    image: Text | None
    product: Id | None


_EVENTS, _ITEMS = TypeAdapter(list[EventRow]), TypeAdapter(list[ItemRow])


def checked_events(rows: list[Any]) -> list[EventRow]:
    return _checked(_EVENTS, rows, "events")


def checked_items(rows: list[Any], attributes: Collection[str]) -> list[ItemRow]:
    items = _checked(_ITEMS, rows, "items")
    for number, item in enumerate(items):
        if len(item) == 1:
            raise wrong("items", number, "title", "give a title, or a field that has changed")
        if min(item["item_id"]) < " ":
            raise wrong("items", number, "item_id", "it has a control character")
        for name in item.keys() - ItemRow.__annotations__.keys():
            if name not in attributes or isinstance(item[name], dict | list):
                problem = "give one value" if name in attributes else "there is no such field"
                raise wrong("items", number, name[:60], problem)
    return items


def wrong(what: str, number: int, name: str, problem: str) -> InputError:
    field = f"{number}.{name}"
    return InputError(f"Invalid {what} at {field}: {problem.rstrip('.')}.", field)


def _checked(adapter: TypeAdapter[Any], rows: list[Any], what: str) -> list[Any]:
    """A field that is null, or an empty id, counts as not given."""

    def given(row: dict[str, Any]) -> dict[str, Any]:
        return {k: v for k, v in row.items() if v is not None and (v != "" or k == "item_id")}

    try:
        return adapter.validate_python([given(row) if type(row) is dict else row for row in rows])
    except ValidationError as error:
        raise invalid(what, error) from None
