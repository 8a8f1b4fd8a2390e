"""A streamed reply on its way to the client: what the upstream said, and what has been let through."""

from monitors.conversation import Message
from monitors.messages import parse_json
from service.gateway.dialect import Body, Dialect
from service.gateway.enforcement import Enforcer, Gate
from service.gateway.sse import data_of, event_of


class Stream:
    def __init__(self, dialect: Dialect, enforcer: Enforcer, before: Message | None, extension: Body) -> None:
        self.said = dialect.transcript()
        self.gate = Gate(enforcer, before, self.said) if enforcer.watches_replies else None
        self.delivered = dialect.transcript() if self.gate else self.said
        self.withheld = False
        self._extension = extension

    async def take(self, events: list[bytes], last: bool) -> tuple[bytes, dict[int, str]]:
        """The bytes that may go to the client now, and the text in them by choice."""
        read = [(event, self.said.add(data_of(event))) for event in events]
        if self.gate:
            released = await self.gate.release(read, last or self.said.ended)
            read = [(event, self.delivered.add(data_of(event))) for event in released]
            self.withheld = self.gate.closed
        texts: dict[int, str] = {}
        for piece in (piece for _, added in read for piece in added if piece.text):
            texts[piece.choice] = texts.get(piece.choice, "") + piece.text
        ending = self.said.filtered_ending(self.delivered) if self.withheld else b""
        return b"".join(self._extended(event) for event, _ in read) + ending, texts

    def _extended(self, event: bytes) -> bytes:
        """The first event carries the citations."""
        if not self._extension or self.said.strange or not (data := data_of(event)).startswith(b"{"):
            return event
        body, self._extension = parse_json(data) | self._extension, {}
        return event_of(body, body.get("type") if event.startswith(b"event:") else None)
