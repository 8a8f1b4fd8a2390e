"""One parser per file format, each from a file to its sections."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

from policies.errors import FairWitnessError
from rag.splitting import Section

FRONT_MATTER = re.compile(r"\A--- *\n[\w-]+:.*?\n--- *$", re.DOTALL | re.MULTILINE)


def parse_text(path: Path) -> Iterator[Section]:
    yield Section(_decode(path))


def parse_markdown(path: Path) -> Iterator[Section]:
    # Front matter would parse as a heading. Its line breaks stay, so that citations count lines rightly.
    text = FRONT_MATTER.sub(lambda match: "\n" * match[0].count("\n"), _decode(path))
    lines = text.split("\n")
    trail: dict[int, str] = {}
    title_line = start = 0
    for level, title, (first, after) in [*_headings(text), (0, "", (len(lines), 0))]:
        body = "\n".join(lines[start:first])
        if body.strip():
            yield Section(body, tuple(trail.values()), start + 1)
        elif trail and level <= max(trail):
            # A heading with nothing under it is still the author's text.
            *parents, last = trail.values()
            yield Section(last, tuple(parents), title_line + 1)
        trail = {depth: name for depth, name in trail.items() if depth < level} | {level: title}
        title_line, start = first, after


PARSERS: Mapping[str, Callable[[Path], Iterator[Section]]] = {
    ".markdown": parse_markdown,
    ".md": parse_markdown,
    ".txt": parse_text,
}


def _headings(text: str) -> Iterator[tuple[int, str, tuple[int, int]]]:
    """Yield each heading's level, title and range of lines."""
    for token, inline in pairwise(MarkdownIt().disable("inline").parse(text)):
        if token.type == "heading_open" and token.level == 0 and token.map:
            yield int(token.tag[1]), " ".join(inline.content.split()), (token.map[0], token.map[1])


def _decode(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise FairWitnessError(f"{path} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None
    if "\0" in text:
        raise FairWitnessError(f"{path} holds NUL bytes, so it is not UTF-8 text. Save it as UTF-8.")
    return text
