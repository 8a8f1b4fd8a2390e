"""Runs a MiniLM-L6 model on ONNX Runtime, because torch takes seconds to import."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from policies.pinned import PinnedModel
from rag import graph

MAX_TOKENS = 256
MAX_THREADS = 16
# "§1026.19(e)(1)(iii)" is 15 tokens that mean nothing to these models. BM25 still reads section numbers.
CROSS_REFERENCE = re.compile(
    r"(?:§+\s?|\b[Ss]ections? (?=\d+\.\d)|\bcomments? (?=\d+\())\d[\d.]*(?<!\.)(?:\(\w{1,5}\))*(?:-\d+(?:\.[ivx]+)?)?"
    r"|(?<![a-z])(?:\((?:\d{1,2}|[a-zA-Z]|[ivx]{2,5})\)){2,}"
    r"|(?:^|(?<=paragraph )|(?<=through ))\(\w{1,4}\)"
    r"| of this (?:section|part)\b",
    re.MULTILINE,
)

Item = TypeVar("Item")
Result = TypeVar("Result")


class Encoder:
    """Safe to share between threads.

    Each text runs alone, on one core. Int8 scales are set per run, so in a batch a text's states would depend
    on its neighbours.
    """

    def __init__(self, model: PinnedModel, first_token_only: bool = False) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Read once, on import.
        import onnxruntime
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(model.file("tokenizer.json")))
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._tokenizer.no_padding()
        stored = safetensors.numpy.load_file(model.file("model.safetensors"))
        weights = {name.removeprefix("bert."): tensor for name, tensor in stored.items()}
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            graph.build(weights, first_token_only), options, providers=["CPUExecutionProvider"]
        )
        self.weights = {name: tensor for name, tensor in weights.items() if not name.startswith("encoder.")}
        """Those outside the graph: the embeddings and any head."""

    def states(self, *texts: str) -> NDArray[np.float32]:
        """The last layer's (token, dimension) states for a text, or for a pair."""
        # The tokenizer refuses lone surrogates, which JSON requests can hold.
        first, *second = (CROSS_REFERENCE.sub("", text).encode(errors="ignore").decode() for text in texts)
        tokens = self._tokenizer.encode(first, second[0] if second else None)
        embeddings = (
            self.weights["embeddings.word_embeddings.weight"][tokens.ids]
            + self.weights["embeddings.token_type_embeddings.weight"][tokens.type_ids]
            + self.weights["embeddings.position_embeddings.weight"][: len(tokens)]
        )
        states: NDArray[np.float32] = self._session.run(None, {"embeddings": embeddings[None]})[0][0]
        return states


def on_all_cores(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Results in order. `OMP_NUM_THREADS` limits the cores."""
    stated = os.environ.get("OMP_NUM_THREADS", "")
    threads = min(int(stated) if stated.isdecimal() else os.cpu_count() or 1, MAX_THREADS, len(items))
    if threads <= 1:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(threads, "encoder")
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)  # Ctrl-C must not wait for the rest of a corpus.
