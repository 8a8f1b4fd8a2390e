import json

import pytest
from openai import OpenAI

from policies.policy import GroundingPolicy, Policy
from rag.corpus import Corpus
from tests.texts import REGULATION

RULE = "A lender must tell the applicant its decision within 30 days of a completed credit application."


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "manual.md").write_text(f"# Decisions\n\n{RULE}\n")
    return lambda: Corpus(tmp_path / "corpus").add([tmp_path / "manual.md"])


def forwarded(upstream):
    return json.loads(upstream.received[-1][1])["messages"]


@pytest.mark.parametrize("stream", [False, True])
def test_a_weak_question_is_grounded_and_cited(start, upstream, corpus, stream):
    corpus()
    running, system = start(), {"role": "system", "content": "Be brief."}
    with OpenAI(base_url=running.url, api_key="k") as client:
        messages = [system, {"role": "user", "content": REGULATION}]
        response = client.chat.completions.with_raw_response.create(
            model="m", messages=messages, stream=stream
        )
        first = list(response.parse())[0] if stream else response.parse()  # noqa: RUF015
    assert "manual.md" in first.fairwitness["citations"][0]["citation"]
    assert "manual.md" in response.headers["x-fairwitness-citations"]
    kept, asked = forwarded(upstream)
    assert kept == system
    assert f"> {RULE}" in asked["content"]
    assert asked["content"].endswith(REGULATION)
    record = running.record(response)
    assert (record.request.messages[1].text, record.request.forwarded[1].text) == (
        REGULATION,
        asked["content"],
    )
    assert record.grounding.triggered
    assert record.request.corpus.startswith("corpus:")


@pytest.mark.parametrize(
    ("policy", "text", "fields"),
    [
        ("shadow", REGULATION, {}),
        ("default", "Any tips for a rainy weekend?", {}),
        ("default", REGULATION, {"response_format": {"type": "json_object"}}),
        ("default", REGULATION, {"tool_choice": "required"}),
    ],
)
def test_other_requests_are_not_altered(start, upstream, corpus, policy, text, fields):
    corpus()
    assert "fairwitness" not in start(policy).chat(text, **fields).json()
    assert forwarded(upstream) == [{"role": "user", "content": text}]


def test_a_remote_upstream_gets_the_shipped_notes_only_by_choice(start, upstream):
    start().chat(REGULATION)
    assert forwarded(upstream)[0]["content"] == REGULATION
    start(Policy(name="notes", grounding=GroundingPolicy(shipped_notes=True))).chat(REGULATION)
    assert "12 CFR 1002.9" in forwarded(upstream)[0]["content"]


def test_a_running_sidecar_picks_up_a_new_corpus_and_screen_agrees(start, corpus):
    running = start()
    for expected in (False, True):
        assert (
            running.client.post("/v1/screen", json={"text": REGULATION}).json()["grounding"]["triggered"]
            == expected
        )
        assert ("fairwitness" in running.chat(REGULATION).json()) == expected
        corpus()


def test_a_very_long_question_does_not_wait_to_be_read_whole(start, corpus):
    corpus()
    running = start()
    history = " ".join(f"Payment {number} was received and applied to the balance." for number in range(400))
    response = running.chat(f"{history} {REGULATION}")
    assert running.ledger.record(response.headers["x-fairwitness-record"]).status == "pending"
    assert running.record(response).status == "assessed"
