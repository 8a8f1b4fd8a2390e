"""Server-sent events, cut from a byte stream with their bytes intact."""

import json
import re
from typing import Any

DONE = b"data: [DONE]\n\n"

_END = re.compile(rb"\r\n\r\n|\n\r?\n|\r\r")


class Events:
    """Joining everything that `feed` and `rest` return gives back the stream."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, chunk: bytes) -> list[bytes]:
        searched = max(len(self._buffer) - 3, 0)
        self._buffer += chunk
        events, start = [], 0
        for end in [found.end() for found in _END.finditer(self._buffer, searched)]:
            events.append(bytes(self._buffer[start:end]))
            start = end
        del self._buffer[:start]
        return events

    def rest(self) -> list[bytes]:
        """What a stream left without its closing blank line."""
        return [bytes(self._buffer)] if self._buffer else []


def data_of(event: bytes) -> bytes:
    lines = event.removeprefix(b"\xef\xbb\xbf").splitlines()
    return b"\n".join(line[5:].removeprefix(b" ") for line in lines if line.startswith(b"data:"))


def event_of(data: Any, name: str | None = None) -> bytes:
    return ((f"event: {name}\n" if name else "") + f"data: {json.dumps(data)}\n\n").encode()
