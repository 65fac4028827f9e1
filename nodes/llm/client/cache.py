"""Replies kept for evals, so that a rerun is free and identical."""

import threading
import warnings
from pathlib import Path

from langchain_core.outputs import Generation

from r3rec.data.errors import InputError
from r3rec.nodes.llm.client.completion import Completion


class ReplyCache:
    """langchain-community's `SQLiteCache`, filled by hand.

    Attached to the model, it would also keep failed replies, and every prompt as plain text.
    """

    def __init__(self, path: str | Path) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # The package announces its retirement on import.
            from langchain_community.cache import SQLiteCache
        from sqlalchemy.exc import DatabaseError

        warnings.filterwarnings("ignore", "The default value of `allowed_objects`")
        try:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            self._cache = SQLiteCache(str(path))
        except (OSError, DatabaseError):
            raise InputError(f"{path} cannot be used as a cache of replies.") from None
        self._lock = threading.Lock()

    def get(self, key: str) -> Completion | None:
        with self._lock:
            found = self._cache.lookup(key, "r3rec")
        return Completion.model_validate_json(found[0].text) if found else None

    def keep(self, key: str, completion: Completion) -> Completion:
        """Returns the first reply to this question, so that twins in one run agree with a rerun."""
        with self._lock:
            if found := self._cache.lookup(key, "r3rec"):
                return Completion.model_validate_json(found[0].text)
            self._cache.update(key, "r3rec", [Generation(text=completion.model_dump_json())])
        return completion
