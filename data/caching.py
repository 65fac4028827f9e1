"""Cached properties that take no lock."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

__all__ = ["cached_property", "shared_property"]
Value = TypeVar("Value")

if TYPE_CHECKING:
    from functools import cached_property
else:

    class cached_property:
        """As functools' is from Python 3.12 on. In 3.11 all instances share one lock, so a batch's
        threads would take turns at the transformer."""

        def __init__(self, work_out: Callable[[Any], Any]) -> None:
            self._work_out, self.__doc__ = work_out, work_out.__doc__

        def __get__(self, instance: Any, owner: type) -> Any:
            if instance is None:
                return self
            value = instance.__dict__[self._work_out.__name__] = self._work_out(instance)
            return value


class shared_property(Generic[Value]):
    """It is worked out once for all instances whose `shared` is the same dict."""

    def __init__(self, work_out: Callable[[Any], Value]) -> None:
        self._work_out, self._name = work_out, work_out.__name__

    def __get__(self, instance: Any, owner: type) -> Value:
        if self._name not in instance.shared:
            instance.shared[self._name] = self._work_out(instance)
        value: Value = instance.shared[self._name]
        instance.__dict__[self._name] = value
        return value
