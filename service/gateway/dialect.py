"""What the proxy needs to know about an API that it stands in front of."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Protocol

from monitors.conversation import Message
from monitors.messages import parse_json
from policies.errors import FairWitnessError

Body = dict[str, Any]


def unknown(text: str = "") -> Message:
    """A reply in a shape that is not understood. It is kept, and never counts as assessed."""
    return Message(role="assistant", text=text, unread=("unknown",))


def prefixed(message: Body, context: str, part_type: str) -> Body:
    content = message["content"]
    parts = (
        [{"type": part_type, "text": context}, *content]
        if isinstance(content, list)
        else f"{context}{content}"
    )
    return message | {"content": parts}


class Transcript(ABC):
    """What a stream has said so far."""

    def __init__(self) -> None:
        self.model: Any = None
        self.ended = False
        """Whether the stream's closing event has come."""
        self.failure: str | None = None
        """An error that the upstream sent in the stream."""
        self.strange: list[str] = []
        """Events of unknown shape."""

    def add(self, data: bytes) -> list[tuple[int, str]]:
        """Take one event's data. Returns the text that it adds, by choice."""
        if data.strip() == b"[DONE]":
            self.ended = True
        elif data.strip():
            try:
                return list(self.read(parse_json(data)))
            except (FairWitnessError, AttributeError, LookupError, OverflowError, TypeError, ValueError):
                self.strange.append(data.decode(errors="replace"))
                return [(0, self.strange[-1])]
        return []

    def replies(self) -> tuple[Message, ...]:
        return (*self.messages().values(), *([unknown("\n".join(self.strange))] if self.strange else []))

    @abstractmethod
    def read(self, event: Body) -> Iterator[tuple[int, str]]: ...

    @abstractmethod
    def messages(self) -> dict[int, Message]: ...

    @abstractmethod
    def complete(self) -> bool:
        """Whether a stream that stops here has said all that it meant to."""

    @abstractmethod
    def failure_event(self, error: Body) -> bytes:
        """How to tell the client that the stream broke."""


class Dialect(Protocol):
    path: str
    """After `/v1`."""
    content: str
    """The request's field that holds the conversation."""

    def messages(self, body: Body) -> tuple[Message, ...]: ...

    def alterable(self, body: Body) -> bool: ...

    def grounded(self, body: Body, context: str) -> Body:
        """The request with `context` before its last message, which is the user's."""

    def replies(self, body: Body) -> tuple[Message, ...]: ...

    def transcript(self) -> Transcript: ...
