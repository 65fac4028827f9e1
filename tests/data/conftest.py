import json
from pathlib import Path

import pytest

from r3rec.data.reading import Held, ReadOptions, read_dataset

CASES = Path(__file__).parents[1] / "cases"


@pytest.fixture
def save(tmp_path):
    def save(content, name="events.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(save):
    """Reads events and items, each a file's content or a file's name in tests/cases.

    `onto` is the reading that built the index to which they are added.
    """

    def source(given, name):
        if isinstance(given, str) and given.endswith(".csv"):
            return CASES / given
        return save(given, name) if isinstance(given, str | bytes) else given

    def read(events=None, items=None, rule=None, onto=None, **options):
        held = rule and Held(rule, {}, [])
        if onto:
            layouts = json.loads(json.dumps(onto.layouts))
            held = Held(onto.dataset.rule, layouts, onto.dataset.items["item_id"].to_list())
        sources = source(events, "events.csv"), source(items, "items.csv")
        return read_dataset(*sources, ReadOptions(**options), held)

    return read
