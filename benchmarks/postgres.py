"""A throwaway PostgreSQL server on loopback, for tests and the fault script."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import psycopg

from benchmarks.process import free_port


class Postgres:
    def __init__(self, folder: Path) -> None:
        found = shutil.which("pg_ctl") or max(
            map(str, Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")), default=None
        )
        if found is None:
            raise FileNotFoundError("PostgreSQL's pg_ctl is not installed.")
        self.program, self.folder, self.port = found, folder, free_port()
        self.user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self.user:
            shutil.chown(folder, self.user)

    def control(self, *arguments: str) -> None:
        command = [self.program, "--pgdata", str(self.folder / "data"), "--silent", *arguments]
        subprocess.run(command, check=True, user=self.user, cwd=self.folder, stdout=subprocess.DEVNULL)

    def start(self) -> None:
        self.control("start", "--log", "log", "-o", f"-p {self.port} -h 127.0.0.1 -k {self.folder}")

    def crash(self) -> None:
        self.control("stop", "--mode", "immediate")

    def new_database(self) -> str:
        server, name = f"postgresql://fairwitness@127.0.0.1:{self.port}", f"ledger_{uuid4().hex}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"


@contextmanager
def running_postgres() -> Iterator[Postgres]:
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(Path(folder))
        server.control("initdb", "-o", "--username fairwitness --auth trust --no-sync --encoding UTF8")
        server.start()
        try:
            yield server
        finally:
            server.crash()
