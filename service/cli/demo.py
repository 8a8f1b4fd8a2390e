"""`fairwitness demo`: the whole job, on the embedded defaults."""

import os
from pathlib import Path
from typing import Annotated

import typer

from service.cli.options import DataDir


def demo(
    out: Annotated[
        Path | None, typer.Option(help="Where the report goes. Default: fairwitness-demo.")
    ] = None,
    data_dir: DataDir = Path("fairwitness-demo"),
) -> None:
    """Send banking conversations through a real sidecar, audit them, and write and verify the report.

    It keeps a ledger of its own, in a new folder under the data directory.
    """
    from service.demo import run

    for setting in ("FAIRWITNESS_DATABASE_URL", "FAIRWITNESS_KEY_FILE"):  # They name the real ledger.
        os.environ.pop(setting, None)
    run(data_dir, out)
