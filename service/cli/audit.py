"""`fairwitness audit`: the Prefect flow."""

import typer

from service.cli.options import DEFAULT_DATA_DIR, AsJson, DataDir

app = typer.Typer(help="Audit the ledger with Prefect.", no_args_is_help=True)


@app.command()
def run(as_json: AsJson = False, data_dir: DataDir = DEFAULT_DATA_DIR) -> None:
    """Check the ledger, count what is new since the last audit, and append a signed audit record."""
    from rich.console import Console

    from service.audit.flow import run_audit
    from service.audit.record import last_audit
    from service.ledger.ledger import Ledger

    with Ledger.open(data_dir) as ledger:
        before = last_audit(ledger)
    with Console(stderr=True).status("Running the audit flow"):
        audit = run_audit(data_dir)
    if as_json:
        typer.echo(audit.model_dump_json())
    else:
        news = "Nothing is new since the last audit." if audit == before else "Signed a new audit record."
        typer.echo(f"The ledger is intact. {news}\n{audit.describe()}")
