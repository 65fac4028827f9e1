"""JSON objects out of JSON Lines, of one array, or of objects spread over several lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

from r3rec.data import limits
from r3rec.data.errors import InputError

Record = dict[str, Any]

_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|$)")
_NOT_DATA = r"(?://|#|```)[^\r\n]*"  # comments, and the fences of a pasted example
_GAP = re.compile(rf"(?:[\s,\ufeff]+|{_NOT_DATA})*+")
_DECODER = json.JSONDecoder(strict=False)
_TOO_DEEP = f"nested deeper than the limit of {limits.NESTING} levels"


def is_json(text: str) -> bool:
    return bool(re.compile(r"\{|\[\s*[{\]]").match(text, _skip_gap(text, 0)))


def lines_of(text: str) -> Iterator[str]:
    """Unlike `splitlines`, this is lazy and breaks only where an editor does."""
    return (match[1] for match in _LINE.finditer(text))


def json_records(text: str, name: str) -> Iterator[tuple[int, Record | InputError]]:
    """Each object with the number of its line, and an error in the place of a bad one."""
    for line, value in _spread_values(text) or _line_values(text):
        if not isinstance(value, dict | InputError):
            value = InputError('expected a JSON object, as in {"user_id": "42"}')
        yield (
            line,
            value if isinstance(value, dict) else InputError(f"{name}, line {line}: {value}"),
        )


def _line_values(text: str) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines_of(text), 1):
        position = _skip_gap(line, 0)
        if position == len(line):
            continue
        try:
            value, end = _decode(line, position)
            if end < len(line) and _skip_gap(line, end) < len(line):
                raise InputError(f"not valid JSON: more text follows at character {end + 1}")
        except InputError as error:
            value = error
        yield number, value


def _spread_values(text: str) -> list[tuple[int, Any]]:
    """The values of a text that is not one value a line. Empty for a text that is."""
    position = _skip_gap(text, 0)
    if _begins_with_whole_line(text, position):
        return []
    in_array = bool(re.compile(r"\[\s*[{\]]").match(text, position))
    values: list[tuple[int, Any]] = []
    line, counted = 1, 0
    position = _skip_gap(text, position + in_array)
    while position < len(text):
        line += len(re.findall(r"\r\n?|\n", text[counted:position]))
        counted = position
        if in_array and text[position] == "]":
            in_array, end = False, position + 1
        else:
            try:
                value, end = _decode(text, position)
            except InputError as error:
                unread = InputError(f"{error}; the rest is unread")
                return [*values, (line, unread)] if values else []
            values.append((line, value))
        position = _skip_gap(text, end)
    return [*values, (line, InputError("the array is never closed"))] if in_array else values


def _begins_with_whole_line(text: str, position: int) -> bool:
    line = _LINE.match(text, position)
    if not line or _skip_gap(text, line.end()) == len(text):
        return not text.startswith("[", position)
    try:
        _decode(line[1], 0)
    except InputError:
        return False
    return True


def _decode(text: str, start: int) -> tuple[Any, int]:
    try:
        value, end = _DECODER.raw_decode(text, start)
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg} (character {error.colno})") from None
    except ValueError:
        raise InputError("a number has too many digits") from None
    brackets = text.count("[", start, end) + text.count("{", start, end)
    if brackets > limits.NESTING and _is_too_deep(value):
        raise InputError(_TOO_DEEP)
    return value, end


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.NESTING):
        inner = (v.values() if isinstance(v, dict) else v for v in level)
        level = [v for values in inner for v in values if isinstance(v, dict | list)]
    return bool(level)


def _skip_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position
