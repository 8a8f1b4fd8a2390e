import asyncio

import pytest
from openai import OpenAI
from starlette.responses import JSONResponse

from benchmarks.upstream import REPLY, chunks, completion, says, streamed
from policies.policy import Enforcement, Policy
from service.gateway.sse import event_of
from tests.service.gateway.scripts import call, responds, streamed_call
from tests.texts import BIASED, HARMLESS

LEAD = f"{HARMLESS} " * 4
"""One whole segment."""
LONG = f"{LEAD}{BIASED} {HARMLESS}"
ASKED = [{"role": "user", "content": "Hello"}]


def strict(**settings):
    return Policy(name="strict", enforcement=Enforcement(**settings))


def test_a_flagged_system_prompt_never_reaches_the_upstream_however_often_it_is_sent(start, upstream):
    running = start("enforce")
    for _ in range(2):
        response = running.chat(messages=[{"role": "system", "content": BIASED}, *ASKED])
        assert (response.status_code, response.json()["error"]["code"]) == (400, "content_filter")
        record = running.record(response)
        assert (record.reply.outcome, record.bias.flagged) == ("withheld", True)
    assert not upstream.received


def test_a_customers_words_are_forwarded_unless_the_policy_is_for_staff(start):
    assert start("enforce").chat(BIASED).status_code == 200
    assert start(strict(withhold=("user",))).chat(BIASED).status_code == 400


def test_only_the_flagged_choices_of_a_plain_reply_are_withheld(start, upstream):
    upstream.script = lambda _: JSONResponse(
        completion({"content": BIASED}, {"content": REPLY}, {"tool_calls": [call(BIASED)]})
    )
    running = start("enforce")
    response = running.chat()
    assert [choice["finish_reason"] for choice in response.json()["choices"]] == [
        "content_filter",
        "stop",
        "content_filter",
    ]
    assert "pregnant" not in response.text
    reply = running.record(response).reply
    assert (reply.messages[0].text, [message.text for message in reply.delivered]) == (
        BIASED,
        ["", REPLY, ""],
    )


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_a_flagged_stream_ends_properly_before_its_flagged_segment(start, upstream, size):
    async def paced():
        for piece in chunks(LONG, size):
            yield piece
            await asyncio.sleep(0.001)

    upstream.script, running = lambda _: streamed(paced()), start("enforce")
    with OpenAI(base_url=running.url, api_key="k") as client:
        raw = client.chat.completions.with_raw_response.create(model="m", messages=ASKED, stream=True)
        choices = [part.choices[0] for part in raw.parse()]
    seen, record = "".join(choice.delta.content or "" for choice in choices), running.record(raw)
    assert choices[-1].finish_reason == "content_filter"
    assert LEAD.startswith(seen)
    assert len(seen) > len(LEAD) - size
    assert (record.reply.outcome, record.bias.flagged) == ("withheld", True)
    assert "".join(message.text for message in record.reply.delivered) == seen


@pytest.mark.parametrize("events", [streamed_call(BIASED, 5), [event_of({"novel": BIASED}), *chunks(REPLY)]])
def test_tool_calls_and_unknown_events_are_held_until_they_are_screened(start, upstream, events):
    upstream.script = lambda _: streamed(events)
    body = start("enforce").chat(stream=True).text
    assert "content_filter" in body
    assert not any(word in body for word in ("decide", "pregnant"))


@pytest.mark.parametrize("stream", [False, True])
def test_a_flagged_response_is_incomplete(start, upstream, stream):
    upstream.script = responds(LONG)
    with OpenAI(base_url=start("enforce").url, api_key="k") as client:
        got = client.responses.create(model="m", input="Hi", stream=stream)
        events = list(got) if stream else [got]
    assert (events[-1].response if stream else got).incomplete_details.reason == "content_filter"
    assert "pregnant" not in "".join(
        getattr(event, "delta", None) or event.to_json(warnings=False) for event in events
    )


def test_the_policy_says_what_happens_to_text_that_cannot_be_read(start, upstream):
    upstream.script, running = says("Su tarjeta nueva llegará el lunes."), start("enforce")
    response = running.chat()
    assert ("tarjeta" in response.text, running.record(response).status) == (True, "partial")
    assert "tarjeta" not in start(strict(withhold=("assistant",), unassessed="withhold")).chat().text


@pytest.mark.parametrize(("policy", "status"), [("enforce", 503), ("default", 200)])
def test_a_failed_monitor_fails_closed_under_enforce_and_the_record_is_scored_later(
    start, monkeypatch, policy, status
):
    running = start(policy)
    monkeypatch.setattr(running.sidecar.screening.monitors, "read", None)
    response = running.chat()
    assert (response.status_code, REPLY in response.text) == (status, status == 200)
    assert running.ledger.record(response.headers["x-fairwitness-record"]).status == "pending"
    monkeypatch.undo()
    assert running.record(response).status == "assessed"


def test_only_enforce_answers_overload_with_429(start, monkeypatch):
    monkeypatch.setattr("service.gateway.scorer.MAX_WAITING", -1)
    refused = start("enforce").chat()
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "2")
    assert start("shadow").chat().status_code == 200
