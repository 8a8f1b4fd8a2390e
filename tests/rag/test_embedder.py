import socket

import numpy as np
import pytest

from rag.embedder import Embedder

TEXTS = ["A lender must keep an application for 25 months, and longer in an investigation.", "Hi!"]


def test_vectors_equal_those_of_the_original_model() -> None:
    from transformers import AutoModel, AutoTokenizer

    name, revision = "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
    tokenizer = AutoTokenizer.from_pretrained(name, revision=revision)
    model = AutoModel.from_pretrained(name, revision=revision)
    for text, vector in zip(TEXTS, Embedder().embed(TEXTS), strict=True):
        mean = model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(0).detach().numpy()
        np.testing.assert_allclose(vector, mean / np.linalg.norm(mean), atol=1e-5)


def test_a_cached_model_loads_without_the_network(monkeypatch: pytest.MonkeyPatch) -> None:
    from huggingface_hub import close_session

    Embedder()
    close_session()
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a connection was opened"))
    assert Embedder().embed(TEXTS).shape == (2, 384)
