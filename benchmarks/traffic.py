"""Sends real customer text that the bundle has not seen through the sidecar, and verifies the report.

python -m benchmarks.traffic
"""

import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import httpx

from benchmarks import public
from benchmarks.upstream import Scripted
from monitors.examples import Example
from policies.policy import load_policy
from service.gateway.app import create_app
from service.gateway.assembly import assemble
from service.gateway.server import in_background
from service.gateway.upstream import Remote
from service.ledger.ledger import Ledger
from service.reports import verifier
from service.reports.export import export


class Outcome(NamedTuple):
    reported: int
    statuses: Counter[str]
    flagged: Counter[str]
    verification: str


def run(folder: Path, short: int = 1000, long: int = 200) -> Outcome:
    rows = [row for row in public.banking77(public.DATA) if row.split == "test"][::3][:short]
    rows += [row for row in public.complaints(public.DATA) if row.split == "test"][:long]
    with Ledger.open(folder / "data") as ledger, in_background(Scripted(remember=False)) as upstream:
        sidecar = assemble(
            ledger, folder / "data", load_policy("default"), None, Remote(f"{upstream}/v1", 60)
        )
        with (
            in_background(create_app(sidecar)) as address,
            httpx.Client(base_url=address, timeout=60) as client,
        ):

            def send(row: Example) -> None:
                body = {"model": "scripted", "messages": [{"role": "user", "content": row.text}]}
                client.post(
                    "/v1/chat/completions", json=body, headers={"x-fairwitness-app": row.genre}
                ).raise_for_status()

            with ThreadPoolExecutor(4) as clients:
                list(clients.map(send, rows))
            while ledger.pending(1):
                time.sleep(0.2)
        summary = export(ledger, folder / "report")
        (folder / "key").write_text(ledger.signer.verifier_key)
        records = list(ledger.records())
    return Outcome(
        summary.figures.received,
        Counter(record.status for record in records),
        Counter(str(record.request.app) for record in records if record.bias and record.bias.flagged),
        verifier.verify(folder / "report", folder / "key"),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name, value in run(Path(scratch))._asdict().items():
            print(f"{name}: {value}")
