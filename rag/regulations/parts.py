"""Which part of which title a text is, and so how it is cited."""

import re
from dataclasses import dataclass
from datetime import date

from rag.splitting import Section

# Plain text names neither its title nor its part.
CFPB_PARTS = {
    "1002": "Equal Credit Opportunity (Regulation B)",
    "1003": "Home Mortgage Disclosure (Regulation C)",
    "1005": "Electronic Fund Transfers (Regulation E)",
    "1006": "Debt Collection Practices (Regulation F)",
    "1013": "Consumer Leasing (Regulation M)",
    "1016": "Privacy of Consumer Financial Information (Regulation P)",
    "1022": "Fair Credit Reporting (Regulation V)",
    "1024": "Real Estate Settlement Procedures (Regulation X)",
    "1026": "Truth in Lending (Regulation Z)",
    "1030": "Truth in Savings (Regulation DD)",
}
RESERVED = re.compile(r"\S{0,12}\s*\[Reserved\]\.?")


@dataclass(frozen=True)
class Part:
    number: str
    code: str
    """What goes before a section's number in a citation, such as `12 CFR`."""
    name: str = ""
    as_of: date | None = None

    def section(self, text: str, headings: tuple[str, ...], citation: str) -> Section:
        headings = tuple(filter(None, (name.strip(" .") for name in (self.name, *headings))))
        text = "" if RESERVED.fullmatch(text.strip()) else text
        return Section(text, headings, citation=f"{self.code} {citation}", as_of=self.as_of)


def identify(number: str, text: str, name: str, title: str | None = None) -> Part:
    """Without a title from the file or from the text's references to itself, the file's name is cited."""
    if title is None and (own := re.search(rf"\b(\d+) CFR (?:[Pp]art )?{number}\b", text)):
        title = own[1]
    # FinCEN's parts in title 31 have the same numbers as the CFPB's.
    if number in CFPB_PARTS and (title == "12" or (title is None and "FinCEN" not in text)):
        return Part(number, "12 CFR", CFPB_PARTS[number])
    return Part(number, f"{title} CFR" if title else f"{name},")
