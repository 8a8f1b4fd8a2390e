"""A Word document with its tracked changes accepted, cited by heading."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import docx
from docx.document import Document
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.exceptions import OpcError
from docx.oxml.ns import qn
from docx.oxml.parser import parse_xml
from lxml import etree

from policies.errors import FairWitnessError
from rag.formats.blocks import CELL_BORDER, Block, cited_by_heading
from rag.splitting import Section

MAX_UNPACKED_BYTES = 100_000_000
MAX_MEMBERS = 10_000

PARAGRAPH, ROW, CELL, TEXT, VALUE = map(qn, ("w:p", "w:tr", "w:tc", "w:t", "w:val"))
SYMBOLS = {qn("w:tab"): " ", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-", PARAGRAPH: " "}
# Deleted text, formatting, and the second copy that Word keeps of each text box.
UNSEEN = {
    *map(qn, ("w:del", "w:moveFrom", "w:pPr")),
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}
NOTES = {RELATIONSHIP_TYPE.FOOTNOTES: "Footnotes", RELATIONSHIP_TYPE.ENDNOTES: "Endnotes"}
DAMAGE = (BadZipFile, zlib.error, EOFError, RuntimeError, LookupError, ValueError, AttributeError)


def parse(path: Path, name: str) -> Iterator[Section]:
    try:
        with ZipFile(path) as archive:
            members = archive.infolist()
        # No member can unpack to more than the size that it declares.
        if len(members) > MAX_MEMBERS or sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            raise FairWitnessError(
                f"{path} unpacks to over {MAX_UNPACKED_BYTES // 1_000_000} MB or {MAX_MEMBERS:,} files. "
                "Split it into parts."
            )
        blocks = list(_document(docx.Document(str(path))))
    except (*DAMAGE, OpcError, etree.LxmlError):
        raise FairWitnessError(
            f"{path} is damaged, needs a password, or is not a Word document. Save it again as .docx."
        ) from None
    return cited_by_heading(blocks, name)


def _document(document: Document) -> Iterator[Block]:
    levels = {style.style_id: _level(style.name or "", style.element) for style in document.styles}
    yield from _blocks(document.element.body, levels)
    for relation in document.part.rels.values():
        if title := NOTES.get(relation.reltype):
            notes = list(_blocks(parse_xml(relation.target_part.blob), {}))
            if any(note.text for note in notes):
                yield from (Block(title, level=1), *notes)


def _level(name: str, styled: etree._Element) -> int:
    """The title is level 1, so that it stays above `Heading 1`."""
    if heading := re.fullmatch(r"[Hh]eading (\d)", name):
        return int(heading[1]) + 1
    outline = _property(styled, "w:outlineLvl")
    return int(outline) + 2 if outline.isdecimal() and int(outline) < 9 else int(name == "Title")


def _property(styled: etree._Element, tag: str) -> str:
    element = styled.find(f"{qn('w:pPr')}/{qn(tag)}")
    return "" if element is None else element.get(VALUE, "")


def _blocks(parent: etree._Element, levels: dict[str, int]) -> Iterator[Block]:
    for element in parent:
        if element.tag == PARAGRAPH:
            yield Block(
                _text(element).strip(), levels.get(_property(element, "w:pStyle")) or _level("", element)
            )
        elif element.tag == ROW:
            cells = [
                " ".join(_text(cell).split())
                for cell in element.iter(CELL)
                if next(cell.iterancestors(ROW)) is element
            ]
            yield Block(CELL_BORDER.join(cells) if any(cells) else "")
        elif element.tag not in UNSEEN:
            yield from _blocks(element, levels)


def _text(element: etree._Element) -> str:
    """python-docx's own `text` leaves out tracked insertions, content controls and text boxes."""
    if element.tag == TEXT:
        return element.text or ""
    hidden = element.find(f"{qn('w:rPr')}/{qn('w:vanish')}")
    if element.tag in UNSEEN or (hidden is not None and hidden.get(VALUE) not in ("0", "false")):
        return ""
    return SYMBOLS.get(str(element.tag), "") + "".join(map(_text, element))
