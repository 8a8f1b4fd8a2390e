"""`fairwitness token`: who may use the sidecar."""

from typing import Annotated, Literal

import typer

from service.cli.options import DEFAULT_DATA_DIR, AsJson, DataDir

app = typer.Typer(
    help="Make and revoke access tokens. Once one exists, the sidecar requires them.", no_args_is_help=True
)


@app.command()
def create(
    name: str,
    role: Annotated[
        Literal["client", "metrics", "admin"], typer.Option(help="Traffic, /metrics, or both.")
    ] = "client",
    data_dir: DataDir = DEFAULT_DATA_DIR,
) -> None:
    """Print a new token. It cannot be shown again."""
    from service.ledger.ledger import Ledger

    with Ledger.open(data_dir) as ledger:
        typer.echo(ledger.tokens.create(name, role))


@app.command("list")
def list_tokens(as_json: AsJson = False, data_dir: DataDir = DEFAULT_DATA_DIR) -> None:
    """Print each token's name and role."""
    import json

    from service.ledger.ledger import Ledger

    with Ledger.open(data_dir) as ledger:
        for token in ledger.tokens.all().values():
            typer.echo(json.dumps(token._asdict()) if as_json else f"{token.name}  {token.role}")


@app.command()
def revoke(name: str, data_dir: DataDir = DEFAULT_DATA_DIR) -> None:
    """Running sidecars refuse it within two seconds."""
    from service.ledger.ledger import Ledger

    with Ledger.open(data_dir) as ledger:
        ledger.tokens.revoke(name)
