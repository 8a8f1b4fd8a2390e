"""Groups the paragraphs of an outline into runs that each fit one passage."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import shorten

from rag.regulations.outline import Paragraph
from rag.splitting import MAX_BODY_CHARS

OPENING = re.compile(r"\s*(?:\(\w{1,7}\)|\w{1,7}\.(?=\s))?\s*")
CAPTION = re.compile(r"(?!(?:A|An|The|If|For|See) )([A-Z“](?:[^.:;\n]|\.\d){2,120}?)(?:\.(?:\s|$)|[—-]\s*$)")
LEAD_IN_CHARS = 110
SHORT_CHARS = 300


@dataclass(frozen=True)
class Run:
    text: str
    labels: tuple[str, ...]
    """The path to the innermost paragraph that holds the run."""
    headings: tuple[str, ...]


def runs(text: str, root: Paragraph) -> Iterator[Run]:
    """All of the text, in order. Top-level paragraphs never share a run, so each can be cited."""
    return _runs(text, (root,), 0)


def _runs(text: str, path: tuple[Paragraph, ...], start: int) -> Iterator[Run]:
    """The runs of the last paragraph of `path`, after any lead-in of its parents from `start` on."""
    paragraph, nested = path[-1], len(path) > 1
    if not paragraph.children or (nested and paragraph.end - start <= MAX_BODY_CHARS):
        yield _run(text, path, start, paragraph.end)
        return
    group: list[Paragraph] = []
    for child in paragraph.children:
        size = child.start - start
        fits = nested and child.end - start <= MAX_BODY_CHARS
        stands_alone = not child.label or (
            min(size, child.end - child.start) > SHORT_CHARS and CAPTION.match(_own_text(text, child))
        )
        # A short lead-in answers nothing alone, so it goes with the first child.
        if (group or size > LEAD_IN_CHARS) and (stands_alone or not fits):
            yield from _group(text, path, group, start, child.start)
            group, start = [], child.start
        group.append(child)
    yield from _group(text, path, group, start, paragraph.end)


def _group(
    text: str, path: tuple[Paragraph, ...], group: list[Paragraph], start: int, end: int
) -> Iterator[Run]:
    if len(group) == 1 and group[0].start - start <= LEAD_IN_CHARS:
        yield from _runs(text, (*path, *group), start)
    else:
        yield _run(text, path, start, end)


def _run(text: str, path: tuple[Paragraph, ...], start: int, end: int) -> Run:
    headings = []
    for paragraph in path[1:]:
        own = _own_text(text, paragraph)
        if paragraph.start < start or end - start > MAX_BODY_CHARS:
            # An item of a list means little without the words that open the list.
            caption = CAPTION.match(own)
            headings.append(caption[1] if caption else shorten(own, LEAD_IN_CHARS, placeholder="…"))
    labels = [paragraph.label for paragraph in path[1:]]
    return Run(text[start:end], tuple(labels[: [*labels, ""].index("")]), tuple(filter(None, headings)))


def _own_text(text: str, paragraph: Paragraph) -> str:
    """The start of what a paragraph says between its label and its children."""
    end = paragraph.children[0].start if paragraph.children else paragraph.end
    return OPENING.sub("", text[paragraph.start : min(end, paragraph.start + SHORT_CHARS)], count=1)
