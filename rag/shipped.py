"""The reference notes that ship with the package. After editing one, run `python -m rag.shipped`."""

from datetime import date
from pathlib import Path

from policies.model import Model
from rag import embedder
from rag.corpus import embed_contents
from rag.passage import Document
from rag.snapshot import Contents
from rag.splitting import Section, split

FOLDER = Path(__file__).parent / "notes"
SNAPSHOT = FOLDER / "notes.safetensors"


class Note(Model):
    topic: str
    citation: str
    """The paragraphs that the note restates, such as `12 CFR 1005.6(b)(1), (b)(2)`."""
    text: str


class Regulation(Model):
    """One file of notes."""

    name: str
    as_of: date
    """The date of the rule text that the notes were checked against."""
    notes: tuple[Note, ...]

    def document(self) -> Document:
        sections = (Section(note.text, (note.topic,), citation=note.citation) for note in self.notes)
        passages = (passage for section in sections for passage in split(section, self.name, self.as_of))
        return Document(source=self.name, passages=tuple(passages))


def regulations() -> tuple[Regulation, ...]:
    return tuple(Regulation.from_yaml(path) for path in sorted(FOLDER.glob("*.yaml")))


def contents() -> Contents:
    documents = tuple(regulation.document() for regulation in regulations())
    return Contents(embedder=embedder.NAME, documents=documents)


if __name__ == "__main__":
    embed_contents(contents()).save(SNAPSHOT)
