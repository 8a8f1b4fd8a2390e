"""Gives every finished exchange its verdict. The queue is the ledger itself, so it survives a restart."""

import asyncio
import logging
from contextlib import suppress

from service.gateway.scorer import Scorer
from service.ledger.ledger import Ledger

AT_ONCE = 64
RETRY_SECONDS = 5.0

log = logging.getLogger(__name__)


class Backlog:
    def __init__(self, ledger: Ledger, scorer: Scorer) -> None:
        self.ledger, self.scorer = ledger, scorer
        self._changed = asyncio.Event()
        self._idle = asyncio.Event()
        self._scoring: dict[str, asyncio.Task[None]] = {}
        self._failed: set[str] = set()

    def wake(self) -> None:
        self._idle.clear()
        self._changed.set()

    async def drain(self, seconds: float) -> None:
        """What is left after that time stays `pending` until the next start."""
        self.wake()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._idle.wait(), seconds)

    async def run(self) -> None:
        try:
            while True:
                self._changed.clear()
                await self._fill()
                try:
                    await asyncio.wait_for(self._changed.wait(), RETRY_SECONDS)
                except TimeoutError:
                    self._failed.clear()
        finally:
            for task in self._scoring.values():
                task.cancel()

    async def _fill(self) -> None:
        if len(self._scoring) > AT_ONCE // 2:
            return
        busy = self._failed | self._scoring.keys()
        try:
            ids = await asyncio.to_thread(self.ledger.pending, AT_ONCE + len(self._failed))
        except Exception as error:
            log.error("Cannot read the backlog: %s", type(error).__name__)
            return
        for id in ids:
            if id not in busy:
                self._scoring[id] = asyncio.create_task(self._score(id))
        if not self._scoring and not self._changed.is_set():
            self._idle.set()

    async def _score(self, id: str) -> None:
        try:
            record = await asyncio.to_thread(self.ledger.record, id)
            verdict = await self.scorer.screen(record.conversation(), urgent=False)
            verdict = verdict.beside(
                record.reply.native if record.reply else None, len(record.request.messages)
            )
            await asyncio.wrap_future(self.ledger.assess(id, verdict))
        except Exception as error:
            log.error("Record %s stays pending: %s", id, type(error).__name__)
            self._failed.add(id)
        finally:
            del self._scoring[id]
            self._changed.set()
