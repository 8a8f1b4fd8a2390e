"""The text layer of a PDF, cited by page. PDFium must not be called from two threads at once."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pypdfium2

from policies.errors import FairWitnessError
from rag.formats.blocks import Omission
from rag.splitting import Section

MAX_PAGES = 5_000
MAX_PAGE_CHARS = 100_000
STAMP_CHARS = 40
"""A scanner may add this much text to a page's image: a number, a date or its own name."""
# PDFium marks a hyphen at the end of a line, and joins the lines.
MARKS = str.maketrans({"\r": "", "\x02": "-", "\ufffe": "-"})


def parse(path: Path, name: str) -> Iterator[Section | Omission]:
    scanned = []
    try:
        with closing(pypdfium2.PdfDocument(path.read_bytes())) as document:
            pages = len(document)
            if pages > MAX_PAGES:
                raise FairWitnessError(f"{path} has over {MAX_PAGES:,} pages. Split it into parts.")
            for number in range(1, pages + 1):
                with closing(document[number - 1]) as page:
                    layer = page.get_textpage()
                    if layer.count_chars() > MAX_PAGE_CHARS:
                        raise FairWitnessError(
                            f"{path} has over {MAX_PAGE_CHARS:,} characters on page {number}."
                        )
                    text = layer.get_text_range().translate(MARKS)
                    if len(text.strip()) <= STAMP_CHARS and _has_image(page):
                        scanned.append(number)
                    yield Section(text, citation=f"{name}, page {number}")
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise FairWitnessError(f"{path} needs a password. Save a copy without one.") from None
        raise FairWitnessError(f"{path} is damaged, or is not a PDF. Export it again.") from None
    if len(scanned) == pages:
        yield Omission("a scanned PDF with no text; run OCR on it first")
    elif scanned:
        listed = ", ".join(map(str, scanned[:10])) + (", …" if len(scanned) > 10 else "")
        yield Omission(f"scanned pages with no text ({listed}); the other pages were read")


def _has_image(page: pypdfium2.PdfPage) -> bool:
    return any(True for _ in page.get_objects(filter=[pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
