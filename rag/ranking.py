"""The learned part of ranking. `python -m benchmarks.retrieval_fit` makes the shipped weights."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy

from rag.embedder import Vectors
from rag.passage import Passage
from rag.signals import Scores

WEIGHTS = Path(__file__).parent / "ranking.safetensors"


@dataclass(frozen=True)
class Candidates:
    """The passages that FAISS or BM25 found for one question."""

    question: str
    vector: Vectors
    passages: list[Passage]
    vectors: Vectors
    signals: Scores


@dataclass(frozen=True)
class Ranking:
    fusion: Scores
    """A weight for each of `rag.signals.NAMES`."""
    query_map: Vectors
    """(dimension, dimension): from a question's everyday words towards those of the passage that answers it."""
    blend: Scores
    """The log-odds that a passage holds the answer: weights for the fused score, the reranker's logit, and 1."""

    @classmethod
    def load(cls) -> Self:
        return cls(**safetensors.numpy.load_file(WEIGHTS))

    def save(self) -> None:
        safetensors.numpy.save_file(asdict(self), WEIGHTS)

    def fused(self, candidates: Candidates) -> Scores:
        mapped = candidates.vectors @ (candidates.vector @ self.query_map)
        fused: Scores = candidates.signals @ self.fusion + mapped
        return fused

    def chances(self, fused: Scores, logits: Scores) -> Scores:
        """For passages best first, of which only the first were reranked. The rest stay behind those."""
        logits = np.pad(logits, (0, len(fused) - len(logits)), mode="minimum")
        odds = np.exp(self.blend[0] * fused + self.blend[1] * logits + self.blend[2])
        chances: Scores = odds / (1 + odds)
        return chances
