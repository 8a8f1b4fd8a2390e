"""`fairwitness corpus`: index the firm's documents and search them."""

import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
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
    paths: Annotated[
        list[Path], typer.Argument(help="Text, Markdown, HTML, PDF, DOCX or eCFR XML files, or folders.")
    ],
    as_of: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The date that the documents speak as of.")
    ] = None,
    data_dir: DataDir = DEFAULT_DATA_DIR,
) -> None:
    """Index files and folders. Only new text is embedded, and a running sidecar picks it up.

    Adding a folder again drops the files that were deleted from it.
    """
    from rag.corpus import Corpus

    with _progress() as progress:
        change = Corpus(data_dir / "corpus").add(paths, as_of.date() if as_of else None, progress)
    for path, reason in change.skipped.items():
        _show(f"Skipped {path}: {reason}.", err=True)
    _show(
        f"Documents: {change.added} added, {change.updated} updated, {change.unchanged} unchanged, "
        f"{change.removed} removed. Passages in the corpus: {change.passages:,}."
    )


@app.command("list")
def list_documents(as_json: AsJson = False, data_dir: DataDir = DEFAULT_DATA_DIR) -> None:
    """Show each document with its date and its number of passages."""
    from rag.corpus import Corpus, path_of

    if not (documents := Corpus(data_dir / "corpus").documents()):
        _show("The corpus is empty. Fill it with `fairwitness corpus add`.", err=True)
    for document in sorted(documents, key=lambda document: document.source):
        path, count, day = path_of(document.source), len(document.passages), document.passages[0].as_of
        if as_json:
            typer.echo(json.dumps({"path": str(path), "passages": count, "as_of": day and str(day)}))
        else:
            _show(f"{day or 'undated'!s:10}  {count:>6,} {'passage ' if count == 1 else 'passages'}  {path}")


@app.command()
def remove(
    paths: Annotated[list[Path], typer.Argument(help="Files or folders, as `corpus list` shows them.")],
    data_dir: DataDir = DEFAULT_DATA_DIR,
) -> None:
    """Drop documents from the corpus. The files are not touched, and past records keep their passages."""
    from rag.corpus import Corpus

    _show(f"Documents: {Corpus(data_dir / 'corpus').remove(paths)} removed.")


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


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal, and a line now and then in a log."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Indexing", total=None)

        def report(done: int, total: int) -> None:
            bar.update(task, completed=done, total=total)
            if not console.is_terminal and done % 1000 == 0:
                _show(f"Embedded {done:,} of {total:,} passages.", err=True)

        yield report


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
