"""The firm's own documents: the writing side. `rag.library` searches them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlparse
from urllib.request import url2pathname

import numpy as np
from filelock import FileLock

from policies.errors import FairWitnessError
from policies.model import Model
from rag import embedder
from rag.lexicon import Lexicon
from rag.passage import MAX_PASSAGES, Document, source_of
from rag.snapshot import Contents, Snapshot


class Change(Model):
    """What one call of `Corpus.add` did. The first four count documents."""

    added: int
    updated: int
    unchanged: int
    removed: int
    skipped: dict[Path, str]
    """Files that were left out, whole or in part, with the reason."""
    passages: int
    """How many the corpus now holds."""


class Corpus:
    """Opening one creates nothing and loads no model."""

    def __init__(self, directory: Path) -> None:
        self.path = directory / "corpus.safetensors"

    def documents(self) -> tuple[Document, ...]:
        snapshot = Snapshot.load(self.path)
        return snapshot.contents.documents if snapshot else ()

    def add(
        self, paths: Iterable[Path], as_of: date | None = None, progress: embedder.Progress | None = None
    ) -> Change:
        """Index files and folders, all or nothing.

        A known file replaces its earlier version, and a folder loses the files that are no longer in it.
        """
        from rag.documents import read_documents  # Searching has no use for the parsers, which import slowly.

        paths = list(paths)
        reading = read_documents(paths, as_of)
        with self._editing(progress) as held:
            gone = {source for path in paths for source in _within(path, held) if _is_gone(source)}
            given = {
                source: document if as_of else _keep_date(document, held.get(source))
                for source, document in reading.documents.items()
                if document.passages
            }
            gone |= held.keys() & (reading.documents.keys() - given.keys())
            added = len(given.keys() - held.keys())
            unchanged = sum(held.get(source) == document for source, document in given.items())
            held.update(given)
            for source in gone:
                del held[source]
        return Change(
            added=added,
            updated=len(given) - added - unchanged,
            unchanged=unchanged,
            removed=len(gone),
            skipped=reading.skipped,
            passages=sum(len(document.passages) for document in held.values()),
        )

    def remove(self, paths: Iterable[Path]) -> int:
        """Drop files and folders, which need not exist any more, all or nothing. Returns how many documents."""
        with self._editing() as held:
            found = {path: _within(path, held) for path in paths}
            if unknown := [f"{path} is not in the corpus." for path, sources in found.items() if not sources]:
                raise FairWitnessError(
                    "\n".join([*unknown, "Nothing was removed. See `fairwitness corpus list`."])
                )
            gone = set().union(*found.values())
            for source in gone:
                del held[source]
        return len(gone)

    @contextmanager
    def _editing(self, progress: embedder.Progress | None = None) -> Iterator[dict[str, Document]]:
        """The documents by source, with other writers kept out. They are saved if they were changed."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path.with_suffix(".lock")):
                before = Snapshot.load(self.path)
                held = {document.source: document for document in before.contents.documents} if before else {}
                yield held
                contents = Contents(embedder=embedder.NAME, documents=tuple(held.values()))
                if before is None or contents != before.contents:
                    embed_contents(contents, before, progress).save(self.path)
        except OSError as error:
            raise FairWitnessError(
                f"Cannot write the corpus in {self.path.parent}: {error.strerror}. It is unchanged."
            ) from None


def path_of(source: str) -> Path:
    path = urlparse(source).path
    return Path(url2pathname(path) if os.name == "nt" else os.fsdecode(unquote_to_bytes(path)))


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
    lexicon = Lexicon.of(f"{passage.citation}\n{passage.text}" for passage in contents.passages)
    return Snapshot(contents, vectors.reshape(-1, embedder.DIMENSIONS), lexicon)


def _within(path: Path, sources: Iterable[str]) -> set[str]:
    """The sources that are this file, or are in this folder."""
    file, folder = source_of(path), path.resolve().as_uri().rstrip("/") + "/"
    return {source for source in sources if source == file or source.startswith(folder)}


def _is_gone(source: str) -> bool:
    return not os.path.lexists(path_of(source))


def _keep_date(document: Document, earlier: Document | None) -> Document:
    """Adding the same text again without a date must not erase the date that it has."""
    if earlier is None:
        return document
    undated = tuple(passage.model_copy(update={"as_of": None}) for passage in earlier.passages)
    return earlier if undated == document.passages else document
