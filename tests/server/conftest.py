import shutil

import pytest
from served import KEYS, served

from r3rec import Recommender


@pytest.fixture(scope="package")
def shop(sample_index, tmp_path_factory):
    """Two workers with both keys, on a copy of the sample that all these tests share."""
    index = shutil.copytree(sample_index, tmp_path_factory.mktemp("served") / "sample.index")
    with served(index, **KEYS) as server:
        yield server


@pytest.fixture(scope="package")
def in_python(shop):
    return Recommender.open(shop.index)
