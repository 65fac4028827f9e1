"""Replies that were paid for, the judge's and the tagger's, so that a rerun is free."""

import threading
import warnings
from pathlib import Path

from langchain_core.outputs import Generation

from r3rec.data.errors import InputError


class ReplyCache:
    """langchain-community's SQL cache on a SQLite file, filled by hand.

    Attached to the model, it would also keep failed replies, and every prompt as plain text.
    """

    def __init__(self, path: str | Path) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # The package announces its retirement on import.
            from langchain_community.cache import SQLAlchemyCache
        from sqlalchemy import URL, create_engine
        from sqlalchemy.exc import DatabaseError

        warnings.filterwarnings("ignore", "The default value of `allowed_objects`")
        try:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            # `SQLiteCache` would read a ? or a % in the path as part of a URL.
            self._cache = SQLAlchemyCache(create_engine(URL.create("sqlite", database=str(path))))
        except OSError, DatabaseError:
            raise InputError(f"{path} cannot be used as a cache of replies.") from None
        self._lock = threading.RLock()

    def get(self, key: str) -> str | None:
        with self._lock:
            found = self._cache.lookup(key, "r3rec")
        return found[0].text if found else None

    def keep(self, key: str, reply: str) -> str:
        """Returns the first reply to this question, so that twins in one run agree with a rerun."""
        with self._lock:
            if first := self.get(key):
                return first
            self._cache.update(key, "r3rec", [Generation(text=reply)])
        return reply

    def close(self) -> None:
        self._cache.engine.dispose()
