"""Plain text and Markdown, cited by line."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

from policies.errors import FairWitnessError
from rag.formats.blocks import Block, under_headings
from rag.regulations import plain
from rag.splitting import Section

FRONT_MATTER = re.compile(r"\A--- *\n[\w-]+:.*?\n--- *$", re.DOTALL | re.MULTILINE)


def parse_plain(path: Path, name: str) -> Iterator[Section]:
    text = decode(path)
    yield from plain.sections(text, name) if plain.is_regulation(text) else [Section(text)]


def parse_markdown(path: Path, name: str) -> Iterator[Section]:
    # Front matter would parse as a heading. Its line breaks stay, so that citations count lines rightly.
    return under_headings(_blocks(FRONT_MATTER.sub(lambda match: "\n" * match[0].count("\n"), decode(path))))


def _blocks(markdown: str) -> Iterator[Block]:
    lines, start = markdown.split("\n"), 0
    for token, inline in pairwise(MarkdownIt().disable("inline").parse(markdown)):
        if token.type == "heading_open" and token.level == 0 and token.map:
            yield Block("\n".join(lines[start : token.map[0]]), line=start + 1)
            yield Block(inline.content, int(token.tag[1]), token.map[0] + 1)
            start = token.map[1]
    yield Block("\n".join(lines[start:]), line=start + 1)


def decode(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise FairWitnessError(f"{path} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None
    if "\0" in text:
        raise FairWitnessError(f"{path} holds NUL bytes, so it is not UTF-8 text. Save it as UTF-8.")
    return text
