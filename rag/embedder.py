"""Text to unit vectors with all-MiniLM-L6-v2, on ONNX Runtime because torch takes seconds to import."""

import os
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from policies.pinned import PinnedModel

MODEL = PinnedModel(name="Xenova/all-MiniLM-L6-v2", revision="751bff37182d3f1213fa05d7196b954e230abad9")
NAME = f"{MODEL.name}@{MODEL.revision}"
DIMENSIONS = 384
MAX_TOKENS = 256
BATCH_SIZE = 8

Vectors = NDArray[np.float32]
Progress = Callable[[int, int], None]
"""Called with the number of texts done and the number in all."""


class Embedder:
    """Loads the model when it is made. Safe to share between threads."""

    def __init__(self) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Read once, on import.
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Idle threads that spin would take cores from the monitors.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._tokenizer = Tokenizer.from_file(str(MODEL.file("tokenizer.json")))
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._tokenizer.enable_padding()
        self._session = onnxruntime.InferenceSession(
            MODEL.file("onnx/model.onnx"), options, providers=["CPUExecutionProvider"]
        )

    def embed(self, texts: Sequence[str], progress: Progress | None = None) -> Vectors:
        vectors = np.empty((len(texts), DIMENSIONS), np.float32)
        by_length = sorted(range(len(texts)), key=lambda row: len(texts[row]))  # Less padding.
        for start in range(0, len(texts), BATCH_SIZE):
            rows = by_length[start : start + BATCH_SIZE]
            vectors[rows] = self._embed_batch([texts[row] for row in rows])
            if progress:
                progress(start + len(rows), len(texts))
        return vectors

    def _embed_batch(self, texts: list[str]) -> Vectors:
        # The tokenizer refuses lone surrogates, which JSON requests can hold.
        encodings = self._tokenizer.encode_batch([text.encode(errors="ignore").decode() for text in texts])
        ids = np.array([encoding.ids for encoding in encodings], np.int64)
        mask = np.array([encoding.attention_mask for encoding in encodings], np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        (states,) = self._session.run(["last_hidden_state"], inputs)  # (text, token, dimension)
        pooled = (states * mask[..., None].astype(np.float32)).sum(axis=1)
        unit: Vectors = pooled / np.linalg.norm(pooled, axis=1, keepdims=True)
        return unit
