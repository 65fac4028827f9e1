"""A cached property that several instances share."""

from collections.abc import Callable
from typing import Any


class shared_property[Value]:
    """It is worked out once for all instances whose `shared` is the same dict."""

    def __init__(self, work_out: Callable[[Any], Value]) -> None:
        self._work_out, self._name = work_out, work_out.__name__

    def __get__(self, instance: Any, owner: type) -> Value:
        if self._name not in instance.shared:
            instance.shared[self._name] = self._work_out(instance)
        value: Value = instance.shared[self._name]
        instance.__dict__[self._name] = value
        return value
