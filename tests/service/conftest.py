from collections.abc import Iterator
from pathlib import Path

import pytest

from benchmarks.postgres import running_postgres
from service.ledger.ledger import Ledger
from tests.service.ledger.samples import Clock


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


def pytest_generate_tests(metafunc):
    if "data_dir" in metafunc.fixturenames and metafunc.config.getoption("--postgres"):
        metafunc.parametrize("data_dir", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture
def data_dir(tmp_path: Path, request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> Path:
    if getattr(request, "param", None) == "postgresql":
        monkeypatch.setenv("FAIRWITNESS_DATABASE_URL", request.getfixturevalue("postgres").new_database())
    return tmp_path / "data"


@pytest.fixture
def clock(monkeypatch: pytest.MonkeyPatch) -> Clock:
    return Clock(monkeypatch)


@pytest.fixture
def ledger(data_dir: Path, clock: Clock) -> Iterator[Ledger]:
    with Ledger.open(data_dir) as ledger:
        yield ledger
