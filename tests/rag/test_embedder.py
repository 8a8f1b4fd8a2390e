import socket

import numpy as np
import pytest

from rag import embedder, reranker
from rag.embedder import Embedder

TEXTS = ["A lender must keep an application for 25 months, and longer in an investigation.", "Hi!"]


def test_vectors_are_close_to_those_of_the_original_model() -> None:
    from transformers import AutoModel, AutoTokenizer

    name, revision = embedder.MODEL.name, embedder.MODEL.revision
    tokenizer = AutoTokenizer.from_pretrained(name, revision=revision)
    model = AutoModel.from_pretrained(name, revision=revision)
    for text, vector in zip(TEXTS, Embedder().embed(TEXTS), strict=True):
        mean = model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(0).detach().numpy()
        assert vector @ mean / np.linalg.norm(mean) > 0.98


def test_the_rerankers_logits_are_close_to_those_of_the_original_model() -> None:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    name, revision = reranker.MODEL.name, reranker.MODEL.revision
    tokenizer = AutoTokenizer.from_pretrained(name, revision=revision)
    model = AutoModelForSequenceClassification.from_pretrained(name, revision=revision)
    question = "How long are applications kept?"
    expected = [model(**tokenizer(question, text, return_tensors="pt")).logits.item() for text in TEXTS]
    np.testing.assert_allclose(reranker.Reranker().logits(question, TEXTS), expected, atol=0.5)


def test_a_vector_does_not_depend_on_the_other_texts() -> None:
    model = Embedder()
    np.testing.assert_array_equal(model.embed(TEXTS)[1], model.embed(TEXTS[1:])[0])


def test_a_cached_model_loads_without_the_network(monkeypatch: pytest.MonkeyPatch) -> None:
    from huggingface_hub import close_session

    Embedder()
    close_session()
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a connection was opened"))
    assert Embedder().embed(TEXTS).shape == (2, 384)
