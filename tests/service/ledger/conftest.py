from collections.abc import Iterator
from pathlib import Path

import pytest

from service.ledger.ledger import Ledger
from tests.service.ledger.samples import Clock


@pytest.fixture
def data_dir(tmp_path: Path) -> Path:
    return tmp_path / "data"


@pytest.fixture
def clock(monkeypatch: pytest.MonkeyPatch) -> Clock:
    return Clock(monkeypatch)


@pytest.fixture
def ledger(data_dir: Path, clock: Clock) -> Iterator[Ledger]:
    with Ledger.open(data_dir) as ledger:
        yield ledger
