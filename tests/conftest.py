import pytest
from hypothesis import settings

from monitors.bundle import Bundle
from monitors.monitors import Monitors
from policies.policy import load_policy

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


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
