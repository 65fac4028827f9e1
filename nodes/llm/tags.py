"""The LLM's tags for the keyphrase pool: L_i of §2.2."""

import json
import logging
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from r3rec.data.errors import InputError, LLMError
from r3rec.data.llm_settings import LLMSettings
from r3rec.data.request import Item
from r3rec.nodes.llm.client.chat import Chat
from r3rec.nodes.llm.client.completion import Question, digest
from r3rec.prompts.loader import load_prompt
from r3rec.prompts.replies import read_tags, tags_schema
from r3rec.prompts.variables import item_text, tag_variables

BATCH = 8
GIVE_UP = 10
"""This many failed batches in a row mean that the server or the model is of no use."""

Texts = dict[str, dict[str, object]]
"""What the model is told about each item, by its cache key."""


class LLMTagger:
    """Tags items in batches. Each answer is saved at once, so a stopped build resumes."""

    def __init__(self, settings: LLMSettings, cache: Path) -> None:
        self._settings = settings
        self._cache = Path(cache)
        self._prompt = load_prompt(settings.tags_prompt)
        self._chat = Chat(settings, logprobs=False)

    def __call__(self, items: Sequence[Item]) -> list[list[str]]:
        """An item whose batch failed has no tags, and is asked about again next time."""
        texts = [item_text(item) for item in items]
        keys = [digest(self._settings.model, self._prompt.hash, text) for text in texts]
        with closing(self._open()) as saved:
            todo = {k: text for k, text in zip(keys, texts, strict=True) if _get(saved, k) is None}
            failure = self._fetch(todo, saved)
            tags = [_get(saved, key) for key in keys]
        if missing := tags.count(None):
            message = f"The LLM gave no tags for {missing} of {len(items)} items: {failure}."
            if missing == len(items):
                raise LLMError(message)
            logging.getLogger("r3rec").warning("%s Build again to retry them.", message)
        return [found or [] for found in tags]

    def _fetch(self, todo: Texts, saved: sqlite3.Connection) -> str:
        """Returns the cause of the last failure."""
        keys = list(todo)
        batches = [keys[start : start + BATCH] for start in range(0, len(keys), BATCH)]
        questions = [self._question([todo[key] for key in batch]) for batch in batches]
        failure, in_a_row = "", 0
        for batch, outcome in zip(batches, self._chat.ask(questions), strict=True):
            if outcome.answer is None:
                failure, in_a_row = outcome.failure, in_a_row + 1
                if in_a_row == GIVE_UP:
                    raise LLMError(f"Tagging stopped, and a new build resumes it: {failure}.")
                continue
            in_a_row = 0
            with saved:
                rows = zip(batch, map(json.dumps, outcome.answer), strict=True)
                saved.executemany("REPLACE INTO tags VALUES (?, ?)", rows)
        return failure

    def _question(self, texts: list[dict[str, object]]) -> Question[list[list[str]]]:
        return Question(
            self._prompt.render(tag_variables(texts)),
            tags_schema(len(texts)),
            lambda completion: read_tags(completion.text, len(texts)),
        )

    def _open(self) -> sqlite3.Connection:
        try:
            self._cache.parent.mkdir(parents=True, exist_ok=True)
            saved = sqlite3.connect(self._cache)
            saved.execute("CREATE TABLE IF NOT EXISTS tags (key TEXT PRIMARY KEY, tags TEXT)")
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"{self._cache} cannot be used as a cache of tags: {error}") from None
        return saved


def _get(saved: sqlite3.Connection, key: str) -> list[str] | None:
    row = saved.execute("SELECT tags FROM tags WHERE key = ?", [key]).fetchone()
    return json.loads(row[0]) if row else None
