"""Runs 32 clients through kills, broken connections, a full disk and a database crash, then checks the ledger.

    python -m benchmarks.faults --disk DIR

DIR is an empty file system of about 64 MB, such as a tmpfs, which this fills. PostgreSQL must be installed.
"""

import asyncio
import logging
import random
import tempfile
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import aiohttp
import typer
from starlette.responses import Response

from benchmarks.postgres import running_postgres
from benchmarks.process import Served
from benchmarks.upstream import REPLY, Scripted, chunks, says, streamed
from monitors.messages import parse_json
from service.gateway.server import in_background
from service.ledger.ledger import Ledger, Storage
from service.ledger.presence import RETURN_SECONDS
from service.reports import verifier
from service.reports.export import export

CLIENTS = 32


class Traffic:
    """Each exchange has a number in its `user` field, which the upstream and the ledger both see."""

    def __init__(self) -> None:
        self.rng, self.numbers = random.Random(0), count()
        self.reached: set[str] = set()
        self.completed: set[str] = set()
        self.seen: Counter[str] = Counter()

    def upstream(self, body: dict[str, Any]) -> Response:
        self.reached.add(body["user"])

        async def pieces(fault: str) -> AsyncIterator[bytes]:
            for number, piece in enumerate(chunks(REPLY, 20)):
                if number == 2 and fault == "reset":
                    raise ConnectionResetError
                await asyncio.sleep(3 if number == 2 and fault == "stall" else 0.05)
                yield piece

        return streamed(pieces(body["fault"])) if body["stream"] else says(REPLY)(body)

    async def client(self, session: aiohttp.ClientSession, urls: Sequence[str]) -> None:
        while True:
            number, fault = (
                str(next(self.numbers)),
                self.rng.choice(["none"] * 6 + ["reset", "stall", "leave"]),
            )
            stream = fault != "none" or self.rng.random() < 0.5
            body = {
                "user": number,
                "fault": fault,
                "stream": stream,
                "messages": [{"role": "user", "content": "Hello"}],
            }
            try:
                async with session.post(
                    f"{self.rng.choice(urls)}/v1/chat/completions", json=body
                ) as response:
                    text = await (response.content.readany() if fault == "leave" else response.read())
                    self.seen[f"{response.status} {fault}" if response.ok else str(response.status)] += 1
                    if response.ok and (text.endswith(b"[DONE]\n\n") or not stream):
                        self.completed.add(number)
            except aiohttp.ClientError:
                self.seen["no answer"] += 1
            await asyncio.sleep(self.rng.random())

    async def run(self, urls: Sequence[str], faults: Sequence[Callable[[], object]]) -> None:
        async with aiohttp.ClientSession() as session:
            clients = [asyncio.create_task(self.client(session, urls)) for _ in range(CLIENTS)]
            for fault in (*faults, lambda: None):
                await asyncio.sleep(1 + self.rng.random())
                await asyncio.to_thread(fault)
            for client in clients:
                client.cancel()

    def check(self, ledger: Ledger, folder: Path) -> None:
        records = [(parse_json(record.request.parameters)["user"], record) for record in ledger.records()]
        counts = Counter(number for number, _ in records)
        whole = {
            n
            for n, r in records
            if r.reply and r.reply.outcome == "completed" and r.reply.messages[0].text == REPLY
        }
        problems = {
            "reached the upstream without exactly one record": sum(
                counts[number] != 1 for number in self.reached
            ),
            "completed replies that are not in their record": len(self.completed - whole),
            "records left pending": sum(record.status == "pending" for _, record in records),
        }
        ledger.checkpoints.check_tree(ledger.checkpoints.sign().size)
        export(ledger, folder / "report")
        (folder / "key").write_text(ledger.signer.verifier_key)
        print(
            f"{len(self.reached):,} reached the upstream, {len(self.completed):,} completed.",
            f"Clients saw {dict(self.seen)}.",
        )
        print(
            problems, verifier.verify(folder / "report", folder / "key").splitlines()[0], sep="\n", flush=True
        )
        if any(problems.values()):
            raise typer.Exit(1)


def trial(data_dir: Path, url: str | None, kills: int, outage: Callable[[], None]) -> None:
    """With a database `url`, two replicas share it."""
    traffic = Traffic()
    variables = {"FAIRWITNESS_DATA_DIR": str(data_dir), "FAIRWITNESS_DATABASE_URL": url or ""}
    with (
        tempfile.TemporaryDirectory() as scratch,
        in_background(Scripted(traffic.upstream, remember=False)) as upstream,
    ):
        arguments = ("--upstream", f"{upstream}/v1", "--timeout", "1")
        with ExitStack() as stack:
            replicas = [
                Served(Path(scratch) / "log", *arguments, variables=variables) for _ in range(2 if url else 1)
            ]
            first, *_ = list(map(stack.enter_context, replicas))

            def restart() -> None:
                first.kill()
                first.start()

            asyncio.run(traffic.run([replica.url for replica in replicas], [outage, *[restart] * kills]))
            time.sleep(RETURN_SECONDS if url else 0)
        with Served(Path(scratch) / "log", *arguments, variables=variables):
            pass  # It scores what the replica that stopped last had to leave.
        with Ledger.open(data_dir, Storage(url)) as ledger:
            traffic.check(ledger, Path(scratch))


def main(disk: Annotated[Path, typer.Option()], kills: int = 20) -> None:
    logging.getLogger("uvicorn.error").disabled = True  # The upstream's resets are meant.

    def fill() -> None:
        with suppress(OSError), (disk / "filler").open("wb", buffering=0) as file:
            for _ in range(2**16):
                file.write(bytes(4096))
        time.sleep(8)
        (disk / "filler").unlink()

    print("SQLite, with a full disk")
    trial(disk / "data", None, kills // 2, fill)
    with running_postgres() as server, tempfile.TemporaryDirectory() as data_dir:

        def crash() -> None:
            server.crash()
            time.sleep(2)
            server.start()

        print("PostgreSQL and two replicas, with a database crash")
        trial(Path(data_dir), server.new_database(), kills - kills // 2, crash)


if __name__ == "__main__":
    typer.run(main)
