import pytest

from r3rec.data.reading import ReadOptions, read_dataset


@pytest.fixture
def save(tmp_path):
    def save(content, name="events.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(save):
    """Reads events and items that are given as their files' content."""

    def read(events=None, items=None, rule=None, **options):
        events = None if events is None else save(events)
        items = None if items is None else save(items, "items.csv")
        return read_dataset(events, items, ReadOptions(**options), rule)

    return read
