"""Records as plain arrays and JSON, so that opening an index never runs code from it."""

import dataclasses
import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np
import safetensors.numpy

from r3rec.signals.numeric.arrays import Columns


def save(part: Any, folder: Path) -> None:
    folder.mkdir()
    arrays: Columns = {}
    (folder / "fields.json").write_text(json.dumps(_flatten(part, "", arrays)))
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array, allow_pickle=False)


def load[Part](kind: type[Part], folder: Path) -> Part:
    """Arrays are mapped, not read: opening is quick, and processes share the memory.

    They are marked as writable, since each loop would be compiled anew for read-only ones.
    """
    fields = json.loads((folder / "fields.json").read_bytes())
    return _rebuild(kind, fields, lambda name: np.asarray(np.load(folder / f"{name}.npy", "c")))


def to_bytes(part: Any) -> bytes:
    arrays: Columns = {}
    fields = json.dumps(_flatten(part, "", arrays)).encode()
    return safetensors.numpy.save({**arrays, "fields": np.frombuffer(fields, np.uint8)})


def from_bytes[Part](kind: type[Part], blob: bytes) -> Part:
    arrays = safetensors.numpy.load(blob)
    return _rebuild(kind, json.loads(arrays["fields"].tobytes()), arrays.__getitem__)


def _flatten(value: Any, name: str, arrays: Columns) -> Any:
    if isinstance(value, np.ndarray):
        arrays[name] = np.ascontiguousarray(value)
        return {"array": name}
    if fields := _field_types(value.__class__):
        value = {field: getattr(value, field) for field in fields}
    if isinstance(value, dict):
        inner = {k: _flatten(v, f"{name}.{k}".lstrip("."), arrays) for k, v in value.items()}
        return {"fields": inner}
    return value


def _rebuild(kind: Any, stored: Any, array: Callable[[str], Any]) -> Any:
    if not isinstance(stored, dict):
        return stored
    if "array" in stored:
        return array(stored["array"])
    hints = _field_types(kind)
    fields = {key: _rebuild(hints.get(key), v, array) for key, v in stored["fields"].items()}
    return kind(**fields) if hints else fields


@cache
def _field_types(kind: Any) -> dict[str, Any]:
    is_record = dataclasses.is_dataclass(kind) or hasattr(kind, "_fields")
    return get_type_hints(kind) if is_record else {}
