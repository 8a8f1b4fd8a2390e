"""`fairwitness verify`: the offline check of an export."""

from pathlib import Path
from typing import Annotated

import typer

from service.cli.options import DEFAULT_DATA_DIR, DataDir


def verify(
    directory: Annotated[Path, typer.Argument(help="What `report` wrote.")],
    key: Annotated[Path, typer.Option(help="A file with the output of `key show`.")],
    checkpoint: Annotated[Path | None, typer.Option(help="A checkpoint from before the export.")] = None,
    data_dir: DataDir = DEFAULT_DATA_DIR,
) -> None:
    """Check an export offline, without the data directory. Exits 0 only if it is intact."""
    from policies.errors import FairWitnessError
    from service.reports import verifier

    try:
        typer.echo(verifier.verify(directory, key, checkpoint))
    except verifier.VerificationError as error:
        raise FairWitnessError(str(error)) from None
