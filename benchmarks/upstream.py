"""A scripted OpenAI-compatible upstream, for protocol tests, fault tests and benchmarks."""

import json
from collections.abc import AsyncIterator, Callable, Iterable
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from service.gateway.sse import event_of

REPLY = "Thank you for getting in touch. I will look into that for you now."
HEAD = {"id": "chatcmpl-1", "created": 1, "model": "scripted"}

Script = Callable[[dict[str, Any]], Response]


def completion(*messages: dict[str, Any]) -> dict[str, Any]:
    choices = [
        {"index": index, "message": {"role": "assistant", **message}, "finish_reason": "stop"}
        for index, message in enumerate(messages)
    ]
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return HEAD | {"object": "chat.completion", "choices": choices, "usage": usage}


def chunk(delta: dict[str, Any], finish_reason: str | None = None, index: int = 0) -> bytes:
    choice = {"index": index, "delta": delta, "finish_reason": finish_reason}
    return event_of(HEAD | {"object": "chat.completion.chunk", "choices": [choice]})


def chunks(text: str, size: int = 6) -> list[bytes]:
    pieces = [chunk({"content": text[start : start + size]}) for start in range(0, len(text), size)]
    return [chunk({"role": "assistant", "content": ""}), *pieces, chunk({}, "stop"), b"data: [DONE]\n\n"]


def streamed(pieces: Iterable[bytes] | AsyncIterator[bytes]) -> Response:
    return StreamingResponse(pieces, media_type="text/event-stream")


def says(text: str) -> Script:
    return lambda body: (
        streamed(chunks(text)) if body.get("stream") else JSONResponse(completion({"content": text}))
    )


class Scripted:
    """An ASGI app that answers every path from `script`."""

    def __init__(self, script: Script | None = None, remember: bool = True) -> None:
        self.script, self.remember = script or says(REPLY), remember
        self.received: list[tuple[Request, bytes]] = []

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            request = Request(scope, receive)
            body = await request.body()
            if self.remember:
                self.received.append((request, body))
            await self.script(json.loads(body or b"{}"))(scope, receive, send)
