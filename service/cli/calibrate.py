"""`fairwitness calibrate`: thresholds from a firm's own data."""

from pathlib import Path
from typing import Annotated

import typer

from service.cli.options import DEFAULT_DATA_DIR, AsJson, BundleDir, DataDir, PolicyName


def calibrate(
    file: Annotated[
        Path, typer.Argument(help='Rows as for `screen`, each with an optional "label": flag or clear.')
    ],
    false_alarm_rate: Annotated[
        float | None, typer.Option(help="Such as 0.005. Default: the policy's.")
    ] = None,
    confidence: Annotated[float | None, typer.Option(help="Such as 0.95. Default: the policy's.")] = None,
    messages_a_day: Annotated[int, typer.Option(min=1, help="For the expected alerts.")] = 10_000,
    out: Annotated[
        Path | None, typer.Option(help="The new bundle. Default: the data directory's own.")
    ] = None,
    as_json: AsJson = False,
    policy: PolicyName = "default",
    bundle: BundleDir = None,
    data_dir: DataDir = DEFAULT_DATA_DIR,
) -> None:
    """Fit the bias thresholds to your own traffic, labelled or not, and write a new bundle."""
    from rich.console import Console
    from rich.progress import Progress

    from policies.policy import load_policy
    from service.calibration import calibrate_bias, tables
    from service.screening import open_bundle

    given = load_policy(policy)
    decided = given.amended("bias", false_alarm_rate=false_alarm_rate, confidence=confidence)
    target, opened = out or data_dir / "bundle", open_bundle(data_dir, bundle)
    with Progress(console=Console(stderr=True), transient=True) as progress:
        performance = calibrate_bias(file, opened, decided.bias, messages_a_day, target, progress)
    if as_json:
        typer.echo(performance.model_dump_json())
    else:
        Console().print(*tables(performance))
        typer.echo(
            f"Expect {performance.alerts_a_day:,.0f} alerts a day in {messages_a_day:,} messages like these."
        )
    typer.echo(f"Wrote the bundle to {target}, and a plot to {target / 'performance.png'}.", err=as_json)
    needs = [f"--bundle {out}"] if out else []
    if decided != given:
        decided.to_yaml(target / "policy.yaml")
        needs.append(f"--policy {target / 'policy.yaml'}")
    typer.echo(
        f"Use it with {' '.join(needs)}." if needs else "Commands use it from their next start.", err=as_json
    )
