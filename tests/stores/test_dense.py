"""One contract for the exact view, embedded Chroma and a Chroma server."""

import uuid

import chromadb
import numpy as np
import pytest
from servers import chroma_server, free_port
from shop import files_holding, tiny_events, tiny_items

from r3rec import Recommender, StoreError
from r3rec.signals.numeric.arrays import unit
from r3rec.stores.users.dense import ChromaView, ExactView

VECTORS = unit(np.random.default_rng(0).normal(size=(120, 16))).astype(np.float32)


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with chroma_server(tmp_path_factory.mktemp("chroma")) as url:
        yield url


@pytest.fixture(params=["exact", "embedded", "server"])
def stored(request, tmp_path):
    if request.param == "exact":
        return ExactView
    place = tmp_path if request.param == "embedded" else request.getfixturevalue("url")

    def write_and_reopen(vectors):
        name = uuid.uuid4().hex
        ChromaView(place, name, vectors).close()
        return ChromaView(place, name)

    return write_and_reopen


def test_the_nearest_come_first(stored):
    expected = np.argsort(-VECTORS[:9] @ VECTORS.T)[:, :5]
    assert stored(VECTORS).nearest(VECTORS[:9], 5) == expected.tolist()


def test_a_small_memory_gives_all_that_it_has(stored):
    assert stored(VECTORS[:2]).nearest(VECTORS[1:2], 10) == [[1, 0]]


def test_an_empty_memory_gives_nothing(stored):
    assert stored(VECTORS[:0]).nearest(VECTORS[:2], 10) == [[], []]


def test_an_index_on_a_server_answers_as_an_embedded_one_and_forgets_there(url, live, tmp_path):
    folder, user = tmp_path / "served.index", tiny_events()["user_id"][0]
    served = Recommender.build(tiny_events(), tiny_items(), index=folder, chroma_url=url)
    assert served.recommend(user_id=user) == live.recommend(user_id=user)
    assert not files_holding(folder, url.removeprefix("http://").encode())
    with pytest.raises(StoreError, match="R3REC_CHROMA_URL"):
        Recommender.open(folder)

    before = served.index.manifest().collection
    served.forget(user)
    client = chromadb.HttpClient("127.0.0.1", int(url.rpartition(":")[2]))
    names = [collection.name for collection in client.list_collections()]
    assert before not in names
    assert served.index.manifest().collection in names


def test_a_server_that_is_down_is_named_before_any_work(tmp_path):
    url = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(StoreError, match=f"Cannot use the Chroma server at {url}"):
        Recommender.build(tiny_events(), tiny_items(), index=tmp_path / "new", chroma_url=url)
    assert not (tmp_path / "new").exists()
