"""The LLM's tags for the keyphrase pool: L_i of §2.2."""

import json
import logging
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from r3rec.data.errors import LLMError
from r3rec.data.llm_settings import LLMSettings
from r3rec.data.request import Item
from r3rec.nodes.llm.client.cache import ReplyCache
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
        with closing(ReplyCache(self._cache)) as cache:
            saved = {key: reply for key in keys if (reply := cache.get(key))}
            todo = {key: text for key, text in zip(keys, texts, strict=True) if key not in saved}
            fetched, failure = self._fetch(todo, cache)
        saved |= fetched
        if missing := sum(key not in saved for key in keys):
            message = f"The LLM gave no tags for {missing} of {len(items)} items: {failure}."
            if missing == len(items):
                raise LLMError(message)
            logging.getLogger("r3rec").warning("%s Build again to retry them.", message)
        return [json.loads(saved.get(key, "[]")) for key in keys]

    def _fetch(self, todo: Texts, cache: ReplyCache) -> tuple[dict[str, str], str]:
        """Each item's tags as JSON, and the cause of the last failure."""
        keys = list(todo)
        batches = [keys[start : start + BATCH] for start in range(0, len(keys), BATCH)]
        questions = [self._question([todo[key] for key in batch]) for batch in batches]
        fetched: dict[str, str] = {}
        failure, in_a_row = "", 0
        for batch, outcome in zip(batches, self._chat.ask(questions), strict=True):
            if outcome.answer is None:
                # Moderation objects to these items, and would stop every build at the same place.
                failure, in_a_row = outcome.failure, in_a_row + (not outcome.moderated)
                if in_a_row == GIVE_UP:
                    raise LLMError(f"Tagging stopped, and a new build resumes it: {failure}.")
                continue
            in_a_row = 0
            # Kept by item, not by call, because a changed catalogue is batched differently.
            for key, tags in zip(batch, outcome.answer, strict=True):
                fetched[key] = cache.keep(key, json.dumps(tags))
        return fetched, failure

    def _question(self, texts: list[dict[str, object]]) -> Question[list[list[str]]]:
        return Question(
            self._prompt.render(tag_variables(texts)),
            tags_schema(len(texts)),
            lambda completion: read_tags(completion.text, len(texts)),
        )
