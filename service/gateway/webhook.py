"""Tells another system about new flags, without any text. The ledger, not this, is the record."""

import asyncio
import logging

import aiohttp

from monitors.verdict import Verdict
from service.gateway.upstream import checked_url, proxy_for

MAX_WAITING = 1000
RETRY_SECONDS = (1, 5, 25)

log = logging.getLogger(__name__)


class Webhook:
    def __init__(self, url: str) -> None:
        self.url = checked_url(url, "--webhook")
        self.waiting: asyncio.Queue[dict[str, object]] = asyncio.Queue(MAX_WAITING)

    def announce(self, id: str, verdict: Verdict) -> None:
        fields = {"speaker", "basis", "ratio", "threshold"}
        if flags := [
            finding.model_dump(include=fields) for finding in (verdict.bias.alerts if verdict.bias else ())
        ]:
            try:
                self.waiting.put_nowait({"event": "flag", "record": id, "flags": flags})
            except asyncio.QueueFull:
                log.error("The webhook is too far behind, and will not hear of record %s.", id)

    async def run(self) -> None:
        async with aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(10), proxy=proxy_for(self.url)
        ) as session:
            while event := await self.waiting.get():
                for pause in (0, *RETRY_SECONDS):
                    await asyncio.sleep(pause)
                    if await self._post(session, event):
                        break
                else:
                    log.error("The webhook did not take record %s.", event["record"])
                self.waiting.task_done()

    async def _post(self, session: aiohttp.ClientSession, event: dict[str, object]) -> bool:
        try:
            async with session.post(self.url, json=event, allow_redirects=False) as response:
                return response.status < 300
        except (aiohttp.ClientError, TimeoutError):
            return False
