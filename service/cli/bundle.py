"""`fairwitness bundle`: build and check what scores depend on."""

from pathlib import Path
from typing import Annotated

import typer
from platformdirs import user_cache_path

from service.cli.options import DEFAULT_DATA_DIR, AsJson, BundleDir, DataDir, PolicyName

DEFAULT_CACHE = user_cache_path("fairwitness")

app = typer.Typer(
    help="Build and check bundles: the reader's adapter, SAEs, features and calibration.",
    no_args_is_help=True,
)


@app.command()
def build(
    out: Annotated[Path, typer.Option(help="The folder to write.")],
    recipe: Annotated[Path | None, typer.Argument(help="A recipe file. Default: the shipped one.")] = None,
    rows: Annotated[
        list[Path] | None, typer.Option(help="A file of your own rows, labelled or not. Repeatable.")
    ] = None,
    cache: Annotated[Path, typer.Option(help="Keeps the tuned adapter between builds.")] = DEFAULT_CACHE,
    data_dir: DataDir = DEFAULT_DATA_DIR,
) -> None:
    """Tune the reader, train its SAEs, choose the features and calibrate."""
    from rich.console import Console
    from rich.progress import Progress

    from monitors.training.build import Build
    from monitors.training.recipe import SHIPPED

    with Progress(console=Console(stderr=True)) as progress:
        Build(recipe or SHIPPED, rows or [], progress).run(out, cache)
    typer.echo(f"Built {out}. Use it with --bundle {out}.")
    check(out)


@app.command()
def check(
    bundle: BundleDir = None,
    policy: PolicyName = "default",
    as_json: AsJson = False,
    data_dir: DataDir = DEFAULT_DATA_DIR,
) -> None:
    """Check a bundle's hashes, and print its card with the thresholds that a policy gives."""
    import json

    import yaml

    from monitors.thresholds import band_name
    from policies.policy import load_policy
    from service.screening import open_bundle

    opened, decided = open_bundle(data_dir, bundle), load_policy(policy)
    manifest, calibration = opened.manifest, opened.calibration
    card = {
        "hash": opened.hash,
        **manifest.model_dump(mode="json", include={"name", "reader", "quality", "training_rows", "credits"}),
        "features": {"bias": len(manifest.bias.features), "finance": len(manifest.finance.features)},
        "calibration": calibration.source,
        "bias_thresholds": {
            band_name(n): t.model_dump() for n, t in enumerate(calibration.bias_thresholds(decided.bias))
        },
        "finance_threshold": calibration.finance_threshold(decided.grounding),
    }
    typer.echo(json.dumps(card) if as_json else yaml.safe_dump(card, sort_keys=False).rstrip())
