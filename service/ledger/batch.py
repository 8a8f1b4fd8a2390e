"""The entries of one commit."""

from datetime import UTC, datetime, timedelta
from functools import cached_property

from sqlalchemy import Connection, select

from service.ledger.database import insert_if_new
from service.ledger.entry import Entry, Json, Kind, timestamp
from service.ledger.schema import entries, sealed
from service.ledger.vault import Content, Sealed

_HEAD = select(entries.c.position, entries.c.time).order_by(entries.c.position.desc()).limit(1)
_ADD_ENTRIES = entries.insert()
_ADD_SEALED = insert_if_new(sealed)
_TICK = timedelta(microseconds=1)


class Batch:
    """Gives out positions and times, and inserts all its entries at once. It needs the write lock."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._entries: list[Entry] = []
        self._items: list[Sealed] = []

    @cached_property
    def _head(self) -> tuple[int, datetime]:
        row = self.connection.execute(_HEAD).first()
        if row is None:
            return -1, datetime.min.replace(tzinfo=UTC)
        return row.position, datetime.fromisoformat(row.time)

    def append(
        self, kind: Kind, facts: Json, exchange: str | None = None, content: Content | None = None
    ) -> Entry:
        position, time = self._head
        # Time never runs backwards in the ledger, even if the clock does.
        self._head = position, time = position + 1, max(datetime.now(UTC), time + _TICK)
        entry = Entry(
            position=position,
            time=timestamp(time),
            kind=kind,
            exchange=exchange,
            commitment=content.commitment if content else None,
            facts=facts,
        )
        self._entries.append(entry)
        self._items += content.items if content else []
        return entry

    def flush(self) -> None:
        if self._entries:
            self.connection.execute(_ADD_ENTRIES, [row_of(entry) for entry in self._entries])
        if self._items:
            self.connection.execute(_ADD_SEALED, [item._asdict() for item in self._items])
        self._entries, self._items = [], []


def row_of(entry: Entry) -> Json:
    return {
        "position": entry.position,
        "leaf": entry.leaf(),
        "time": entry.time,
        "kind": entry.kind,
        "exchange": entry.exchange,
    }
