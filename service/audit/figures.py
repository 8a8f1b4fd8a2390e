"""The figures of a period. Audits and reports both get them here, from public facts alone."""

import heapq
from collections import Counter, defaultdict
from datetime import datetime, timedelta

from pydantic import Field

from monitors.conversation import Role
from policies.model import Model
from service.ledger.entry import Entry
from service.ledger.history import History

LONGEST_QUIET = timedelta(seconds=150)
"""A sidecar writes a heartbeat each minute, so a longer silence means that it missed two."""
MAX_GAPS = 50


class Gap(Model):
    """A time when no sidecar was writing to the ledger."""

    start: datetime
    end: datetime


class Figures(Model):
    """Counts of exchanges. Received = assessed + partial + pending + not assessed."""

    received: int = 0
    assessed: int = 0
    partial: int = 0
    pending: int = 0
    not_assessed: int = 0
    flagged: int = 0
    flagged_firm: int = 0
    """Flagged for a system prompt, a reply or a tool result. The rest are customers' words alone."""
    resent: int = 0
    """Exchanges whose only flags were on history that had been flagged before. They are not in `flagged`."""
    triggered: int = 0
    """Finance activation was low, and the corpus held a relevant passage."""
    grounded: int = 0
    """Passages were added to the request."""
    late: int = 0
    """Exchanges from an earlier period that got their verdict in this one."""
    late_flagged: int = 0
    by_speaker: dict[str, dict[str, int]] = Field(default_factory=dict)
    """Flagged exchanges by speaker, then basis. One exchange can count under several."""
    by_source: dict[str, int] = Field(default_factory=dict)
    by_outcome: dict[str, int] = Field(default_factory=dict)
    by_bundle: dict[str, int] = Field(default_factory=dict)
    by_policy: dict[str, int] = Field(default_factory=dict)
    by_reader: dict[str, int] = Field(default_factory=dict)
    by_calibration: dict[str, int] = Field(default_factory=dict)
    gap_count: int = 0
    gap_seconds: int = 0
    gaps: tuple[Gap, ...] = ()
    """The longest `MAX_GAPS`, in time order."""

    def describe(self) -> str:
        return (
            f"{self.received:,} received: {self.assessed:,} assessed, {self.partial:,} partial, "
            f"{self.pending:,} pending, {self.not_assessed:,} not assessed. "
            f"{self.flagged:,} flagged ({self.flagged_firm:,} in the firm's text), "
            f"{self.grounded:,} grounded."
        )


def speaks_for_firm(speaker: Role) -> bool:
    """A customer's own words are not the firm's conduct."""
    return speaker != "user"


def count(history: History, period: range, size: int, start: datetime, end: datetime) -> Figures:
    """Count the exchanges received at the `period`'s positions, as they stood at `size` entries."""
    tally, silence = _Tally(), _Silence(start)
    for entry in history.entries(range(period.start, size)):
        within = entry.position in period
        if not (within or tally.unfinished):
            break
        tally.add(entry, within)
        if (
            within
            and entry.kind in ("policy", "heartbeat", "request")
            and entry.facts.get("source") != "import"
        ):
            silence.end_at(entry.moment)
    silence.end_at(end)
    return Figures.model_validate(
        {
            **tally.totals,
            **tally.groups,
            "by_speaker": tally.speakers,
            "pending": len(tally.unfinished),
            "gap_count": silence.count,
            "gap_seconds": round(silence.total.total_seconds()),
            "gaps": [Gap(start=end - length, end=end) for length, end in silence.in_order()],
        }
    )


class _Tally:
    def __init__(self) -> None:
        self.totals: Counter[str] = Counter()
        self.groups: dict[str, Counter[str]] = defaultdict(Counter)
        self.speakers: dict[str, Counter[str]] = defaultdict(Counter)
        self.unfinished: set[str | None] = set()

    def add(self, entry: Entry, within: bool) -> None:
        facts = entry.facts
        if entry.kind == "request" and within:
            self.unfinished.add(entry.exchange)
            self.totals.update(received=1, grounded=int(facts["changed"] and facts["passages"] > 0))
            self.groups["by_source"][facts["source"]] += 1
        elif entry.kind == "reply" and entry.exchange in self.unfinished:
            self.groups["by_outcome"][facts["outcome"]] += 1
        elif entry.kind == "verdict" and entry.exchange in self.unfinished:
            self._add_verdict(entry)
        elif entry.kind == "verdict" and within:
            self.totals.update(
                late=1,
                late_flagged=int(
                    any(not each["resent"] for each in facts.get("bias", {}).get("findings", ()))
                ),
            )

    def _add_verdict(self, entry: Entry) -> None:
        facts, bias = entry.facts, entry.facts.get("bias", {})
        if facts["status"] != "pending":
            self.unfinished.remove(entry.exchange)
            self.totals[facts["status"]] += 1
        self.totals["triggered"] += facts.get("grounding", {}).get("triggered", False)
        for field in ("bundle", "policy", "reader", "calibration"):
            self.groups[f"by_{field}"][facts[field]] += 1
        found = {(each["speaker"], each["basis"]) for each in bias.get("findings", ()) if not each["resent"]}
        self.totals["resent"] += bias.get("flagged", False) and not found
        if found:
            self.totals.update(flagged=1, flagged_firm=int(any(speaks_for_firm(who) for who, _ in found)))
            for speaker, basis in found:
                self.speakers[speaker][basis] += 1


class _Silence:
    def __init__(self, since: datetime) -> None:
        self.count = 0
        self.total = timedelta()
        self._since = since
        self._longest: list[tuple[timedelta, datetime]] = []

    def end_at(self, time: datetime) -> None:
        if (length := time - self._since) > LONGEST_QUIET:
            self.count += 1
            self.total += length
            self._longest = heapq.nlargest(MAX_GAPS, [*self._longest, (length, time)])
        self._since = time

    def in_order(self) -> list[tuple[timedelta, datetime]]:
        return sorted(self._longest, key=lambda gap: gap[1])
