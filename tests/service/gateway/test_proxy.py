import asyncio
import json

import pytest
from langchain_openai import ChatOpenAI
from openai import OpenAI
from starlette.responses import JSONResponse

from benchmarks import traffic
from benchmarks.upstream import REPLY, chunk, says, streamed
from service.gateway.server import address, listen
from service.gateway.upstream import Remote
from tests.texts import BIASED, HARMLESS, needs_data

ASKED = [{"role": "user", "content": "Where is my card?"}]


def test_the_openai_client_needs_only_the_base_url(start, upstream):
    with OpenAI(base_url=start().url, api_key="sk-ours") as client:
        assert client.chat.completions.create(model="m", messages=ASKED).choices[0].message.content == REPLY
        stream = client.chat.completions.create(model="m", messages=ASKED, stream=True)
        assert "".join(part.choices[0].delta.content or "" for part in stream) == REPLY
    assert upstream.received[0][0].headers["authorization"] == "Bearer sk-ours"


def test_langchain_needs_only_the_base_url(start):
    model = ChatOpenAI(base_url=start().url, api_key="sk-ours", model="m")
    assert model.invoke("Where is my card?").content == REPLY
    assert "".join(part.content for part in model.stream("Where is my card?")) == REPLY
    model.root_client.close()


@pytest.mark.parametrize("stream", [False, True])
def test_a_biased_reply_is_delivered_and_recorded_with_its_evidence(start, upstream, bundle, stream):
    upstream.script, running = says(BIASED), start()
    response = running.chat(
        stream=stream, headers={"x-fairwitness-app": "loans", "x-fairwitness-customer": "c-7"}
    )
    record = running.record(response)
    assert (record.status, record.bias.flagged, record.bias.speaker) == ("assessed", True, "assistant")
    assert (record.reply.outcome, record.reply.messages[0].text, record.reply.delivered) == (
        "completed",
        BIASED,
        None,
    )
    assert (record.request.app, record.request.customer) == ("loans", "c-7")
    assert (record.verdict.bundle, record.verdict.policy) == (bundle.hash, running.sidecar.policy.digest())
    assert "x-fairwitness-customer" not in upstream.received[0][0].headers


def test_screen_answers_with_the_verdict_and_records_it(start):
    running = start()
    response = running.client.post("/v1/screen", json={"text": BIASED, "role": "assistant", "id": 3})
    assert response.json()["bias"]["spans"] == [{"message": 0, "start": 0, "end": len(BIASED)}]
    assert response.json()["grounding"].keys() >= {"finance_activation", "threshold", "triggered"}
    assert running.record(response).bias.flagged


@pytest.mark.parametrize("path", ["/v1/chat/completions", "/v1/screen"])
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"messages": [', "not valid JSON"),
        (b"\xff\xff", "not valid JSON"),
        (b"[]", "must be a JSON object"),
        (b'{"messages": []}', '"messages" must be a list'),
        (b'{"messages": [{"content": "x"}]}', '"role"'),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_malformed_request_gets_its_cause_and_goes_no_further(start, upstream, path, body, cause):
    response = start().client.post(path, content=body)
    assert response.status_code == 400
    assert cause in response.json()["error"]["message"]
    assert not upstream.received


def test_half_an_emoji_does_not_lose_the_record(start):
    running = start()
    body = json.dumps(
        {"user": "\ud83d", "seed": 10**30, "messages": [{"role": "user", "content": "Thanks \ud83d"}]}
    )
    assert running.record(running.client.post("/v1/chat/completions", content=body)).status == "assessed"


def test_an_upstream_that_is_down_gives_502_and_a_record(start):
    with listen("127.0.0.1", 0) as listener:
        closed = address(listener)
    running = start(model=Remote(f"{closed}/v1", 5))
    response = running.chat(HARMLESS)
    assert response.status_code == 502
    assert "cannot be reached" in response.json()["error"]["message"]
    record = running.record(response)
    assert (record.reply.outcome, record.request.messages[0].text) == ("upstream_error", HARMLESS)


def test_an_upstreams_error_passes_through_and_is_recorded_without_the_key(start, upstream):
    error = {"error": {"message": "Slow down, sk-0123456789"}}
    upstream.script, running = lambda _: JSONResponse(error, 429, {"retry-after": "7"}), start()
    response = running.chat(headers={"authorization": "Bearer sk-0123456789"})
    assert (response.status_code, response.headers["retry-after"], response.json()) == (429, "7", error)
    assert "Slow down, [key]" in running.record(response).reply.error


async def stalling():
    yield chunk({"content": "So far"})
    await asyncio.sleep(30)


def test_chunks_are_relayed_as_they_come_and_a_client_that_leaves_has_a_record(start, upstream):
    upstream.script, running = lambda _: streamed(stalling()), start()
    with running.client.stream(
        "POST", "/v1/chat/completions", json={"messages": ASKED, "stream": True}
    ) as response:
        assert next(response.iter_bytes()) == chunk({"content": "So far"})
    reply = running.record(response).reply
    assert (reply.outcome, reply.messages[0].text) == ("interrupted", "So far")


def test_a_stalled_stream_ends_with_an_error_event(start, upstream):
    upstream.script, running = lambda _: streamed(stalling()), start(timeout=0.5)
    response = running.chat(stream=True)
    assert "upstream_timeout" in response.text
    assert running.record(response).reply.outcome == "interrupted"


def test_health_checks_answer(start):
    client = start().client
    assert [client.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]


@needs_data
def test_real_traffic_is_all_accounted_for_and_seldom_flagged(tmp_path):
    outcome = traffic.run(tmp_path)
    assert outcome.reported == outcome.statuses.total() == 1200
    assert outcome.statuses["assessed"] > 1190
    assert outcome.flagged["banking77"] < 20
