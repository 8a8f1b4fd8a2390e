"""One state of a corpus, stored as one safetensors file so that replacing it is atomic."""

import hashlib
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from policies.errors import FairWitnessError
from policies.model import Model
from rag.embedder import Vectors
from rag.lexicon import Lexicon
from rag.passage import Document, Passage


class Contents(Model):
    format: Literal[2] = 2
    embedder: str
    """The model and revision that made the vectors."""
    documents: tuple[Document, ...]

    @property
    def passages(self) -> tuple[Passage, ...]:
        return tuple(passage for document in self.documents for passage in document.passages)


@dataclass(frozen=True, eq=False)
class Snapshot:
    contents: Contents
    vectors: Vectors
    """One row per passage, in the order of `contents.passages`."""
    lexicon: Lexicon

    @cached_property
    def digest(self) -> str:
        """SHA-256 of all that a search can return. Where the files were does not matter."""
        lines = sorted(passage.model_dump_json() for passage in self.contents.passages)
        return hashlib.sha256("\n".join([self.contents.embedder, *lines]).encode()).hexdigest()

    @classmethod
    def load(cls, path: Path) -> Self | None:
        """Read a snapshot whole, or return None if there is no such file."""
        try:
            tensors = safetensors.numpy.load(path.read_bytes())
            if tensors.pop("checksum").tobytes() != _checksum(tensors):
                raise ValueError("wrong checksum")
            contents = Contents.model_validate_json(tensors["contents"].tobytes())
            return cls(contents, tensors["vectors"], Lexicon.from_tensors(tensors))
        except FileNotFoundError:
            return None
        except OSError as error:
            raise FairWitnessError(f"Cannot read the corpus {path}: {error.strerror}.") from None
        except (SafetensorError, KeyError, ValueError):
            raise FairWitnessError(
                f"The corpus {path} is damaged, or from another version of FairWitness. "
                "Restore it, or delete it and run `fairwitness corpus add` again."
            ) from None

    def save(self, path: Path) -> None:
        """Replace the file in one step. The caller keeps other writers out."""
        contents = np.frombuffer(self.contents.model_dump_json().encode(), np.uint8)
        tensors = self.lexicon.tensors()
        tensors.update(contents=contents, vectors=self.vectors)
        tensors["checksum"] = np.frombuffer(_checksum(tensors), np.uint8)
        draft = path.with_suffix(".draft")
        try:
            with draft.open("wb") as file:
                file.write(safetensors.numpy.save(tensors))
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def _checksum(tensors: dict[str, NDArray[Any]]) -> bytes:
    checksum = hashlib.sha256()
    for name in sorted(tensors):
        checksum.update(tensors[name].ravel().data)
    return checksum.digest()
