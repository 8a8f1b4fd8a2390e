"""Forwards one admitted request and relays its reply. However it ends, the ledger learns how."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from monitors.messages import parse_json
from policies.errors import FairWitnessError
from service.gateway.dialect import Dialect, Transcript, unknown
from service.gateway.errors import GatewayError
from service.gateway.intake import Admitted
from service.gateway.sidecar import Sidecar
from service.gateway.sse import Events, data_of, event_of
from service.gateway.upstream import Answer
from service.ledger.exchange import Outcome, Reply

MAX_REPLY = 64 * 2**20


async def bounded(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in chunks:
        if (size := size + len(chunk)) > MAX_REPLY:
            raise GatewayError(
                502, "reply_too_large", f"The upstream's reply is over {MAX_REPLY // 2**20} MB."
            )
        yield chunk


class Relay(Response):
    """It writes its records itself: Starlette may skip a background task when the client leaves."""

    def __init__(self, sidecar: Sidecar, dialect: Dialect, admitted: Admitted) -> None:
        super().__init__()
        self.sidecar, self.dialect, self.admitted = sidecar, dialect, admitted
        self.id = admitted.request.id
        self.upstream_status: int | None = None
        self.transcript: Transcript | None = None
        """Set once a stream has begun."""
        self.recorded = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.send = send
        work, left = asyncio.create_task(self._exchange()), asyncio.create_task(_disconnected(receive))
        try:
            await asyncio.wait([work, left], return_when=asyncio.FIRST_COMPLETED)
        finally:
            work.cancel()
            left.cancel()
            await asyncio.wait([work])
            if not self.recorded:
                self.sidecar.finish(
                    self.id, self._so_far("interrupted", "The client left, or the sidecar stopped.")
                )
        if not work.cancelled():
            work.result()

    async def _exchange(self) -> None:
        try:
            async with self.sidecar.upstream.send(self.admitted.call) as answer:
                self.upstream_status, self.native = answer.status, answer.native
                streamed = answer.status == 200 and "text/event-stream" in answer.headers.get(
                    "content-type", ""
                )
                last = await (self._stream(answer) if streamed else self._whole(answer))
        except GatewayError as error:
            if not self.recorded:
                outcome: Outcome = "interrupted" if self.transcript else "upstream_error"
                self.recorded = True
                await asyncio.wait([self.sidecar.finish(self.id, self._so_far(outcome, str(error)))])
            if self.transcript:
                last = (
                    b""
                    if self.transcript.ended and error.status != 503
                    else self.transcript.failure_event(error.body())
                )
            else:
                last = json.dumps(error.body()).encode()
                await self._start(
                    error.status, error.headers | {"content-type": "application/json"}, len(last)
                )
        await self.send({"type": "http.response.body", "body": last})

    async def _whole(self, answer: Answer) -> bytes:
        raw = b"".join([chunk async for chunk in bounded(answer.chunks)])
        try:
            body = parse_json(raw)
        except FairWitnessError:
            body = None
        if not 200 <= answer.status < 300:
            reply = Reply(outcome="upstream_error", error=self.admitted.call.redacted(raw)[:10_000])
        elif isinstance(body, dict):
            reply = Reply(model=str(body.get("model", "")) or None, messages=self.dialect.replies(body))
            if extension := self.admitted.extension():
                raw = json.dumps(body | extension).encode()
        else:
            reply = Reply(messages=(unknown(raw.decode(errors="replace")),))
        await self._record(reply.model_copy(update={"upstream_status": answer.status}))
        await self._start(answer.status, answer.headers, len(raw))
        return raw

    async def _stream(self, answer: Answer) -> bytes:
        await self._start(answer.status, answer.headers)
        self.transcript = transcript = self.dialect.transcript()
        self.extension = self.admitted.extension()
        events = Events()
        async for chunk in bounded(answer.chunks):
            if arrived := events.feed(chunk):
                body = await self._take(transcript, arrived)
                await self.send({"type": "http.response.body", "body": body, "more_body": True})
        last = await self._take(transcript, events.rest())
        if not self.recorded:
            await self._record(self._so_far("completed" if transcript.complete() else "interrupted"))
        return last

    async def _take(self, transcript: Transcript, events: list[bytes]) -> bytes:
        """Writes the events' text, or the whole reply if they end it, and only then lets them go."""
        added: dict[int, str] = {}
        for place, event in enumerate(events):
            for choice, text in transcript.add(data := data_of(event)):
                added[choice] = added.get(choice, "") + text
            if self.extension and event.startswith(b"data: {") and not transcript.strange:
                events[place], self.extension = event_of(parse_json(data) | self.extension), {}
        if self.recorded:
            return b"" if added else b"".join(events)  # Text after the end would go unrecorded.
        if transcript.ended:
            await self._record(self._so_far("completed"))
        else:
            for write in [
                self.sidecar.ledger.stream(self.id, choice, text) for choice, text in added.items()
            ]:
                await self.sidecar.durable(write)
        return b"".join(events)

    def _so_far(self, outcome: Outcome, error: str | None = None) -> Reply:
        transcript = self.transcript
        if transcript is None:
            return Reply(outcome=outcome, upstream_status=self.upstream_status, error=error)
        return Reply(
            outcome="upstream_error" if transcript.failure else outcome,
            upstream_status=self.upstream_status,
            model=str(transcript.model or "") or None,
            messages=transcript.replies(),
            error=self.admitted.call.redacted(transcript.failure) if transcript.failure else error,
        )

    async def _record(self, reply: Reply) -> None:
        if self.native:
            reply = reply.model_copy(update={"native": await self.native()})
        self.recorded = True
        if refusal := await asyncio.shield(self.sidecar.finish(self.id, reply)):
            raise refusal

    async def _start(self, status: int, headers: Mapping[str, str], length: int | None = None) -> None:
        sent = {
            **headers,
            **self.admitted.headers(),
            **({} if length is None else {"content-length": str(length)}),
        }
        raw = [(name.encode(), value.encode(errors="surrogateescape")) for name, value in sent.items()]
        await self.send({"type": "http.response.start", "status": status, "headers": raw})


async def _disconnected(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
