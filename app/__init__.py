"""A recommender that says why."""

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from r3rec.data.errors import InputError, LLMError, R3RecError, StoreError
    from r3rec.data.llm_settings import LLMSettings
    from r3rec.data.reading.options import ReadOptions
    from r3rec.data.settings import Settings
    from r3rec.recommender import Recommender

__all__ = [
    "InputError",
    "LLMError",
    "LLMSettings",
    "R3RecError",
    "ReadOptions",
    "Recommender",
    "Settings",
    "StoreError",
]

# torch's threads spin while they wait, which makes it crawl on a machine that has other work.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# Each training step gets its memory anew from the system, which is quicker in huge pages.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
# On macOS torch and LightGBM each load an OpenMP of their own, and either crashes with two threads
# once the other is there (pytorch 191933 and 121101, LightGBM 6595).
if sys.platform == "darwin":
    os.environ.setdefault("OMP_NUM_THREADS", "1")

# Loaded on first use, so that `r3rec --help` starts at once.
_MODULES = {
    "LLMSettings": "data.llm_settings",
    "ReadOptions": "data.reading.options",
    "Recommender": "recommender",
    "Settings": "data.settings",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'r3rec' has no attribute {name!r}")
    return getattr(import_module(f"r3rec.{_MODULES.get(name, 'data.errors')}"), name)
