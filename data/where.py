"""The syntax of `where`: Chroma's, in which several conditions side by side must all hold."""

from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

from r3rec.data import limits

COMPARISONS = ("$eq", "$ne", "$lt", "$lte", "$gt", "$gte")
MEMBERSHIPS = ("$in", "$nin")
JUNCTIONS = ("$and", "$or")
OPERATORS = (*COMPARISONS, *MEMBERSHIPS, *JUNCTIONS)
MOST_CONDITIONS = 200

Where = dict[str, Any]


def checked_where(where: Where) -> Where:
    """A copy of plain values, in which every condition names its operator.

    >>> checked_where({"brand": "Brenna", "price": {"$lt": 10}})
    {'brand': {'$eq': 'Brenna'}, 'price': {'$lt': 10}}
    """
    return _conditions(where, 0, Counter())


def _conditions(where: object, depth: int, spent: Counter[str]) -> Where:
    if not isinstance(where, Mapping):
        raise ValueError('a condition is a dict, such as {"price": {"$lt": 10}}')
    if depth > limits.NESTING:
        raise ValueError(f"conditions may be nested {limits.NESTING} deep at most")
    _spend(spent, "groups", 1, 2 * MOST_CONDITIONS)
    checked: Where = {}
    for name, value in where.items():
        if name in JUNCTIONS:
            if not isinstance(value, list | tuple) or not value:
                raise ValueError(f"{name} takes a list of conditions")
            checked[name] = [_conditions(own, depth + 1, spent) for own in value]
        elif name in OPERATORS:
            raise ValueError(
                f'{name} belongs under an attribute, as in {{"price": {{"{name}": …}}}}'
            )
        elif str(name).startswith("$"):
            raise _unknown(name)
        else:
            _spend(spent, "conditions", 1, MOST_CONDITIONS)
            tests = value if isinstance(value, Mapping) else {"$eq": value}
            checked[str(name)] = _tests(tests, spent)
    return checked


def _tests(tests: Mapping[Any, Any], spent: Counter[str]) -> Where:
    if not tests:
        raise ValueError("an attribute needs a value or an operator")
    checked: Where = {}
    for operator, value in tests.items():
        if operator in COMPARISONS:
            checked[operator] = _value(value)
        elif operator in JUNCTIONS:
            raise ValueError(f"{operator} joins whole conditions, so it stands above an attribute")
        elif operator not in MEMBERSHIPS:
            raise _unknown(operator)
        elif isinstance(value, list | tuple | set):
            _spend(spent, "values", len(value), limits.FILTER_VALUES)
            checked[operator] = list(map(_value, value))
        else:
            raise ValueError(f"{operator} takes a list")
    return checked


def _value(value: Any) -> str | bool | int | float:
    value = value.item() if getattr(value, "shape", None) == () else value
    if isinstance(value, str) and len(value) <= limits.FIELD_LENGTH:
        return value
    if isinstance(given := value, Real | Decimal) and given == given and abs(value) < 1e300:
        return value if isinstance(value, int) else float(value)
    hint = "; a list goes with $in" if isinstance(value, list | tuple | set) else ""
    raise ValueError(f"a value is text, a finite number, true or false{hint}")


def _spend(spent: Counter[str], what: str, count: int, most: int) -> None:
    spent[what] += count
    if spent[what] > most:
        raise ValueError(f"there may be {most} {what} at most")


def _unknown(operator: object) -> ValueError:
    return ValueError(
        f"there is no operator {str(operator)[:60]!r}. The operators are {', '.join(OPERATORS)}"
    )
