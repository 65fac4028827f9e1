"""Which items pass a request's filters: `where`, and the categories to include and exclude."""

import json
from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np

from r3rec.data.errors import InputError
from r3rec.data.request import Request
from r3rec.data.where import Where
from r3rec.signals.numeric.arrays import Mask
from r3rec.stores.items.attributes import Attribute, key_of
from r3rec.stores.items.catalogue import Catalogue

CATEGORY, ITEM_ID = "category", "item_id"
"""They can be named like attributes, in any catalogue."""
_ORDERS = {"$lt": np.less, "$lte": np.less_equal, "$gt": np.greater, "$gte": np.greater_equal}
_FLAGS = {"true": True, "false": False}


def check_rules(request: Request, catalogue: Catalogue) -> None:
    for where in filter(
        None, [request.get("where"), *(b["where"] for b in request.get("boost") or ())]
    ):
        matching(where, catalogue)
    for name in request.get("max_per") or ():
        if name != CATEGORY:
            attribute(name, catalogue, also=[CATEGORY])


def filter_key(request: Request) -> str:
    """The same for requests with the same filters."""
    named = [request.get(key) for key in ("include_categories", "exclude_categories", "where")]
    return json.dumps(named) if any(named) else ""


def passing(request: Request, catalogue: Catalogue) -> Mask:
    allowed = catalogue.available
    if included := request.get("include_categories"):
        allowed = allowed & within(included, catalogue)
    if excluded := request.get("exclude_categories"):
        allowed = allowed & ~within(excluded, catalogue)
    return allowed & matching(where, catalogue) if (where := request.get("where")) else allowed


def filter_warnings(request: Request, catalogue: Catalogue) -> list[str]:
    included = request.get("include_categories")
    named = [*(included or ()), *(request.get("exclude_categories") or ())]
    unknown = [name for name in named if not len(catalogue.in_category(name))]
    warnings = [f"No item is in the category {name[:80]!r}." for name in unknown[:10]]
    if included == []:
        warnings.append("include_categories is empty, so it filters nothing out.")
    for number, boost in enumerate(request.get("boost") or (), 1):
        if not matching(boost["where"], catalogue).any():
            warnings.append(f"No item matches boost number {number}.")
    return warnings


def within(categories: Iterable[str], catalogue: Catalogue) -> Mask:
    inside = np.zeros(len(catalogue), bool)
    inside[catalogue.in_categories(categories)] = True
    return inside


def matching(where: Where, catalogue: Catalogue) -> Mask:
    """`where` is as `checked_where` leaves it. The mask is shared, so it must not be changed."""
    return catalogue.remembered(json.dumps(where), lambda: _all_of(where, catalogue))


def attribute(name: str, catalogue: Catalogue, also: list[str]) -> Attribute:
    if name not in catalogue.attributes:
        known = ", ".join([*sorted(catalogue.attributes), *also])
        raise InputError(f"There is no attribute {name[:60]!r}. This catalogue has: {known}.")
    return catalogue.attributes[name]


def _all_of(where: Where, catalogue: Catalogue) -> Mask:
    mask = np.ones(len(catalogue), bool)
    for name, given in where.items():
        if name in ("$and", "$or"):
            join = np.logical_and if name == "$and" else np.logical_or
            mask &= reduce(join, (_all_of(own, catalogue) for own in given))
        else:
            for operator, value in given.items():
                mask &= _test(name, operator, value, catalogue)
    return mask


def _test(name: str, operator: str, value: Any, catalogue: Catalogue) -> Mask:
    """An item without the attribute passes only `$ne` and `$nin`, as in Chroma."""
    is_built_in = name in (CATEGORY, ITEM_ID) and name not in catalogue.attributes
    column = None if is_built_in else attribute(name, catalogue, also=[CATEGORY, ITEM_ID])
    if operator in _ORDERS:
        if column is None or column.type != "number":
            raise InputError(f"{operator} compares numbers, and {name} is not one.")
        return _ORDERS[operator](column.keys, _key(name, column, value))
    values = value if isinstance(value, list) else [value]
    if column is not None:
        found = np.isin(column.keys, [_key(name, column, own) for own in values])
    elif name == CATEGORY:
        found = within(map(str, values), catalogue)
    else:
        found = np.zeros(len(catalogue), bool)
        found[catalogue.known_rows(map(str, values))] = True
    return ~found if operator in ("$ne", "$nin") else found


def _key(name: str, column: Attribute, value: Any) -> float:
    """Forms and models often send a number or a flag as text."""
    if column.type == "text":
        return key_of(str(value))
    if column.type == "flag" and str(value).lower() in _FLAGS:
        return key_of(_FLAGS[str(value).lower()])
    try:
        if column.type == "number" and np.isfinite(number := float(str(value))):
            return number
    except ValueError:
        pass
    kind = "a number" if column.type == "number" else "true or false"
    raise InputError(f"The attribute {name} is {kind}, and {str(value)[:60]!r} is not.")
