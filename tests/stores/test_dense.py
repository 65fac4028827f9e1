"""One contract for the exact view, embedded Chroma and a Chroma server."""

import shutil
import socket
import uuid

import chromadb
import numpy as np
import pytest
from servers import chroma_server, free_port
from shop import files_holding, ids, tiny_events, tiny_items

from r3rec import Recommender, StoreError
from r3rec.data.reading import read_dataset
from r3rec.evals.evaluation import evaluate
from r3rec.graph.batch import run_one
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
        return lambda vectors: ExactView(lambda: vectors)
    place = tmp_path if request.param == "embedded" else request.getfixturevalue("url")

    def write_and_reopen(vectors):
        name = uuid.uuid4().hex
        ChromaView(place, name, vectors).close()
        return ChromaView(place, name)

    return write_and_reopen


def test_the_nearest_come_first(stored):
    expected = np.argsort(-VECTORS[:9] @ VECTORS.T)[:, :5]
    assert stored(VECTORS).nearest(VECTORS[:9], 5).tolist() == expected.tolist()


def test_a_small_memory_gives_all_that_it_has(stored):
    assert stored(VECTORS[:2]).nearest(VECTORS[1:2], 3).tolist() == [[1, 0, -1]]


def test_an_empty_memory_gives_nothing(stored):
    assert stored(VECTORS[:0]).nearest(VECTORS[:2], 1).tolist() == [[-1], [-1]]


def test_an_index_on_a_server_answers_as_an_embedded_one_and_forgets_there(url, live, tmp_path):
    folder, user = tmp_path / "served.index", tiny_events()["user_id"][0]
    served = Recommender.build(tiny_events(), tiny_items(), index=folder, chroma_url=url)
    assert served.recommend(user_id=user) == live.recommend(user_id=user)
    assert not files_holding(folder, url.removeprefix("http://").encode())
    with pytest.raises(StoreError, match="R3REC_CHROMA_URL"):
        Recommender.open(folder)

    before = served.index.manifest().collection
    under_way = served.context()
    served.forget(user)
    assert ids(run_one({"history": ["p1"]}, under_way)) == ids(live.recommend(history=["p1"]))
    client = chromadb.HttpClient("127.0.0.1", int(url.rpartition(":")[2]))
    names = [collection.name for collection in client.list_collections()]
    assert before not in names
    assert served.index.manifest().collection in names


def test_evaluate_leaves_nothing_on_the_server(url, monkeypatch):
    client = chromadb.HttpClient("127.0.0.1", int(url.rpartition(":")[2]))
    before = client.count_collections()
    monkeypatch.setenv("R3REC_CHROMA_URL", url)
    evaluate(read_dataset(tiny_events(), tiny_items()).dataset)
    assert client.count_collections() == before


def test_the_urls_path_is_kept_and_a_silent_server_is_given_up_on(url, monkeypatch):
    with pytest.raises(StoreError, match=r"404.*/behind/proxy/api/v2"):
        ChromaView(f"{url}/behind/proxy", "any")
    monkeypatch.setattr("r3rec.stores.users.dense.SERVER_SECONDS", 0.5)
    assert ChromaView(url, "timed", VECTORS[:2])._collection._client._session.timeout.read == 0.5
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        pytest.raises(StoreError, match="timed out"),
    ):
        ChromaView(f"http://127.0.0.1:{silent.getsockname()[1]}", "any")


def test_chromas_own_variables_do_not_redirect_an_embedded_index(live, tmp_path, monkeypatch):
    monkeypatch.setenv("CHROMA_API_IMPL", "chromadb.api.fastapi.FastAPI")
    monkeypatch.setenv("CHROMA_SERVER_HOST", "127.0.0.1")
    monkeypatch.setenv("CHROMA_SERVER_HTTP_PORT", str(free_port()))
    copy = Recommender.open(shutil.copytree(live.index.folder, tmp_path / "copy"))
    assert copy.recommend(history=["p1"]) == live.recommend(history=["p1"])


def test_a_server_that_is_down_is_named_before_any_work(tmp_path):
    url = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(StoreError, match=f"Cannot use the Chroma server at {url}"):
        Recommender.build(tiny_events(), tiny_items(), index=tmp_path / "new", chroma_url=url)
    assert not (tmp_path / "new").exists()
