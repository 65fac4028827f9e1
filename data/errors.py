"""Errors whose message is written for the user. The command line prints them as one line."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class R3RecError(Exception):
    """Something that the user can put right."""


class InputError(R3RecError, ValueError):
    """A file, a setting or a request cannot be used as it is."""

    def __init__(self, message: str = "", field: str | None = None) -> None:
        """`field` is the path to the value at fault, such as `history.0.rating`."""
        super().__init__(message)
        self.field = field


class StoreError(R3RecError):
    """An index is missing, damaged, busy, unreachable or from a newer version."""


class LLMError(R3RecError):
    """The model server refuses the key, the model's name or the endpoint."""


def invalid(what: str, error: ValidationError) -> InputError:
    """One line from pydantic's report: the deepest fault, which in a union is the telling one."""
    fault = max(error.errors(include_input=False), key=lambda fault: len(fault["loc"]))
    # A union's branches stand in the path under their type names.
    steps = [str(s)[:60] for s in fault["loc"] if "[" not in str(s) and s not in ("Event", "Item")]
    message = "there is no such field" if fault["type"] == "extra_forbidden" else fault["msg"]
    field = ".".join(steps) or None
    where = f" at {field}" if field else ""
    return InputError(f"Invalid {what}{where}: {message.removeprefix('Value error, ')}.", field)
