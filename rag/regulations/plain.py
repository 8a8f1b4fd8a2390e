"""Regulations as plain text: a heading such as `§1002.9 Notifications.`, then a paragraph a line."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from rag.regulations.divisions import APPENDIX, SECTION, division
from rag.regulations.parts import identify
from rag.splitting import Section

LINE = re.compile(r"\S.*")
FRONT_LINES = 10


def is_regulation(text: str) -> bool:
    """Whether it opens with a section heading. A memo that quotes one further down is no regulation."""
    return any(SECTION.fullmatch(line[0]) for line in islice(LINE.finditer(text), FRONT_LINES))


def sections(text: str, name: str) -> Iterator[Section]:
    headings = list(_headings(text))
    part = cache(lambda number: identify(number, text, name))
    yield Section(text[: headings[0][0].start()])
    ends = [*(line.start() for line, _ in headings[1:]), len(text)]
    for (line, number), end in zip(headings, ends, strict=True):
        yield from division(part(number), line[0], text[line.end() : end])


def _headings(text: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each line that opens a division, with the number of its part."""
    commented = None
    for line in LINE.finditer(text):
        if rule := SECTION.fullmatch(line[0]):
            part = rule["number"].partition(".")[0]
        elif (appendix := APPENDIX.match(line[0])) and appendix["part"]:
            part = appendix["part"]
        else:
            continue
        # Commentary comes last in its part, and repeats the headings that it comments on.
        if part != commented:
            yield line, part
            commented = part if line[0].startswith("Supplement") else None
