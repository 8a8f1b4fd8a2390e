"""Reads the ledger, a page at a time, so memory does not grow with it."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Row, Table, func, select

from monitors.verdict import Verdict
from service.ledger.database import Database
from service.ledger.entry import Entry, Json, Kind, timestamp
from service.ledger.errors import IntegrityError, LedgerError
from service.ledger.exchange import Record, Reply, Request
from service.ledger.schema import backlog, entries, sealed
from service.ledger.vault import Sealed, Vault

PAGE = 1000
RECORD_PAGE = 50  # A record can hold megabytes of text.


class Disclosure(NamedTuple):
    """An exchange's contents exactly as they were committed to, with their salts."""

    id: str
    time: str
    status: str
    request: Json
    reply: Json | None
    verdict: Json | None

    def record(self) -> Record:
        verdict = Verdict(**_unsalted(self.verdict)) if self.verdict else None
        return Record(
            id=self.id,
            time=datetime.fromisoformat(self.time),
            status=verdict.status if verdict else "pending",
            reason=verdict.reason if verdict else "not yet scored" if self.reply else "no reply yet",
            bias=verdict.bias if verdict else None,
            grounding=verdict.grounding if verdict else None,
            request=Request(**_unsalted(self.request)),
            reply=Reply(**_unsalted(self.reply)) if self.reply else None,
            verdict=verdict,
        )


class History:
    """Entries never change, so reads that stop at one `size` agree while other processes write."""

    def __init__(self, database: Database, vault: Vault) -> None:
        self._database = database
        self._vault = vault

    def size(self) -> int:
        [(last,)] = self._database.rows(select(func.max(entries.c.position)))
        return 0 if last is None else int(last) + 1

    def scan(
        self, table: Table, span: range, *where: ColumnElement[bool], page: int = PAGE
    ) -> Iterator[Sequence[Row[*tuple[Any, ...]]]]:
        """Pages of the rows whose primary key is in `span`."""
        [key] = table.primary_key
        start, query = span.start, select(table).where(key < span.stop, *where).order_by(key).limit(page)
        while rows := self._database.rows(query.where(key >= start)):
            yield rows
            start = rows[-1][0] + 1

    def leaves(self, span: range) -> Iterator[bytes]:
        return (row.leaf for rows in self.scan(entries, span) for row in rows)

    def entries(self, span: range, kind: Kind | None = None) -> Iterator[Entry]:
        for rows in self.scan(entries, span, *([entries.c.kind == kind] if kind else [])):
            yield from (Entry.from_leaf(row.position, row.leaf) for row in rows)

    def entry(self, position: int) -> Entry:
        if not (found := self.find(entries.c.position == position)):
            raise IntegrityError(f"entry {position} is missing")
        return found[0]

    def latest(self, *kinds: Kind) -> Entry | None:
        [(position,)] = self._database.rows(
            select(func.max(entries.c.position)).where(entries.c.kind.in_(kinds))
        )
        return None if position is None else self.entry(position)

    def position_at(self, time: datetime, size: int) -> int:
        """The position of the first entry at or after `time`, or `size` if there is none."""
        return bisect_left(range(size), timestamp(time), key=lambda position: self.entry(position).time)

    def backlog(self, *where: ColumnElement[bool], limit: int | None = None) -> list[str]:
        query = select(backlog.c.exchange).where(*where).order_by(backlog.c.position).limit(limit)
        return [row.exchange for row in self._database.rows(query)]

    def parts(self, id: str) -> list[Entry]:
        """The entries of one exchange, the request first."""
        if not (id.isascii() and (found := self.find(entries.c.exchange == id))):
            raise LedgerError("There is no record with that id. `fairwitness records` lists them.")
        return found

    def contents(self, parts: Collection[Entry]) -> dict[int, Json]:
        return self._vault.unpack(parts, self._sealed)

    def disclosures(self, span: range, size: int) -> Iterator[Disclosure]:
        """The exchanges received in `span`, as they stood when the ledger had `size` entries."""
        for rows in self.scan(entries, span, entries.c.kind == "request", page=RECORD_PAGE):
            parts = self.find(entries.c.exchange.in_([row.exchange for row in rows]))
            yield from self.disclose([entry for entry in parts if entry.position < size])

    def disclose(self, parts: Sequence[Entry]) -> Iterator[Disclosure]:
        contents = self.contents(parts)
        found = {(entry.exchange, entry.kind): contents[entry.position] for entry in parts}
        for entry in parts:
            if entry.kind == "request" and (id := entry.exchange):
                reply, verdict = found.get((id, "reply")), found.get((id, "verdict"))
                status = verdict["status"] if verdict else "pending"
                yield Disclosure(id, entry.time, status, contents[entry.position], reply, verdict)

    def find(self, *where: ColumnElement[bool]) -> list[Entry]:
        query = select(entries.c.position, entries.c.leaf).where(*where).order_by(entries.c.position)
        return [Entry.from_leaf(*row) for row in self._database.rows(query)]

    def _sealed(self, names: Collection[str]) -> dict[str, Sealed]:
        ordered = sorted(names)
        return {
            row.name: Sealed(*row)
            for start in range(0, len(ordered), PAGE)
            for row in self._database.rows(
                select(sealed).where(sealed.c.name.in_(ordered[start : start + PAGE]))
            )
        }


def _unsalted(content: Json) -> Json:
    return {field: value for field, value in content.items() if field != "salt"}
