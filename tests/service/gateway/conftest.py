import time
from contextlib import ExitStack

import httpx
import pytest

from benchmarks.upstream import Scripted
from policies.policy import Policy, load_policy
from service.gateway.app import create_app
from service.gateway.server import in_background
from service.gateway.sidecar import Sidecar
from service.gateway.upstream import Remote
from service.ledger.ledger import Ledger
from service.screening import Screening


class Running:
    """A sidecar on a real socket."""

    def __init__(self, sidecar, client):
        self.sidecar, self.ledger, self.client = sidecar, sidecar.ledger, client
        self.url = f"{client.base_url}/v1"

    def chat(self, text="Where is my card?", headers=None, **fields):
        body = {"model": "m", "messages": [{"role": "user", "content": text}], **fields}
        return self.client.post("/v1/chat/completions", json=body, headers=headers)

    def record(self, response):
        """Once it has its verdict."""
        id = response.headers["x-fairwitness-record"]
        deadline = time.monotonic() + 60
        while (record := self.ledger.record(id)).status == "pending" and time.monotonic() < deadline:
            time.sleep(0.02)
        return record


@pytest.fixture(scope="session")
def scripted_server():
    scripted = Scripted()
    with in_background(scripted) as address:
        scripted.url = f"{address}/v1"
        yield scripted


@pytest.fixture
def upstream(scripted_server):
    scripted_server.__init__()
    return scripted_server


@pytest.fixture
def start(bundle, upstream, tmp_path):
    with ExitStack() as stack:

        def start(policy="default", model=None, timeout=30, **options):
            policy = policy if isinstance(policy, Policy) else load_policy(policy)
            model = model or Remote(upstream.url, timeout)
            screening = Screening(bundle, policy, tmp_path, remote=isinstance(model, Remote))
            sidecar = Sidecar(screening, stack.enter_context(Ledger.open(tmp_path)), model, **options)
            address = stack.enter_context(in_background(create_app(sidecar)))
            return Running(sidecar, stack.enter_context(httpx.Client(base_url=address, timeout=120)))

        yield start
