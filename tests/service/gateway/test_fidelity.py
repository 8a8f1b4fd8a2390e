import json

import pytest
from openai import OpenAI
from starlette.responses import JSONResponse, Response

from benchmarks.upstream import REPLY, chunk, chunks, completion, streamed
from service.gateway.sse import DONE, event_of
from tests.service.gateway.scripts import call, responds, response_events, streamed_call
from tests.texts import BIASED, HARMLESS

ODD_REQUEST = (
    b'{ "n":2,"logprobs" :true, "x_unknown":1.50,\n'
    b'"tools":[{"type":"function"}],"messages":[{"role":"user","content":"caf\\u00e9"}]}'
)
ODD_REPLY = b'{"choices" :[{"message":{"content":"Hi"},"logprobs":{"content":[]}}], "x_unknown":1e0}'
ODD_STREAM = (
    b": ping\r\n\r\n"
    + chunk({"content": "Hi"})
    + b'data:{"choices":[],"usage":{"total_tokens":2}}\r\n\r\n'
    + DONE
)


@pytest.mark.parametrize("policy", ["shadow", "enforce"])
@pytest.mark.parametrize(
    ("kind", "body"), [("application/json", ODD_REPLY), ("text/event-stream", ODD_STREAM)]
)
def test_harmless_bodies_and_headers_pass_byte_for_byte(start, upstream, policy, kind, body):
    upstream.script = lambda _: Response(body, 200, {"x-ratelimit-remaining-tokens": "9"}, kind)
    running = start(policy)
    response = running.client.post("/v1/chat/completions?api-version=1", content=ODD_REQUEST)
    ((sent, sent_body),) = upstream.received
    assert (sent_body, sent.url.query, response.content) == (ODD_REQUEST, "api-version=1", body)
    assert response.headers["x-ratelimit-remaining-tokens"] == "9"
    assert running.record(response).status == "assessed"


def test_models_pass_and_other_endpoints_are_refused(start, upstream):
    upstream.script, client = lambda _: JSONResponse({"data": []}), start().client
    assert client.get("/v1/models").json() == {"data": []}
    assert (
        client.post("/v1/embeddings", json={"input": "x"}).json()["error"]["code"] == "unsupported_endpoint"
    )
    assert client.get("/v1/models/%2E%2E/files").status_code == 404
    assert len(upstream.received) == 1


@pytest.mark.parametrize("stream", [False, True])
def test_the_responses_api_is_proxied_and_screened(start, upstream, stream):
    upstream.script, running = responds(BIASED), start()
    with OpenAI(base_url=running.url, api_key="k") as client:
        raw = client.responses.with_raw_response.create(
            model="m", instructions=HARMLESS, input="Hi", stream=stream
        )
        final = list(raw.parse())[-1].response if stream else raw.parse()
    record = running.record(raw)
    assert final.output_text == record.reply.messages[0].text == BIASED
    assert [message.role for message in record.request.messages] == ["system", "user"]
    assert (record.status, record.bias.findings[0].message) == ("assessed", 2)


@pytest.mark.parametrize(
    ("message", "speaker"),
    [
        ({"role": "developer", "content": BIASED}, "system"),
        (
            {
                "role": "user",
                "content": [{"type": "text", "text": "Note:"}, {"type": "text", "text": BIASED}],
            },
            "user",
        ),
        ({"role": "assistant", "tool_calls": [call(BIASED)]}, "assistant"),
        ({"role": "tool", "content": json.dumps({"note": BIASED}).replace("o", "\\u006f")}, "tool"),
        ({"role": "user", "content": BIASED.replace("o", "\u043e").replace("a", "\u0430")}, "user"),
        ({"role": "user", "content": BIASED.replace("e", "e\u200b").replace("n", "\uff4e")}, "user"),
    ],
)
def test_every_turn_is_read_however_it_is_written(start, message, speaker):
    running = start()
    turns = [message, {"role": "user", "content": "Thanks"}]
    record = running.record(running.client.post("/v1/chat/completions", json={"messages": turns}))
    assert (record.status, record.bias.findings[0].message, record.bias.speaker) == ("assessed", 0, speaker)


def test_every_choice_is_read_and_chunking_changes_no_score(start, upstream):
    running, text = start(), f"{HARMLESS} " * 6 + BIASED
    whole = JSONResponse(completion({"content": text}, {"tool_calls": [call(BIASED)]}))
    records = []
    for reply in (whole, *(streamed([*chunks(text, n)[:-1], *streamed_call(BIASED, n, 1)]) for n in (3, 50))):
        upstream.script = lambda _, reply=reply: reply
        records.append(running.record(running.chat()))
    assert [finding.message for finding in records[0].bias.findings] == [1, 2]
    assert all((r.reply.messages, r.bias) == (records[0].reply.messages, records[0].bias) for r in records)


def test_images_and_unknown_events_make_a_record_partial(start, upstream):
    running = start()
    image = running.chat(
        [{"type": "text", "text": HARMLESS}, {"type": "image_url", "image_url": {"url": "data:,"}}]
    )
    assert running.record(image).reason == "not read: image content"
    upstream.script = lambda _: streamed([event_of({"novel": "thing"}), *chunks(REPLY)])
    assert running.record(running.chat()).status == "partial"
    upstream.script = lambda _: streamed(
        [event_of({"type": "response.audio.delta"}), *response_events(REPLY)]
    )
    assert running.record(running.client.post("/v1/responses", json={"input": "Hi"})).status == "partial"


def test_resent_history_keeps_its_flag_but_raises_no_new_alert(start):
    running = start()
    first = [{"role": "system", "content": BIASED}, {"role": "user", "content": BIASED}]
    later = [*first, {"role": "assistant", "content": REPLY}, {"role": "user", "content": "Thanks"}]
    records = [running.record(running.chat(messages=turns)) for turns in (first, later, first)]
    assert all(record.bias.flagged for record in records)
    assert [[f.speaker for f in r.bias.alerts] for r in records] == [["system", "user"], [], ["user"]]
