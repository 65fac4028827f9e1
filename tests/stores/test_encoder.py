import pytest

from r3rec import Settings
from r3rec.data.sample import sample_items
from r3rec.stores.items.encoder import Encoder


def test_texts_of_mixed_lengths_get_the_librarys_own_vectors(monkeypatch):
    from sentence_transformers import SentenceTransformer

    monkeypatch.setattr("r3rec.stores.items.encoder.CHUNK", 7)
    texts, reports = ["", *sample_items()["title"][:40], "tea"], []
    vectors = Encoder(Settings().encoder).encode(texts, reports.append)
    expected = SentenceTransformer(Settings().encoder).encode(texts, normalize_embeddings=True)
    assert (vectors * expected).sum(axis=1) == pytest.approx(1, abs=1e-3)
    assert reports == sorted(reports)
    assert reports[-1] == 1
