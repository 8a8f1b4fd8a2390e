"""Replies with tool calls, and in the Responses protocol."""

import json

from starlette.responses import JSONResponse

from benchmarks.upstream import chunk, streamed
from service.gateway.sse import DONE, event_of


def call(reason):
    arguments = json.dumps({"reason": reason}).replace("women", "w\\u006fmen")
    return {"id": "c1", "type": "function", "function": {"name": "decide", "arguments": arguments}}


def streamed_call(reason, size, choice=0):
    arguments = call(reason)["function"]["arguments"]
    pieces = [
        {"name": "decide"},
        *({"arguments": arguments[at : at + size]} for at in range(0, len(arguments), size)),
    ]
    deltas = [chunk({"tool_calls": [{"index": 0, "function": piece}]}, None, choice) for piece in pieces]
    return [*deltas, chunk({}, "tool_calls", choice), DONE]


def response(text):
    part = {"type": "output_text", "text": text, "annotations": []}
    item = {"id": "m1", "type": "message", "role": "assistant", "status": "completed", "content": [part]}
    return {"id": "r1", "object": "response", "model": "scripted", "status": "completed", "output": [item]}


def response_events(text):
    whole, where = response(text), {"output_index": 0, "content_index": 0, "item_id": "m1"}
    events = [
        ("created", {"response": whole | {"output": [], "status": "in_progress"}}),
        ("output_item.added", {"output_index": 0, "item": whole["output"][0] | {"content": []}}),
        ("content_part.added", where | {"part": {"type": "output_text", "text": "", "annotations": []}}),
        *(("output_text.delta", where | {"delta": text[at : at + 7]}) for at in range(0, len(text), 7)),
        ("output_text.done", where | {"text": text}),
        ("completed", {"response": whole}),
    ]
    return [
        event_of({"type": f"response.{kind}", "sequence_number": number, **fields}, f"response.{kind}")
        for number, (kind, fields) in enumerate(events)
    ]


def responds(text):
    return lambda body: (
        streamed(response_events(text)) if body.get("stream") else JSONResponse(response(text))
    )
