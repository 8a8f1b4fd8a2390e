"""Documents and their citable pieces."""

from datetime import date
from pathlib import Path

from policies.model import Model

MAX_PASSAGES = 100_000
"""In one corpus."""


class Passage(Model):
    text: str
    citation: str
    score: float = 0.0
    """Relevance to the question that retrieved it, from 0 to 1."""
    as_of: date | None = None
    """The date of the document that it comes from."""


class Document(Model):
    source: str
    """What identifies the document in its corpus: the URI of its file."""
    passages: tuple[Passage, ...]


def source_of(path: Path) -> str:
    """A link to a file goes by its own name, so that it belongs to the folder that holds it."""
    return (path.parent.resolve() / path.name).as_uri()
