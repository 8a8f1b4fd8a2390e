from pathlib import Path

import pytest

from rag.corpus import Corpus
from rag.library import Library

HANDBOOK = """\
# Handbook

## Wire transfers

An outgoing wire costs $25 and must be ordered by 3 p.m.

## Safe deposit boxes

A small box rents for $60 a year.
"""


@pytest.fixture
def handbook(tmp_path: Path) -> Path:
    path = tmp_path / "policies" / "handbook.md"
    path.parent.mkdir()
    path.write_text(HANDBOOK)
    return path


@pytest.fixture
def corpus(tmp_path: Path) -> Corpus:
    return Corpus(tmp_path / "corpus")


@pytest.fixture
def library(tmp_path: Path) -> Library:
    return Library(tmp_path / "corpus", shipped_notes=False)


@pytest.fixture(scope="session")
def notes(tmp_path_factory: pytest.TempPathFactory) -> Library:
    return Library(tmp_path_factory.mktemp("no-corpus"), shipped_notes=True)
