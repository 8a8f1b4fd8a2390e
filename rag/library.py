"""What the sidecar searches: the firm's corpus, else the shipped notes if they are allowed, else nothing."""

from dataclasses import dataclass
from pathlib import Path
from threading import RLock

from policies.errors import FairWitnessError
from rag import embedder, shipped
from rag.corpus import Corpus
from rag.index import Index, Models
from rag.passage import Passage
from rag.snapshot import Snapshot


@dataclass
class _Loaded:
    stamp: tuple[int, ...]
    """The state of the corpus file that this was loaded for."""
    snapshot: Snapshot | None = None
    version: str | None = None
    index: Index | None = None


class Library:
    """Safe to share between threads. Each call sees the corpus as it is on disk at that moment."""

    def __init__(self, directory: Path, shipped_notes: bool) -> None:
        self._path = Corpus(directory).path
        self._shipped_notes = shipped_notes
        self._lock = RLock()
        self._loaded: _Loaded | None = None
        self._models = Models()

    @property
    def version(self) -> str | None:
        """`corpus:` or `notes:` and a SHA-256, or None with nothing to search. Loads no model."""
        return self._current().version

    def warm(self) -> None:
        """Load now what the first search would have to load."""
        if index := self.index():
            _retrieve(index, "warm", 1)

    def search(self, question: str, top: int) -> tuple[Passage, ...]:
        """The best passages first, however poor."""
        index = self.index()
        return index.nearest(question, top) if index else ()

    def covers(self, question: str) -> bool:
        """Whether `relevant` would return anything, without the cost of ranking."""
        index = self.index()
        return index is not None and index.covers(question)

    def relevant(self, question: str, top: int) -> tuple[Passage, ...]:
        """Those of the best passages that bear on the question: none for small talk."""
        index = self.index()
        if index is None or not index.covers(question):
            return ()
        return _retrieve(index, question, top)

    def index(self) -> Index | None:
        """Over the corpus as it is now, or None with nothing to search."""
        with self._lock:
            loaded = self._current()
            if loaded.snapshot and loaded.index is None:
                loaded.index = Index(loaded.snapshot, self._models)
            return loaded.index

    def _current(self) -> _Loaded:
        with self._lock:
            # Stamped before it is read: a write in between causes one more load, never a stale corpus.
            stamp = _stamp(self._path)
            if self._loaded is None or self._loaded.stamp != stamp:
                self._loaded = self._load(stamp)
            return self._loaded

    def _load(self, stamp: tuple[int, ...]) -> _Loaded:
        if (snapshot := Snapshot.load(self._path)) and snapshot.contents.passages:
            if snapshot.contents.embedder != embedder.NAME:
                raise FairWitnessError(
                    f"The corpus {self._path} was embedded with {snapshot.contents.embedder}. "
                    "Run `fairwitness corpus add` on any of its files to embed it all again."
                )
            return _Loaded(stamp, snapshot, f"corpus:{snapshot.digest}")
        if self._shipped_notes and (snapshot := Snapshot.load(shipped.SNAPSHOT)):
            return _Loaded(stamp, snapshot, f"notes:{snapshot.digest}")
        return _Loaded(stamp)


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()  # Loading tells a missing corpus from an unreadable one.
    return status.st_ino, status.st_mtime_ns, status.st_size


def _retrieve(index: Index, question: str, top: int) -> tuple[Passage, ...]:
    from rag.retriever import PassageRetriever

    return PassageRetriever(index=index, top=top).passages(question)
