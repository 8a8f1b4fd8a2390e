"""One parser per file format, each from a file and the name that cites it to the file's sections."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from rag.formats import ecfr, html, pdf, text, word
from rag.formats.blocks import Omission
from rag.splitting import Section

PARSERS: Mapping[str, Callable[[Path, str], Iterator[Section | Omission]]] = {
    ".docx": word.parse,
    ".htm": html.parse,
    ".html": html.parse,
    ".markdown": text.parse_markdown,
    ".md": text.parse_markdown,
    ".pdf": pdf.parse,
    ".txt": text.parse_plain,
    ".xml": ecfr.parse,
}
