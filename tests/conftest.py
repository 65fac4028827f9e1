import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.update(
    LANGSMITH_TRACING="false",
    LANGGRAPH_CLI_NO_ANALYTICS="1",
    LANGGRAPH_NO_VERSION_CHECK="true",
    HF_HUB_DISABLE_TELEMETRY="1",
)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("R3REC_DATA"):
        pytest.skip("R3REC_DATA does not name the folder of real data")
    return Path(os.environ["R3REC_DATA"])


@pytest.fixture(scope="session")
def sample_index(tmp_path_factory):
    """An index of the bundled sample. Copy it before writing to it."""
    if built := os.environ.get("R3REC_SAMPLE_INDEX"):  # saves the build while developing
        return Path(built)

    from r3rec import Recommender
    from r3rec.data.sample import sample_events, sample_items

    folder = tmp_path_factory.mktemp("sample") / "sample.index"
    Recommender.build(events=sample_events(), items=sample_items(), index=folder)
    return folder


@pytest.fixture(scope="session")
def recommender(sample_index):
    from r3rec import Recommender

    return Recommender.open(sample_index)


@pytest.fixture(scope="session")
def tiny_index(tmp_path_factory):
    from shop import tiny_events, tiny_items

    from r3rec import Recommender

    folder = tmp_path_factory.mktemp("tiny") / "tiny.index"
    Recommender.build(tiny_events(), tiny_items(), index=folder)
    return folder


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
