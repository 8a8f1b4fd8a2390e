"""A sidecar in a process of its own, started as a user would start it."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

import httpx

from service.gateway.server import listen

COMMAND = str(Path(sys.executable).with_name("fairwitness"))


def free_port() -> int:
    with listen("127.0.0.1", 0) as listener:
        return int(listener.getsockname()[1])


def wait_for(url: str, process: "subprocess.Popen[bytes]", seconds: float = 180) -> None:
    deadline = time.monotonic() + seconds
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if httpx.get(
                url, timeout=seconds, verify=False
            ).is_success:  # Plain HTTP: no certificates to load.
                return
        time.sleep(0.1)
    raise RuntimeError(f"{url} did not come up.")


class Served:
    """Its output goes to `log`."""

    def __init__(self, log: Path, *arguments: str, variables: Mapping[str, str]) -> None:
        self.log, self.port, self.environment = log, free_port(), os.environ | variables
        self.url, self.arguments = f"http://127.0.0.1:{self.port}", arguments

    def start(self) -> None:
        command = [COMMAND, "serve", "--port", str(self.port), *self.arguments]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=self.environment)
        wait_for(f"{self.url}/healthz", self.process)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()
