"""What the proxy needs to know about an API that it stands in front of."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple, Protocol

from monitors.conversation import Message
from monitors.messages import parse_json, unescaped
from policies.errors import FairWitnessError

Body = dict[str, Any]


class Added(NamedTuple):
    """Text that a stream's event adds to a choice."""

    choice: int
    text: str
    end: int | None = None
    """Where it ends in the choice's message. None if that is known only when the stream is over."""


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


class Draft:
    """A streamed message whose parts arrive in pieces. The whole is its parts in order, a line each."""

    def __init__(self) -> None:
        self.parts: dict[tuple[int, ...], list[str]] = {}
        self.unread: set[str] = set()
        self._length: int | None = 0
        self._last: tuple[int, ...] = ()

    def add(self, place: tuple[int, ...], piece: str, verbatim: bool = True) -> int | None:
        """Where the piece ends in the whole, for as long as the whole only grows at its end."""
        if not isinstance(piece, str):
            raise TypeError("A piece must be text.")
        self.parts.setdefault(place, []).append(piece)
        if self._length is None or not verbatim or place < self._last:
            self._length = None
        else:
            self._length += len(piece) + (bool(self._last) and place > self._last)
        self._last = place
        return self._length

    def texts(self) -> dict[tuple[int, ...], str]:
        # Through UTF-16, so that the halves of an emoji join up again if two chunks split it.
        return {
            place: "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
            for place, pieces in sorted(self.parts.items())
        }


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

    def add(self, data: bytes) -> list[Added]:
        """Take one event's data."""
        if data.strip() == b"[DONE]":
            self.ended = True
        elif data.strip():
            try:
                return list(self.read(parse_json(data)))
            except (FairWitnessError, AttributeError, LookupError, OverflowError, TypeError, ValueError):
                self.strange.append(unescaped(data.decode(errors="replace")))
                return [Added(0, self.strange[-1])]
        return []

    def replies(self) -> tuple[Message, ...]:
        return (*self.messages().values(), *([unknown("\n".join(self.strange))] if self.strange else []))

    @abstractmethod
    def read(self, event: Body) -> Iterator[Added]: ...

    @abstractmethod
    def messages(self) -> dict[int, Message]: ...

    @abstractmethod
    def complete(self) -> bool:
        """Whether a stream that stops here has said all that it meant to."""

    @abstractmethod
    def failure_event(self, error: Body) -> bytes:
        """How to tell the client that the stream broke."""

    @abstractmethod
    def filtered_ending(self, delivered: "Transcript") -> bytes:
        """How to end the stream properly, after what was delivered, when the rest is withheld."""


class Dialect(Protocol):
    path: str
    """After `/v1`."""
    content: tuple[str, ...]
    """The request's fields that hold the conversation."""

    def messages(self, body: Body) -> tuple[Message, ...]: ...

    def alterable(self, body: Body) -> bool:
        """Structured output and a forced tool are for programs, which added text would disturb."""

    def grounded(self, body: Body, context: str) -> Body:
        """The request with `context` before its last message, which is the user's."""

    def replies(self, body: Body) -> tuple[Message, ...]: ...

    def filtered(self, body: Body, choices: Collection[int]) -> Body:
        """The reply without those choices' text."""

    def transcript(self) -> Transcript: ...
