import json
import time

import pytest
from openai import OpenAI

from benchmarks.upstream import Scripted, says
from service.gateway.server import in_background
from service.gateway.webhook import Webhook
from service.ledger.ledger import Ledger
from tests.service.ledger.samples import exchange, tamper
from tests.texts import BIASED, HARMLESS


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def test_tokens_have_roles_stay_with_the_sidecar_and_can_be_revoked(start, upstream):
    running = start(upstream_key="sk-of-the-firm")
    app, scraper = (
        running.ledger.tokens.create("app", "client"),
        running.ledger.tokens.create("prom", "metrics"),
    )
    assert eventually(lambda: running.chat().status_code == 401)
    assert running.chat(headers={"x-fairwitness-token": scraper}).status_code == 403
    assert running.client.get("/metrics", headers={"x-fairwitness-token": scraper}).status_code == 200
    assert running.client.get("/readyz").status_code == 200
    with OpenAI(base_url=running.url, api_key=app) as client:
        client.chat.completions.create(model="m", messages=[{"role": "user", "content": "Hi"}])
    assert upstream.received[-1][0].headers["authorization"] == "Bearer sk-of-the-firm"
    for name in ("app", "prom"):
        running.ledger.tokens.revoke(name)
    assert eventually(lambda: running.chat(headers={"x-fairwitness-token": app}).status_code == 401)


@pytest.mark.parametrize(
    ("headers", "status"), [({"host": "rebound.example"}, 421), ({"origin": "https://page.example"}, 403)]
)
def test_web_pages_cannot_use_a_local_sidecar(start, upstream, headers, status):
    assert start().chat(headers=headers).status_code == status
    assert not upstream.received


def test_metrics_and_the_webhook_report_a_flag_without_its_text(start, upstream):
    upstream.script, listener = says(BIASED), Scripted()
    with in_background(listener) as address:
        running = start(webhook=Webhook(address))
        record = running.record(running.chat())
        assert eventually(lambda: listener.received)
    ((_, body),) = listener.received
    assert (json.loads(body)["record"], json.loads(body)["flags"][0]["basis"]) == (record.id, "sex")
    metrics = running.client.get("/metrics").text
    assert 'fairwitness_alerts_total{basis="sex",speaker="assistant"} 1.0' in metrics
    assert "fairwitness_backlog_age_seconds 0.0" in metrics
    assert "pregnant" not in metrics + body.decode()


def test_a_ledger_that_cannot_write_refuses_traffic_until_it_can(start, upstream, tmp_path):
    running = start()
    tamper(tmp_path, "CREATE TRIGGER full BEFORE INSERT ON entries BEGIN SELECT RAISE(ABORT, 'full'); END")
    assert [running.chat().status_code, running.client.get("/readyz").status_code] == [503, 503]
    assert not upstream.received
    tamper(tmp_path, "")
    assert eventually(lambda: running.client.get("/readyz").status_code == 200)


def test_two_megabytes_work_and_past_sixteen_is_refused(start):
    running = start()
    turns = [{"role": role, "content": f"{HARMLESS} " * 120} for role in ("user", "assistant") * 100]
    assert running.record(running.chat(messages=turns)).status == "assessed"
    assert running.chat("x" * (16 * 2**20)).status_code == 413


def test_a_long_job_yields_to_a_short_one(start):
    running = start()
    long = running.chat(" ".join(f"Payment {number} was received and applied." for number in range(1500)))
    assert running.record(running.chat()).status == "assessed"
    assert running.ledger.record(long.headers["x-fairwitness-record"]).status == "pending"


def test_a_record_left_pending_is_scored_after_a_restart(start, tmp_path):
    with Ledger.open(tmp_path) as ledger:
        id = exchange(ledger, answer=BIASED, assess=False)
    restarted = start().ledger
    assert eventually(lambda: restarted.record(id).status == "assessed")
    assert restarted.record(id).bias.flagged
