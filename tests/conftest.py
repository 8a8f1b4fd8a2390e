import os

import pytest
from hypothesis import settings

from monitors.bundle import Bundle
from monitors.monitors import Monitors
from policies.policy import load_policy

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

for setting in [name for name in os.environ if name.startswith("FAIRWITNESS_")]:
    del os.environ[setting]  # They may name a real ledger.


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="Run the ledger tests on PostgreSQL too.")
    parser.addoption("--litellm", help="The litellm program, in an environment of its own.")


@pytest.fixture(scope="session")
def bundle():
    return Bundle()


@pytest.fixture(scope="session")
def monitors(bundle):
    return Monitors(bundle, load_policy("default"))


@pytest.fixture(scope="session")
def answering():
    from monitors.answering import AnsweringModel

    return AnsweringModel()
