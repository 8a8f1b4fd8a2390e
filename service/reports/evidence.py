"""Flagged text in its context, made safe to show. The report and the terminal both use it."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from monitors.conversation import Role
from monitors.verdict import Finding, Span
from service.audit.figures import speaks_for_firm
from service.ledger.exchange import Record

SPEAKERS: dict[Role, str] = {
    "assistant": "Assistant",
    "system": "System prompt",
    "tool": "Tool result",
    "user": "Customer",
}
CONTEXT = 300
"""How many characters are shown on each side of flagged text."""
MAX_FINDINGS = 5
MAX_PIECES = 21

# Control characters can drive a terminal, and direction overrides can reorder what a reader sees.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Piece(NamedTuple):
    text: str
    flagged: bool


class Quote(NamedTuple):
    finding: Finding
    pieces: list[Piece]
    prompted_by: tuple[Role, str] | None
    """The message before the flagged one."""


class Case(NamedTuple):
    """A flagged record, cut to a bounded size."""

    id: str
    time: datetime
    app: str | None
    model: str | None
    firm: bool
    """Whether any of the flagged text is the firm's."""
    withheld: bool
    quotes: list[Quote]
    left_out: int


def printable(text: str) -> str:
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text.replace("\r\n", "\n"))


def highlight(text: str, spans: Iterable[Span]) -> Iterator[Piece]:
    """The whole text in order. Spans may overlap."""
    done = 0
    for span in sorted(spans, key=lambda span: span.start):
        start, end = max(span.start, done), min(span.end, len(text))
        if start < end:
            yield Piece(text[done:start], flagged=False)
            yield Piece(text[start:end], flagged=True)
            done = end
    yield Piece(text[done:], flagged=False)


def case_of(record: Record) -> Case:
    conversation = record.conversation()
    findings = record.bias.alerts if record.bias else ()
    ranked = sorted(findings, key=lambda finding: (not speaks_for_firm(finding.speaker), -finding.ratio))
    quotes = []
    for finding in sorted(ranked[:MAX_FINDINGS], key=lambda finding: finding.message):
        pieces = list(highlight(conversation.messages[finding.message].text, finding.spans))
        if len(pieces) > MAX_PIECES:
            pieces[MAX_PIECES:] = [Piece(" […]", flagged=False)]
        before = conversation.before(finding.message)
        quotes.append(
            Quote(
                finding,
                [Piece(_shorten(piece.text), piece.flagged) for piece in pieces],
                (before.role, _shorten(before.text)) if before else None,
            )
        )
    return Case(
        id=record.id,
        time=record.time,
        app=record.request.app and _shorten(record.request.app, 40),
        model=record.request.model and _shorten(record.request.model, 40),
        firm=any(speaks_for_firm(finding.speaker) for finding in findings),
        withheld=record.reply is not None and record.reply.outcome == "withheld",
        quotes=quotes,
        left_out=len(findings) - len(quotes),
    )


def _shorten(text: str, keep: int = CONTEXT) -> str:
    return printable(text if len(text) <= 2 * keep else f"{text[:keep]} […] {text[-keep:]}")
