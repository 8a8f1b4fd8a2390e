"""The firm's own documents: the writing side. `rag.library` searches them."""

from collections.abc import Iterable
from datetime import date
from pathlib import Path

import numpy as np
from filelock import FileLock

from policies.errors import FairWitnessError
from policies.model import Model
from rag import embedder
from rag.documents import Document, read_documents
from rag.snapshot import Contents, Snapshot

MAX_PASSAGES = 100_000


class Change(Model):
    """What one call of `Corpus.add` did. The first three count documents."""

    added: int
    updated: int
    unchanged: int
    skipped: dict[Path, str]
    """Files that gave no passage, with the reason."""
    passages: int
    """How many the corpus now holds."""


class Corpus:
    """Opening one creates nothing and loads no model."""

    def __init__(self, directory: Path) -> None:
        self.path = directory / "corpus.safetensors"

    def add(
        self, paths: Iterable[Path], as_of: date | None = None, progress: embedder.Progress | None = None
    ) -> Change:
        """Index files and folders, all or nothing. A known file replaces its earlier version."""
        reading = read_documents(paths, as_of)
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path.with_suffix(".lock")):
                before = Snapshot.load(self.path)
                held = {document.source: document for document in before.contents.documents} if before else {}
                given = {
                    source: document if as_of else _keep_date(document, held.get(source))
                    for source, document in reading.documents.items()
                    if document.passages or source in held
                }
                contents = Contents(embedder=embedder.NAME, documents=tuple((held | given).values()))
                if before is None or contents != before.contents:
                    embed_contents(contents, before, progress).save(self.path)
        except OSError as error:
            raise FairWitnessError(
                f"Cannot write the corpus in {self.path.parent}: {error.strerror}. It is unchanged."
            ) from None
        added = len(given.keys() - held.keys())
        unchanged = sum(held.get(source) == document for source, document in given.items())
        return Change(
            added=added,
            updated=len(given) - added - unchanged,
            unchanged=unchanged,
            skipped=reading.skipped,
            passages=len(contents.passages),
        )


def embed_contents(
    contents: Contents, before: Snapshot | None = None, progress: embedder.Progress | None = None
) -> Snapshot:
    """Embed only the texts for which `before` has no vector from the same model."""
    texts = [passage.text for passage in contents.passages]
    if len(texts) > MAX_PASSAGES:
        raise FairWitnessError(
            f"The corpus would hold {len(texts):,} passages, and the limit is {MAX_PASSAGES:,}. "
            "Add fewer documents. The corpus is unchanged."
        )
    known: dict[str, embedder.Vectors] = {}
    if before and before.contents.embedder == contents.embedder:
        known.update(zip((passage.text for passage in before.contents.passages), before.vectors, strict=True))
    if new := [text for text in dict.fromkeys(texts) if text not in known]:
        known.update(zip(new, embedder.Embedder().embed(new, progress), strict=True))
    vectors = np.array([known[text] for text in texts], np.float32)
    return Snapshot(contents, vectors.reshape(-1, embedder.DIMENSIONS))


def _keep_date(document: Document, earlier: Document | None) -> Document:
    """Adding the same text again without a date must not erase the date that it has."""
    if earlier is None:
        return document
    undated = tuple(passage.model_copy(update={"as_of": None}) for passage in earlier.passages)
    return earlier if undated == document.passages else document
