"""Cuts the sections of a document into passages that keep their headings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from rag.passage import Passage

# Together these fit the embedder's 256 tokens for ordinary prose.
MAX_BODY_CHARS = 800
MAX_HEADING_CHARS = 300
MAX_HEADINGS = 12
SCRAP_CHARS = 150
"""No cut leaves less than this on either side: it would answer nothing."""

# Where to cut, best first: a paragraph, a line that ends a sentence, a sentence, a clause, a line, a word.
BORDERS = tuple(
    map(
        re.compile,
        (r"\n\s*\n", r"[.!?:;] *\n", r"[.!?][\"'”)]*\s(?![a-z\d])|。", r"[;:]\s", r"\n", r",\s", r"\s"),
    )
)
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
    as_of: date | None = None
    """For formats that state their own date."""


def split(section: Section, name: str, as_of: date | None) -> Iterator[Passage]:
    """Yield all of a section's text, in order, as passages of the document called `name`."""
    heading = _heading(section.headings)
    line, counted = section.line, 0
    for start, end in _spans(section.text):
        line += section.text.count("\n", counted, start)
        counted = start
        yield Passage(
            text=f"{heading}\n{section.text[start:end]}".strip(),
            citation=section.citation or f"{name}, line {line}",
            as_of=as_of or section.as_of,
        )


def _heading(headings: tuple[str, ...]) -> str:
    """The trail on one line, with its longest headings cut until it fits."""
    width = MAX_HEADING_CHARS
    while True:
        cut = (
            name if len(name) <= width else name[:width].rsplit(" ", 1)[0] + "…"
            for name in headings[-MAX_HEADINGS:]
        )
        if len(line := " > ".join(cut)) <= MAX_HEADING_CHARS:
            return line
        width -= 10


def _spans(text: str) -> Iterator[tuple[int, int]]:
    text = text.rstrip()
    end = 0
    while visible := VISIBLE.search(text, end):
        start = visible.start()
        end = _cut(text, start)
        yield start, end


def _cut(text: str, start: int) -> int:
    if len(text) - start <= MAX_BODY_CHARS:
        return len(text)
    limit = min(start + MAX_BODY_CHARS, len(text) - SCRAP_CHARS)
    for border in BORDERS:
        if found := list(border.finditer(text, start + SCRAP_CHARS, limit)):
            return found[-1].end()
    return limit
