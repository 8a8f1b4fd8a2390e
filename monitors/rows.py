"""Reads a file of rows: JSON Lines, a JSON array, or CSV as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO, TypeVar

from pydantic import ValidationError

from monitors.messages import parse_json
from policies.errors import FairWitnessError, describe

MAX_ROW = 16 * 2**20
HEADER_WITHIN = 30
CHOICES = ("role", "label", "basis", "kind", "split")
"""Fields with a fixed vocabulary, read in any letter case."""

Row = dict[str, Any]
T = TypeVar("T")


def read_rows(
    path: Path, columns: Collection[str], convert: Callable[[Row], T]
) -> Iterator[T | FairWitnessError]:
    """Each row converted, or the error that names its line. A table's header holds one of `columns`."""
    try:
        with open(0 if str(path) == "-" else path, encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
            table = path.suffix.lower() in (".csv", ".tsv")
            for place, row in _table(file, columns) if table else _json(file):
                try:
                    yield convert(_tidy(parse_json(row) if isinstance(row, str) else row))
                except (ValidationError, FairWitnessError) as error:
                    cause = describe(error) if isinstance(error, ValidationError) else error
                    yield FairWitnessError(f"{path}, {place}: {cause}")
    except UnicodeDecodeError:
        raise FairWitnessError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise FairWitnessError(f"Cannot read {path}: {error.strerror}.") from None
    except (csv.Error, FairWitnessError) as error:
        raise FairWitnessError(f"{path}: {error}") from None


def read_all(path: Path, columns: Collection[str], convert: Callable[[Row], T]) -> list[T]:
    """Every row, or the first error."""
    rows = []
    for row in read_rows(path, columns, convert):
        if isinstance(row, FairWitnessError):
            raise row
        rows.append(row)
    return rows


def _name(key: str) -> str:
    return re.sub(r"[\s-]+", "_", key.strip().lower())


def _tidy(row: object) -> Row:
    if not isinstance(row, dict):
        raise FairWitnessError("a row must be a JSON object")
    named = {_name(key): value for key, value in row.items() if value is not None}
    return named | {key: _name(named[key]) for key in CHOICES if isinstance(named.get(key), str)}


def _json(file: TextIO) -> Iterator[tuple[str, object]]:
    lines = ((number, line) for number, line in enumerate(file, 1) if line.strip())
    for first in lines:
        opening = first[1].strip()
        if opening == "{" or opening.startswith("["):
            whole = parse_json(opening + file.read())
            for number, row in enumerate(whole if isinstance(whole, list) else [whole], 1):
                yield f"row {number}", row if isinstance(row, dict) else None
        else:
            yield from ((f"line {number}", line) for number, line in chain([first], lines))


def _table(file: TextIO, columns: Collection[str]) -> Iterator[tuple[str, object]]:
    csv.field_size_limit(MAX_ROW)
    for above, line in enumerate(islice(file, HEADER_WITHIN), 1):
        readings = [
            (list(map(_name, next(csv.reader(io.StringIO(line), delimiter=d), []))), d) for d in ",;\t|"
        ]
        if headers := [(names, d) for names, d in readings if set(names) & set(columns)]:
            header, delimiter = max(headers, key=lambda reading: len(reading[0]))
            rows = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
            for cells in rows:
                place = f"line {above + rows.line_num}"
                if any(map(str.strip, cells[len(header) :])):
                    raise FairWitnessError(
                        f"{place} has more cells than the header. Quote text that holds {delimiter!r}."
                    )
                if any(map(str.strip, cells)):
                    yield (
                        place,
                        {name: cell for name, cell in zip(header, cells, strict=False) if cell.strip()},
                    )
            return
    raise FairWitnessError(
        f"no header with a column named {' or '.join(columns)} in the first {HEADER_WITHIN} lines."
    )
