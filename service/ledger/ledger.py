"""The ledger as the rest of the application uses it."""

from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from filelock import FileLock
from sqlalchemy import func, select
from sqlalchemy.exc import SQLAlchemyError

from monitors.verdict import Verdict
from policies.policy import Policy
from service.ledger.batch import Batch
from service.ledger.checkpoints import Checkpoint, Checkpoints
from service.ledger.database import Database
from service.ledger.entry import Entry, Json, Kind
from service.ledger.errors import explain
from service.ledger.exchange import Record, Reply, Request
from service.ledger.genesis import unlock
from service.ledger.history import History
from service.ledger.presence import Presence
from service.ledger.schema import backlog, entries
from service.ledger.signer import Signer
from service.ledger.vault import Vault
from service.ledger.writer import Writer
from service.ledger.writes import Writes


class Ledger:
    """Safe to share between threads, and to open from several processes at once.

    A method that returns a future never blocks. The futures resolve in the order of submission, once
    the write is durable, or fail with `LedgerError`.
    """

    def __init__(self, database: Database, signer: Signer, vault: Vault, presence: Presence) -> None:
        self._database = database
        self._presence = presence
        self._writer = Writer(database)
        self._writes = Writes(vault, presence.id)
        self.signer = signer
        self.history = History(database, vault)
        self.checkpoints = Checkpoints(database, self.history, self._writer, signer)

    @classmethod
    def open(cls, data_dir: Path) -> Self:
        """Create the directory, the schema and the keys if they are new."""
        data_dir = data_dir.absolute()
        database = Database(data_dir / "ledger.db")
        try:
            with ExitStack() as on_failure:
                on_failure.callback(database.close)
                data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
                (data_dir / "locks").mkdir(exist_ok=True)
                with FileLock(data_dir / "locks" / "open.lock"):
                    database.migrate()
                    signer, vault = unlock(database, data_dir / "keys" / "ledger.json")
                ledger = cls(database, signer, vault, Presence(data_dir / "locks"))
                on_failure.pop_all()
                return ledger
        except (OSError, SQLAlchemyError) as error:
            raise explain(f"open the ledger in {data_dir}", error) from None

    def close(self) -> None:
        """Finish the writes that were submitted."""
        self._writer.close()
        self._presence.close()
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def receive(self, request: Request) -> Future[None]:
        return self._writer.submit(lambda batch: self._writes.receive(batch, request))

    def stream(self, id: str, choice: int, text: str) -> Future[None]:
        """Keep streamed text until the reply supersedes it, in case the process dies first."""
        return self._writer.submit(lambda batch: self._writes.stream(batch, id, choice, text))

    def reply(self, id: str, reply: Reply) -> Future[None]:
        return self._writer.submit(lambda batch: self._writes.reply(batch, id, reply))

    def assess(self, id: str, verdict: Verdict) -> Future[None]:
        """End an exchange. A proxied one needs its reply first. A second verdict is ignored."""
        return self._writer.submit(lambda batch: self._writes.assess(batch, id, verdict))

    def note_policy(self, policy: Policy) -> Future[None]:
        """Record that a sidecar starts under this policy."""

        def write(batch: Batch) -> None:
            batch.append("policy", {"digest": policy.digest(), "policy": policy.model_dump(mode="json")})

        return self._writer.submit(write)

    def append(self, kind: Kind, facts: Json) -> Entry:
        """Add an entry that is not part of an exchange. Its facts are public."""
        return self._writer.submit(lambda batch: batch.append(kind, facts)).result()

    def append_next(self, kind: Kind, facts: Json, previous: Entry | None) -> Entry | None:
        """Like `append`, but adds nothing unless `previous` is still the last entry of its kind."""

        def write(batch: Batch) -> Entry | None:
            batch.flush()
            last = batch.connection.scalar(select(func.max(entries.c.position)).where(entries.c.kind == kind))
            return batch.append(kind, facts) if last == (previous.position if previous else None) else None

        return self._writer.submit(write).result()

    def checkpoint(self) -> Checkpoint:
        """Sign the tree with a heartbeat, which says that a sidecar is up. Others use `checkpoints.sign`."""
        self.append("heartbeat", {"writer": self._presence.id})
        return self.checkpoints.sign()

    def recover(self) -> None:
        """Give an `interrupted` reply to each exchange whose process died before it had one."""
        # Writers are listed before the living are, so one that starts in between is not taken for dead.
        writers = {row.writer for row in self._database.rows(select(backlog.c.writer).distinct())}
        dead = writers - self._presence.alive()
        orphans = self.history.backlog(backlog.c.writer.in_(dead), ~backlog.c.replied)
        for done in [self._interrupt(id) for id in orphans]:
            done.result()

    def _interrupt(self, id: str) -> Future[None]:
        return self._writer.submit(lambda batch: self._writes.interrupt(batch, id))

    def pending(self, limit: int) -> list[str]:
        """The ids of exchanges that have a reply but no verdict, oldest first."""
        return self.history.backlog(backlog.c.replied, limit=limit)

    def record(self, id: str) -> Record:
        """Raises `LedgerError` if there is none."""
        return next(self.history.disclose(self.history.parts(id))).record()

    def records(self) -> Iterator[Record]:
        """Every record, oldest first, as it stood at the call."""
        size = self.history.size()
        return (disclosure.record() for disclosure in self.history.disclosures(range(size), size))
