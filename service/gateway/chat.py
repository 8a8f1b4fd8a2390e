"""The chat completions protocol: what its requests, replies and streams say."""

from collections.abc import Iterator
from typing import Any

from monitors.conversation import Message
from monitors.messages import TEXT_FIELDS, message_of, messages_of
from service.gateway.dialect import Body, Transcript, prefixed, unknown
from service.gateway.sse import event_of

KNOWN_DELTA = {"role", "tool_calls", "function_call", "audio", "annotations", *TEXT_FIELDS}
DONE = b"data: [DONE]\n\n"


class Chat:
    path = "/chat/completions"
    content = "messages"

    def messages(self, body: Body) -> tuple[Message, ...]:
        return messages_of(body.get("messages"))

    def alterable(self, body: Body) -> bool:
        """Structured output and a forced tool are for programs, which added text would disturb."""
        chosen = (body.get("tool_choice"), body.get("function_call"))
        free = all(choice in (None, "auto", "none") for choice in chosen)
        return free and body.get("response_format") in (None, {"type": "text"})

    def grounded(self, body: Body, context: str) -> Body:
        *earlier, last = body["messages"]
        return body | {"messages": [*earlier, prefixed(last, context, "text")]}

    def replies(self, body: Body) -> tuple[Message, ...]:
        choices = body.get("choices")
        if not isinstance(choices, list):
            return (unknown(),)
        messages = [choice.get("message") if isinstance(choice, dict) else None for choice in choices]
        return tuple(
            message_of(m | {"role": "assistant"}) if isinstance(m, dict) else unknown() for m in messages
        )

    def transcript(self) -> "ChatTranscript":
        return ChatTranscript()


class ChatTranscript(Transcript):
    def __init__(self) -> None:
        super().__init__()
        self.choices: dict[int, dict[tuple[str, Any], list[str]]] = {}
        """Each choice's pieces of text, by field and tool call."""
        self.unread: dict[int, set[str]] = {}
        self.finished: set[int] = set()

    def complete(self) -> bool:
        return self.ended or (bool(self.choices) and self.finished >= self.choices.keys())

    def read(self, event: Body) -> Iterator[tuple[int, str]]:
        if event.get("error"):
            self.failure = str(event["error"])
            return
        self.model = event.get("model") or self.model
        for choice in event["choices"]:
            index, delta = int(choice.get("index") or 0), choice.get("delta") or {}
            fields = self.choices.setdefault(index, {})
            for key, piece in _pieces(delta):
                if piece:
                    fields.setdefault(key, []).append(piece + "")  # Anything but text is an unknown shape.
                    yield index, piece
            if delta.get("audio"):
                self.unread.setdefault(index, set()).add("audio")
            if choice.get("text") or any(value for name, value in delta.items() if name not in KNOWN_DELTA):
                self.unread.setdefault(index, set()).add("unknown")
            if choice.get("finish_reason"):
                self.finished.add(index)

    def messages(self) -> dict[int, Message]:
        return {index: self._message(index) for index in sorted(self.choices)}

    def _message(self, index: int) -> Message:
        """Through the reader of plain replies, so that a stream and its plain form give the same text."""
        whole: Body = {"role": "assistant"}
        calls: dict[Any, dict[str, str]] = {}
        for (field, call), pieces in self.choices[index].items():
            (whole if call is None else calls.setdefault(call, {}))[field] = "".join(pieces)
        whole["tool_calls"] = [{"function": calls[call]} for call in sorted(calls)]
        if transcript := whole.pop("transcript", None):
            whole["audio"] = {"transcript": transcript}
        return message_of(whole).model_copy(update={"unread": tuple(sorted(self.unread.get(index, ())))})

    def failure_event(self, error: Body) -> bytes:
        return event_of(error)


def _pieces(delta: Body) -> Iterator[tuple[tuple[str, Any], Any]]:
    for field in TEXT_FIELDS:
        yield (field, None), delta.get(field)
    yield ("transcript", None), (delta.get("audio") or {}).get("transcript")
    legacy: Body = {"index": -1, "function": delta.get("function_call")}
    for call in [*(delta.get("tool_calls") or ()), legacy]:
        target, index = call.get("function") or call.get("custom") or {}, int(call.get("index") or 0)
        yield ("name", index), target.get("name")
        yield ("arguments", index), target.get("arguments") or target.get("input")
