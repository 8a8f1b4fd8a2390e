"""`fairwitness corpus`: index the firm's documents and search them."""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated

import typer

from policies.errors import FairWitnessError
from service.cli.options import DEFAULT_DATA_DIR, AsJson, DataDir

if TYPE_CHECKING:
    from rag.passage import Passage

app = typer.Typer(help="Index and search the documents that ground answers.", no_args_is_help=True)

# Characters that a terminal would obey or could not print.
UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@app.command()
def add(
    paths: Annotated[list[Path], typer.Argument(help="UTF-8 text or Markdown files, or folders of them.")],
    as_of: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The date that the documents speak as of.")
    ] = None,
    data_dir: DataDir = DEFAULT_DATA_DIR,
) -> None:
    """Index files and folders. Only new text is embedded, and a running sidecar picks it up."""
    from rich.console import Console
    from rich.progress import Progress

    from rag.corpus import Corpus

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Indexing", total=None)
        change = Corpus(data_dir / "corpus").add(
            paths,
            as_of=as_of.date() if as_of else None,
            progress=lambda done, total: bar.update(task, completed=done, total=total),
        )
    for path, reason in change.skipped.items():
        _show(f"Skipped {path}: {reason}.", err=True)
    _show(
        f"Documents: {change.added} added, {change.updated} updated, {change.unchanged} unchanged. "
        f"Passages in the corpus: {change.passages:,}."
    )


@app.command()
def search(
    question: Annotated[str, typer.Argument(help="A question, or - to read one question a line.")],
    top: Annotated[int, typer.Option(min=1, help="How many passages to show.")] = 5,
    as_json: AsJson = False,
    data_dir: DataDir = DEFAULT_DATA_DIR,
) -> None:
    """Show the best passages in the corpus, or in the shipped notes while there is no corpus."""
    from rag.library import Library

    if not question.strip():
        raise FairWitnessError("The question is empty. Give one, or - to read one question a line.")
    directory = data_dir / "corpus"
    library = Library(directory, shipped_notes=True)
    if not (library.version or "").startswith("corpus:"):
        _show(f"There is no corpus in {directory}, so these are the shipped notes.", err=True)
    for line in _standard_input() if question == "-" else [question]:
        passages = library.search(line, top)
        if as_json:
            typer.echo(json.dumps({"passages": [passage.model_dump(mode="json") for passage in passages]}))
        else:
            _show_passages(line, passages)


def _standard_input() -> Iterator[str]:
    for number, line in enumerate(sys.stdin.buffer, 1):
        try:
            yield line.decode("utf-8-sig").strip()
        except UnicodeDecodeError:
            raise FairWitnessError(f"Line {number} of standard input is not UTF-8 text.") from None


def _show_passages(question: str, passages: Sequence["Passage"]) -> None:
    _show(f"{question}\n")
    for rank, passage in enumerate(passages, 1):
        dated = f", as of {passage.as_of}" if passage.as_of else ""
        _show(f"{rank}. {passage.citation}{dated} (score {passage.score:.2f})")
        _show(indent(passage.text, "   ") + "\n")


def _show(text: str, err: bool = False) -> None:
    typer.echo(UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text), err=err)
