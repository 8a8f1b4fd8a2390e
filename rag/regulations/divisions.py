"""The sections, appendices and commentary of a part, each cited as what it is."""

import re
from collections.abc import Iterator
from typing import Literal

from rag.regulations.outline import COMMENT, RULE, outline
from rag.regulations.packing import runs
from rag.regulations.parts import Part
from rag.splitting import Section

NUMBER = r"\d+[a-z]?\.\d+(?:[a-zA-Z]+\d*(?=[-\s]))?(?:-\d+[a-zA-Z]?)?"
SECTION = re.compile(rf"§§?\s*(?P<number>{NUMBER})(?:-[\d.]+)?\s+(?P<subject>[A-Z\[“].{{0,250}})")
APPENDIX = re.compile(
    r"(?P<name>(?:Appendi(?:x|xes|ces)|Supplement)(?: [A-Z][\w-]*?(?: and [A-Z])?)?)"
    r"(?: to (?:Subpart \w+ of )?Part (?P<part>\d+))?(?:\s*[—–-]\s*(?P<subject>[A-Z][a-z].*)| \[Reserved\]|)\s*$"
)
# Within commentary: the provision that the comments below it interpret.
COMMENTED_SECTION = re.compile(
    rf"(?:Section |§\s?)(?P<number>{NUMBER})\s*[—– -]\s*(?P<subject>[A-Z].{{0,200}})$"
)
COMMENTED_PARAGRAPH = re.compile(
    r"(?P<lead>(?:Paragraphs? )?\d* ?)(?P<labels>(?:\(\w{1,7}\))+)(?: and \S+)?"
    r"[.—-]?\s*(?P<subject>[A-Z“\[].{0,200})?$"
)
SUBPART = re.compile(r"Subpart [A-Z]\s*[—–-].{0,150}$")
OPENS_LIST = re.compile(r"^[A-Z]\. |:$")

Authority = Literal["primary", "commentary", "appendix"]


def authority(citation: str) -> Authority:
    """What kind of text a citation from this module names. Any other document is primary."""
    if re.search(r" CFR .*, comment", citation):
        return "commentary"
    return "appendix" if " CFR part " in citation else "primary"


def division(part: Part, heading: str, text: str) -> Iterator[Section]:
    """The sections of one division. One without text, such as a reserved number, gives none."""
    if rule := SECTION.match(heading):
        for run in runs(text, outline(text, RULE)):
            labels = "".join(f"({label})" for label in run.labels)
            yield part.section(run.text, (rule["subject"], *run.headings), rule["number"] + labels)
        return
    appendix = APPENDIX.match(heading)
    name, subject = (appendix["name"], appendix["subject"] or "") if appendix else (heading, "")
    if name.startswith("Supplement") and "interpretation" in subject.lower():
        yield from _commentary(part, name, text)
    else:
        yield part.section(text, (name, subject), f"part {part.number}, {name}")


def _commentary(part: Part, name: str, text: str) -> Iterator[Section]:
    provision, subject, labels = f"part {part.number}, {name}", "", ""
    captions: dict[str, str] = {}
    start, numbered, placed = 0, False, True

    def comments(end: int) -> Iterator[Section]:
        body = text[start:end]
        trail = (subject, *(caption for key, caption in captions.items() if labels.startswith(key)))
        for run in runs(body, outline(body, COMMENT)):
            comment = f"comment {'.'.join(run.labels)}" if run.labels and placed else "commentary"
            yield part.section(run.text, (*trail, *run.headings), f"{provision}{labels}, {comment}")

    words = ""
    for line in re.finditer(r"\S.*", text):
        previous, words = words, line[0].rstrip()
        if whole := COMMENTED_SECTION.match(words) or APPENDIX.match(words):
            yield from comments(line.start())
            provision = (
                whole["number"] if whole.re is COMMENTED_SECTION else f"part {part.number}, {whole['name']}"
            )
            subject, labels, captions = whole["subject"] or "", "", {}
        elif (paragraph := COMMENTED_PARAGRAPH.match(words)) and _is_heading(paragraph, text, line.end()):
            yield from comments(line.start())
            labels = paragraph["labels"]
            captions[labels] = paragraph["subject"] or ""
        elif SUBPART.match(words):
            yield from comments(line.start())
        else:
            if words.startswith("1. ") and numbered and not OPENS_LIST.search(previous):
                # The numbers start again, so a heading is missing and the paragraph is unknown.
                yield from comments(line.start())
                start, labels, placed = line.start(), "", False
            numbered = numbered or words.startswith("1. ")
            continue
        start, numbered, placed = line.end(), False, True
    yield from comments(len(text))


def _is_heading(paragraph: re.Match[str], text: str, end: int) -> bool:
    """A bare label could be an item within a comment, unless comments or a subheading follow it."""
    return bool(paragraph["lead"] or re.match(r"\s*(?:1\. |Paragraph |\([a-z]\)\()", text[end : end + 20]))
