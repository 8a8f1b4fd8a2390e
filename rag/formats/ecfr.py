"""eCFR XML, from GPO's bulk files or the eCFR API: github.com/usgpo/bulk-data, ECFR-XML-User-Guide.md."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

from dateutil.parser import parse as parse_date
from lxml import etree

from policies.errors import FairWitnessError
from rag.formats.blocks import CELL_BORDER, Omission
from rag.regulations.divisions import division
from rag.regulations.parts import Part, identify
from rag.splitting import Section

DIVISIONS = ("DIV8", "DIV9")
"""A section, and an appendix or supplement."""
NOT_TEXT = {"HEAD", "CITA", "SECAUTH", "EDNOTE", "PRTPAGE", *DIVISIONS}
INLINE = {"AC", "B", "E", "FR", "FTREF", "I", "SU", "a", "em", "strong", "sub", "sup"}
CELLS = {"CHED", "ENT", "TD", "TH"}
TITLE = re.compile(r"title-(\d+)|^(\d+):")


def parse(path: Path, name: str) -> Iterator[Section | Omission]:
    root = _load(path)
    if not (divisions := list(root.iter(*DIVISIONS))):
        yield Omission("XML, but not from the eCFR: it has no DIV8 or DIV9 element")
    whole = "".join(root.itertext())
    parts: dict[str, Part] = {}
    for element in divisions:
        heading = _line(element.find("HEAD")) or element.get("N", "")
        holder = next(element.iterancestors("DIV5"), element)
        number = match[1] if (match := re.search(r"(\d+[a-z]?)(?:\.|$)", holder.get("N", ""))) else ""
        if number not in parts:
            part = identify(number, whole, name, _title(element))
            subject = re.sub(r"^PARTS? \S+?\s*[—–-]\s*", "", _line(holder.find("HEAD")))
            own_name = subject.title() if holder is not element else ""
            parts[number] = replace(part, name=part.name or own_name, as_of=_date(root))
        lines = (" ".join(line.split()) for line in _text(element).split("\n"))
        yield from division(parts[number], heading, "\n".join(filter(None, lines)))


def _load(path: Path) -> etree._Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(path.read_bytes(), parser)
    except etree.XMLSyntaxError as error:
        raise FairWitnessError(f"{path} is not well-formed XML: {error.msg}.") from None
    if next(root.iter(etree.Entity), None) is not None:
        raise FairWitnessError(f"{path} uses XML entities, which are never expanded. eCFR XML has none.")
    return root


def _title(element: etree._Element) -> str | None:
    """Bulk files give it in NODE, and the API in a path. The N of a bulk DIV1 is a volume, not the title."""
    for holder in (element, *element.iterancestors()):
        if found := TITLE.search(holder.get("hierarchy_metadata") or holder.get("NODE", "")):
            return found[1] or found[2]
    stated = re.search(r"\bTitle (\d+)", element.getroottree().findtext(".//TITLESTMT/TITLE") or "")
    top = next(element.iterancestors("DIV1"), None)
    stated = stated or re.match(r"Title (\d+)", _line(None if top is None else top.find("HEAD")))
    return stated[1] if stated else None


def _date(root: etree._Element) -> date | None:
    """The last amendment to the title, written like `Dec. 29, 2025(fm)`."""
    with suppress(ValueError):
        if stated := re.search(r"[A-Z][a-z]+\.? \d+, \d{4}", root.findtext(".//AMDDATE") or ""):
            return parse_date(stated[0]).date()
    return None


def _line(element: etree._Element | None) -> str:
    return "" if element is None else " ".join("".join(element.itertext()).split())


def _text(element: etree._Element) -> str:
    """A paragraph or table row a line. The file's own line breaks mean nothing."""
    pieces = [(element.text or "").replace("\n", " ")]
    for child in element:
        if child.tag in CELLS:
            pieces += [CELL_BORDER if child.getprevious() is not None else "", _line(child)]
        elif child.tag in INLINE:
            # A fraction or a raised mark must not join the number before it.
            pieces += [" " if child.tag in ("FR", "SU") else "", _text(child)]
        elif child.tag not in NOT_TEXT:
            pieces += ["\n", _text(child), "\n"]
        pieces.append((child.tail or "").replace("\n", " "))
    return "".join(pieces)
