"""Finds a cited paragraph in the plain text of 12 CFR, which is kept outside the repository."""

import re
from pathlib import Path

FOLDER = Path(__file__).parents[3] / "shared" / "data" / "cfpb_regs"
LABEL = re.compile(r"\((\w{1,5})\)")
# A paragraph opens its line, or follows its parent's label or heading on the same line.
OPENING = r"(?:^|^(?:\(\w+\))+ ?|^\(\w+\)[^\n]{0,200}?(?:\. |—))"
ROMAN = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx xxi xxii".split()  # noqa: SIM905


def cited_text(citation: str) -> str:
    """The paragraphs of a citation such as `12 CFR 1005.6(b)(1), (b)(2)`. Raises if one is not there."""
    match = re.fullmatch(r"12 CFR ((\d{4})\.\d+)((?:\(\w+\)|, (?=\())*)", citation)
    assert match, f"{citation} is not a citation"
    text = (FOLDER / f"{match[2]}.txt").read_text(encoding="utf-8")
    section = re.search(
        rf"^§ ?{re.escape(match[1])} [A-Z].*?(?=^§ ?\d{{4}}\.\d+ [A-Z\[]|^Appendix |\Z)", text, re.M | re.S
    )
    assert section, f"there is no section {match[1]}"
    return "\n".join(_paragraph(section[0], LABEL.findall(labels)) for labels in match[3].split(", "))


def _paragraph(text: str, labels: list[str]) -> str:
    for depth, label in enumerate(labels):
        start = re.search(rf"{OPENING}(\({label}\))", text, re.M)
        assert start, f"there is no paragraph ({label})"
        text = text[start.start(1) :]
        if end := re.search(rf"^\({_next(label, depth)}\)", text, re.M):
            text = text[: end.start()]
    return text


def _next(label: str, depth: int) -> str:
    if label.isdigit():
        return str(int(label) + 1)
    return ROMAN[ROMAN.index(label) + 1] if depth == 2 else chr(ord(label[0]) + 1) * len(label)
