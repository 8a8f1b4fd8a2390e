"""The long-lived parts of a running sidecar, and what it does between requests."""

import asyncio
import logging
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import asynccontextmanager
from itertools import count

from service.gateway.backlog import Backlog
from service.gateway.errors import GatewayError
from service.gateway.scorer import Scorer
from service.gateway.upstream import Remote, Upstream
from service.ledger.errors import LedgerError
from service.ledger.exchange import Reply
from service.ledger.ledger import Ledger
from service.screening import Screening

CHECKPOINT_SECONDS = 60
DRAIN_SECONDS = 20

log = logging.getLogger(__name__)


class Sidecar:
    def __init__(self, screening: Screening, ledger: Ledger, upstream: Upstream) -> None:
        self.screening, self.ledger, self.upstream = screening, ledger, upstream
        self.policy = screening.policy
        self.remote = isinstance(upstream, Remote)
        self.scorer = Scorer(screening)
        self.backlog = Backlog(ledger, self.scorer)
        self.writable = True
        """Whether the last write to the ledger succeeded."""
        self._finishing: set[asyncio.Task[GatewayError | None]] = set()
        self._owed: dict[str, Reply] = {}
        """Replies that the ledger could not take. It takes no requests then, so they stay few."""

    async def durable(self, write: "Future[None]") -> None:
        """Traffic that cannot be recorded is refused."""
        try:
            await asyncio.wrap_future(write)
        except LedgerError as error:
            self.writable = False
            log.error("%s", error)
            raise GatewayError(503, "ledger_unavailable", str(error), {"retry-after": "5"}) from None
        self.writable = True

    def finish(self, id: str, reply: Reply) -> "asyncio.Task[GatewayError | None]":
        """Record how an exchange ended, whatever becomes of the caller. The task gives the refusal, if any."""

        async def write() -> GatewayError | None:
            try:
                await self.durable(self.ledger.reply(id, reply))
            except GatewayError as refusal:
                # The client is told that it failed, so it did not get this reply whole.
                self._owed[id] = reply.model_copy(update={"outcome": "interrupted", "error": str(refusal)})
                return refusal
            self.backlog.wake()
            return None

        task = asyncio.create_task(write())
        self._finishing.add(task)
        task.add_done_callback(self._finishing.discard)
        return task

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        await self.durable(self.ledger.note_policy(self.policy))
        await self.keep_house()
        tasks = [asyncio.create_task(self.backlog.run()), asyncio.create_task(self._every_minute())]
        try:
            yield
        finally:
            await asyncio.gather(*self._finishing)
            await self.backlog.drain(DRAIN_SECONDS)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            await self.upstream.close()
            self.scorer.close()
            await self.keep_house()

    async def keep_house(self) -> None:
        """Close the exchanges of sidecars that died, and sign a checkpoint that shows that this one is up."""
        try:
            for id, reply in list(self._owed.items()):
                # A commit can succeed although its answer was lost.
                if (await asyncio.to_thread(self.ledger.record, id)).reply is None:
                    await asyncio.wrap_future(self.ledger.reply(id, reply))
                del self._owed[id]
            await asyncio.to_thread(self.ledger.recover)
            await asyncio.to_thread(self.ledger.checkpoint)
            self.writable = True
        except LedgerError as error:
            self.writable = False
            log.error("%s", error)

    async def _every_minute(self) -> None:
        for second in count(1):
            await asyncio.sleep(1)
            if second % CHECKPOINT_SECONDS == 0 or self._owed or not self.writable:
                await self.keep_house()
                self.backlog.wake()
