"""Cuts the sections of a document into passages that keep their headings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from rag.passage import Passage

# Together these fit the embedder's 256 tokens for ordinary prose.
MAX_BODY_CHARS = 700
MAX_HEADING_CHARS = 200

# Where to cut, best first: a paragraph, a line that ends a sentence, a sentence, a line, a word.
BORDERS = tuple(map(re.compile, (r"\n\s*\n", r"[.!?:;] *\n", r"[.!?][\"'”)]*\s(?![a-z\d])|。", r"\n", r"\s")))
VISIBLE = re.compile(r"\S")


@dataclass(frozen=True)
class Section:
    """A run of text under one heading. No passage crosses from one section to the next."""

    text: str
    headings: tuple[str, ...] = ()
    """Outermost first."""
    line: int = 1
    """The line of the file on which the text starts."""
    citation: str | None = None
    """For formats that know a better citation than the file's name and line."""


def split(section: Section, name: str, as_of: date | None) -> Iterator[Passage]:
    """Yield all of a section's text, in order, as passages of the document called `name`."""
    heading = " > ".join(section.headings)
    if len(heading) > MAX_HEADING_CHARS:
        heading = "…" + heading[1 - MAX_HEADING_CHARS :]
    line, counted = section.line, 0
    for start, end in _spans(section.text):
        line += section.text.count("\n", counted, start)
        counted = start
        yield Passage(
            text=f"{heading}\n{section.text[start:end]}".strip(),
            citation=section.citation or f"{name}, line {line}",
            as_of=as_of,
        )


def _spans(text: str) -> Iterator[tuple[int, int]]:
    text = text.rstrip()
    end = 0
    while visible := VISIBLE.search(text, end):
        start = visible.start()
        end = _cut(text, start)
        yield start, end


def _cut(text: str, start: int) -> int:
    limit = start + MAX_BODY_CHARS
    if len(text) <= limit:
        return len(text)
    for border in BORDERS:
        # A border close to the start would leave a scrap that answers nothing.
        if found := list(border.finditer(text, start + MAX_BODY_CHARS // 4, limit)):
            return found[-1].end()
    return limit
