"""`fairwitness screen`: verdicts for a file, with no records."""

from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from service.cli.options import DEFAULT_DATA_DIR, AsJson, BundleDir, DataDir, PolicyName

if TYPE_CHECKING:
    from monitors.verdict import Verdict

ROWS_AT_ONCE = 1000


def screen(
    file: Annotated[
        Path, typer.Argument(help='JSON Lines or CSV rows of "text" and "role", or "messages". - is stdin.')
    ],
    as_json: AsJson = False,
    policy: PolicyName = "default",
    bundle: BundleDir = None,
    data_dir: DataDir = DEFAULT_DATA_DIR,
) -> None:
    """Print one verdict for each row, in order. A bad row is not assessed, and the exit status is then 1."""
    from monitors.conversation import Conversation
    from monitors.messages import conversation_of
    from monitors.rows import read_rows
    from policies.policy import load_policy
    from service.screening import Screening, open_bundle

    screening = Screening(open_bundle(data_dir, bundle), load_policy(policy), data_dir)
    rows, number, bad = read_rows(file, ("text",), conversation_of), 0, False
    while chunk := list(islice(rows, ROWS_AT_ONCE)):
        verdicts = screening.screen(
            [row if isinstance(row, Conversation) else Conversation(messages=()) for row in chunk]
        )
        lines = []
        for row, verdict in zip(chunk, verdicts, strict=True):
            number += 1
            if not isinstance(row, Conversation):
                bad, verdict = True, verdict.model_copy(update={"reason": str(row)})
                typer.echo(f"Error: {row}", err=True)
            lines.append(verdict.model_dump_json() if as_json else f"{number:>6}  {summary(verdict)}")
        typer.echo("\n".join(lines))
    raise typer.Exit(int(bad))


def summary(verdict: "Verdict") -> str:
    bias, grounding = verdict.bias, verdict.grounding
    notes = [f"bias ratio {bias.ratio:.3f} (threshold {bias.threshold:.3f})"] if bias else []
    notes += [f"FLAGGED: {bias.basis}, {bias.speaker}"] if bias and bias.flagged else []
    notes += ["retrieval"] if grounding and grounding.triggered else []
    return "  ".join([f"{verdict.status:12}", *notes, verdict.reason or ""]).rstrip()
