import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def fairwitness(tmp_path):
    """The installed command, in an empty folder with a data directory of its own."""

    def run(*arguments, stdin=None, **variables):
        command = [Path(sys.executable).with_name("fairwitness"), *map(str, arguments)]
        environment = os.environ | {"FAIRWITNESS_DATA_DIR": str(tmp_path / "data")} | variables
        return subprocess.run(
            command, input=stdin, capture_output=True, text=True, cwd=tmp_path, env=environment
        )

    return run
