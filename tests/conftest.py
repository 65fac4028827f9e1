import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

os.environ.update(
    LANGSMITH_TRACING="false",
    LANGGRAPH_CLI_NO_ANALYTICS="1",
    LANGGRAPH_NO_VERSION_CHECK="true",
    HF_HUB_DISABLE_TELEMETRY="1",
)
IS_WORKER = "PYTEST_XDIST_WORKER" in os.environ
if IS_WORKER:  # each has one core
    os.environ["OMP_NUM_THREADS"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Each worker starts on one half of the tests. The files that need the sample go first, so
    that the second worker does not sit waiting while the first builds it."""
    waiting = {item.path for item in items if "sample_index" in item.fixturenames}
    items.sort(key=lambda item: item.path not in waiting)


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("R3REC_DATA"):
        pytest.skip("R3REC_DATA does not name the folder of real data")
    return Path(os.environ["R3REC_DATA"])


@pytest.fixture(scope="session")
def built_once(tmp_path_factory):
    """Builds an index that all of a run's workers share. Copy it before writing to it."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if IS_WORKER else own

    def built_once(name, events, items):
        from r3rec import Recommender

        folder = shared / name
        with FileLock(shared / f"{name}.lock"):
            if not folder.exists():
                Recommender.build(events, items, index=folder).close()
        return folder

    return built_once


@pytest.fixture(scope="session")
def sample_index(built_once):
    if built := os.environ.get("R3REC_SAMPLE_INDEX"):  # saves the build while developing
        return Path(built)

    from r3rec.data.sample import sample_events, sample_items

    return built_once("sample.index", sample_events(), sample_items())


@pytest.fixture(scope="session")
def recommender(sample_index):
    from r3rec import Recommender

    return Recommender.open(sample_index)


@pytest.fixture(scope="session")
def tiny_index(built_once):
    from shop import tiny_events, tiny_items

    return built_once("tiny.index", tiny_events(), tiny_items())


@pytest.fixture
def live(tiny_index, tmp_path):
    """A recommender on its own copy of the tiny index."""
    from r3rec import Recommender

    return Recommender.open(shutil.copytree(tiny_index, tmp_path / "live.index"))


@pytest.fixture
def sample(sample_index, tmp_path):
    """A recommender on its own copy of the sample's index."""
    from r3rec import Recommender

    return Recommender.open(shutil.copytree(sample_index, tmp_path / "sample.index"))
