"""Finds the files that a user named and reads each into passages."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from stat import S_ISREG

from policies.errors import FairWitnessError
from rag.formats import PARSERS
from rag.formats.blocks import Omission
from rag.passage import MAX_PASSAGES, Document, Passage, source_of
from rag.splitting import split

MAX_FILE_BYTES = 50_000_000
HIDDEN = (".", "~$")
"""The second is the lock file of an open Word document."""
FORMATS = ", ".join(PARSERS)


@dataclass
class Reading:
    documents: dict[str, Document] = field(default_factory=dict)
    """By source. A file without text is here too, since it replaces its earlier version."""
    skipped: dict[Path, str] = field(default_factory=dict)
    """Files that were left out, whole or in part, with the reason."""


def read_documents(paths: Iterable[Path], as_of: date | None) -> Reading:
    """Read files and folders, or raise one error that names every file that cannot be read."""
    reading = Reading()
    problems: list[str] = []
    unreadable: list[OSError] = []
    for root in paths:
        has_text, known_problems = False, len(problems)
        for path, name in _files(root, unreadable):
            if path != root and path.suffix.lower() not in PARSERS:
                reading.skipped[path] = f"not one of {FORMATS}"
                continue
            try:
                document, omission = _read(path, name, as_of)
            except OSError as error:
                problems.append(f"Cannot read {path}: {error.strerror}.")
            except FairWitnessError as error:
                problems.append(str(error))
            else:
                reading.documents.setdefault(document.source, document)
                has_text = has_text or bool(document.passages)
                if omission or not document.passages:
                    reading.skipped[path] = omission or "no text"
        if not has_text and len(problems) == known_problems:
            reasons = [
                f"{path}: {reason}." for path, reason in reading.skipped.items() if path.is_relative_to(root)
            ]
            problems += [f"{root} holds no text to index. The formats are {FORMATS}.", *reasons[:10]]
    problems += [f"Cannot list {error.filename}: {error.strerror}." for error in unreadable]
    if problems:
        raise FairWitnessError("\n".join([*problems, "The corpus is unchanged."]))
    return reading


def _files(root: Path, unreadable: list[OSError]) -> Iterator[tuple[Path, str]]:
    """Yield each file with the name that cites it, leaving out hidden files and folders."""
    if not os.path.isdir(root):  # noqa: PTH112  Path.is_dir raises when a parent is closed to us.
        yield root, root.name
        return
    for folder, folders, files in os.walk(root, onerror=unreadable.append):
        folders[:] = sorted(name for name in folders if not name.startswith(HIDDEN))
        for path in (Path(folder, name) for name in sorted(files) if not name.startswith(HIDDEN)):
            yield path, (root.resolve().name / path.relative_to(root)).as_posix()


def _read(path: Path, name: str, as_of: date | None) -> tuple[Document, str | None]:
    status = path.stat()
    parse = PARSERS.get(path.suffix.lower())
    if parse is None or not S_ISREG(status.st_mode):
        raise FairWitnessError(f"{path} is not a file in one of these formats: {FORMATS}.")
    if status.st_size > MAX_FILE_BYTES:
        raise FairWitnessError(f"{path} is over {MAX_FILE_BYTES // 1_000_000} MB. Split it into parts.")
    name = name.encode(errors="replace").decode()  # A file name need not be valid Unicode.
    passages: list[Passage] = []
    omission = None
    for found in parse(path, name):
        if isinstance(found, Omission):
            omission = found.reason
        else:
            passages += split(found, name, as_of)
        if len(passages) > MAX_PASSAGES:
            raise FairWitnessError(f"{path} gives over {MAX_PASSAGES:,} passages, more than a corpus holds.")
    return Document(source=source_of(path), passages=tuple(passages)), omission
