"""What the parsers share: headings and text as a flat list, and how that becomes sections."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from textwrap import shorten

from rag.splitting import Section

CELL_BORDER = " | "


@dataclass(frozen=True)
class Omission:
    """A file, or a part of one, that is sound but gives no text."""

    reason: str


@dataclass(frozen=True)
class Block:
    text: str
    level: int = 0
    """A heading's level, from 1; 0 for other text."""
    line: int = 1


def under_headings(blocks: Iterable[Block]) -> Iterator[Section]:
    trail: list[Block] = []
    body: list[Block] = []
    for block in [*(block for block in blocks if block.text.strip()), Block("", level=1)]:
        if not block.level:
            body.append(block)
            continue
        titles = tuple(" ".join(heading.text.split()) for heading in trail)
        if body:
            yield Section("\n\n".join(part.text for part in body), titles, body[0].line)
        elif trail and block.level <= trail[-1].level:
            # A heading with nothing under it is still the author's text.
            yield Section(titles[-1], titles[:-1], trail[-1].line)
        trail, body = [*(heading for heading in trail if heading.level < block.level), block], []


def cited_by_heading(blocks: Iterable[Block], name: str) -> Iterator[Section]:
    """For formats whose readers see neither lines nor fixed pages."""
    for section in under_headings(blocks):
        place = [f"“{shorten(heading, 80, placeholder='…')}”" for heading in section.headings[-1:]]
        yield replace(section, citation=", ".join([name, *place]))
