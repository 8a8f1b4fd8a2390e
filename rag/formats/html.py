"""The text that a saved web page shows, cited by heading. Nothing is fetched and no script runs."""

import re
from collections.abc import Iterator
from pathlib import Path

from lxml import etree
from lxml.html import defs

from policies.errors import FairWitnessError
from rag.formats.blocks import CELL_BORDER, Block, cited_by_heading
from rag.formats.text import decode
from rag.splitting import Section

UNSEEN = {"head", "iframe", "nav", "noscript", "script", "style", "svg", "template"}
HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
HEADINGS = {f"h{level}": level for level in range(1, 7)}
CELLS = {"td", "th"}
HTML5_BLOCKS = {"article", "aside", "details", "figcaption", "footer", "header", "main", "section", "summary"}
BLOCKS = (defs.block_tags | HTML5_BLOCKS | {"html", "body"}) - {"del", "ins"}


def parse(path: Path, name: str) -> Iterator[Section]:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(decode(path).encode(), parser)
    # The parser repairs bad markup, but at a fatal error it drops the rest of the page.
    if fatal := parser.error_log.filter_from_fatals():
        raise FairWitnessError(f"{path} cannot be read as HTML: {fatal[0].message.strip()}.")
    if root is not None:
        yield from cited_by_heading(_blocks(root), name)


def _blocks(root: etree._Element) -> Iterator[Block]:
    words: list[str] = []
    whole = None
    """The heading or table row that is being read as one block."""
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if _is_unseen(element):
            if event == "start":
                walk.skip_subtree()
            else:
                words.append(_folded(element.tail))
            continue
        tag = str(element.tag)
        if tag in BLOCKS and (whole is None or whole is element):
            lines = (" ".join(line.split()) for line in "".join(words).split("\n"))
            yield Block("\n".join(filter(None, lines)), HEADINGS.get(tag, 0) if whole is element else 0)
            words, whole = [], element if event == "start" and _is_one_block(element) else None
        elif tag in CELLS and event == "start" and element.getprevious() is not None:
            words.append(CELL_BORDER)
        elif tag == "br" or tag in BLOCKS:
            words.append("\n" if tag == "br" else " ")
        words.append(_folded(element.text if event == "start" else element.tail))


def _is_unseen(element: etree._Element) -> bool:
    return (
        element.tag in UNSEEN
        or "hidden" in element.attrib
        or bool(HIDING_STYLE.search(element.get("style", "")))
    )


def _is_one_block(element: etree._Element) -> bool:
    """A row that holds headings or tables lays out the page, and is not a row of data."""
    return element.tag in HEADINGS or (
        element.tag == "tr" and next(element.iterdescendants("table", *HEADINGS), None) is None
    )


def _folded(text: str | None) -> str:
    return (text or "").replace("\n", " ")
