import os
import select
import socket
import subprocess
import sys

import pytest
from shop import signal, tiny_items

from r3rec import Recommender, Settings, StoreError
from r3rec.data.sample import sample_items
from r3rec.stores.items.encoder import Encoder, EncoderIdentity


def test_texts_of_mixed_lengths_get_the_librarys_own_vectors(monkeypatch):
    from sentence_transformers import SentenceTransformer

    monkeypatch.setattr("r3rec.stores.items.encoder.CHUNK", 7)
    texts, reports = ["", *sample_items()["title"][:40], "tea"], []
    vectors = Encoder(EncoderIdentity.of(Settings().encoder)).encode(texts, reports.append)
    expected = SentenceTransformer(Settings().encoder).encode(texts, normalize_embeddings=True)
    assert (vectors * expected).sum(axis=1) == pytest.approx(1, abs=1e-3)
    assert reports == sorted(reports)
    assert reports[-1] == 1


def test_other_weights_behind_the_name_are_noticed_and_a_refit_heals_the_index(tmp_path):
    import torch
    from sentence_transformers import SentenceTransformer

    model, folder = SentenceTransformer(Settings().encoder), str(tmp_path / "encoder")
    model.save(folder)
    shop = Recommender.build(
        items=tiny_items(), index=tmp_path / "index", settings=Settings(encoder=folder)
    )
    twin = {**tiny_items().row(0, named=True), "item_id": "twin"}
    with torch.no_grad():
        next(model.parameters()).add_(0.02 * torch.randn_like(next(model.parameters())))
    model.save(folder)
    with pytest.raises(StoreError, match="r3rec refit"):
        shop.add(items=twin)
    shop.refit()
    shop.add(items=twin)
    assert signal(shop, "twin", "text_best", history=["p1"]) > 0.99


def test_a_cached_encoder_is_loaded_without_asking_the_hub():
    EncoderIdentity.of(Settings().encoder)
    script = (
        f"from r3rec.stores.items.encoder import EncoderIdentity as E; E.of({Settings().encoder!r})"
    )
    with socket.create_server(("127.0.0.1", 0)) as hub:
        environment = {**os.environ, "HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}"}
        subprocess.run([sys.executable, "-c", script], env=environment, check=True, timeout=200)
        assert select.select([hub], [], [], 0)[0] == []
