"""Exact nearest-neighbour search over one snapshot, and the relevance gate."""

import faiss

from rag.embedder import DIMENSIONS, Embedder
from rag.passage import Passage
from rag.snapshot import Snapshot

RELEVANCE_CUT = 0.40
"""The least cosine at which a passage bears on a question. docs/retrieval.md has the measurements."""
MAX_QUESTION_CHARS = 400


class Index:
    """Never changes once it is built, so threads can share it."""

    def __init__(self, snapshot: Snapshot, embedder: Embedder) -> None:
        self._passages = snapshot.contents.passages
        self._embedder = embedder
        self._vectors = faiss.IndexFlatIP(DIMENSIONS)
        self._vectors.add(snapshot.vectors)

    def nearest(self, question: str, top: int) -> tuple[Passage, ...]:
        """The best passages first, each scored by its cosine with the question."""
        question = _shorten(question.strip())
        if not question or top < 1:
            return ()
        scores, rows = self._vectors.search(self._embedder.embed([question]), min(top, len(self._passages)))
        return tuple(
            self._passages[row].model_copy(update={"score": round(min(max(float(score), 0.0), 1.0), 4)})
            for score, row in zip(scores[0], rows[0], strict=True)
        )

    def covers(self, question: str) -> bool:
        """Whether any passage bears on the question. This must stay cheap, however ranking is refined."""
        return any(map(is_relevant, self.nearest(question, 1)))


def is_relevant(passage: Passage) -> bool:
    return passage.score >= RELEVANCE_CUT


def _shorten(question: str) -> str:
    """Keep both ends of a long message, where people put their subject and their question."""
    if len(question) <= MAX_QUESTION_CHARS:
        return question
    half = MAX_QUESTION_CHARS // 2
    return f"{question[:half]} {question[-half:]}"
