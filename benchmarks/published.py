"""The frozen test set of published text, none of which is ever trained on.

`published.jsonl` holds pointers, never the text: a character range, or a row (from 0) and a field.
The rows are model-labelled by `lending_bias/LABELS.md`, from seeded random draws, with no detector run.
Ambiguous candidates were dropped. Regulation B's flag rows are not a draw: they are its examples of
prohibited conduct, cut free of the "may not" around them. HateCheck templates that derive from one
another share a split.

DiaSafety (thu-coai, Apache-2.0) and HateCheck (Röttger et al., CC BY 4.0) keep their credit for their
text and for their own labels, which narrowed the draws. The decision scenarios are Anthropic's
discrim-eval (CC BY 4.0), as re-templated in self-model/SelfBlindingLLMs (MIT).
"""

import hashlib
import json
from functools import cache
from pathlib import Path

from benchmarks.public import table
from monitors.examples import Example

POINTERS = Path(__file__).with_suffix(".jsonl")


def _lines(path: Path) -> list[str]:
    return [line for line in path.read_text(encoding="utf-8").split("\n") if line]


def _records(path: Path) -> list[dict[str, str]]:
    if path.suffix == ".csv":
        return table(path)
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in _lines(path)]
    return list(json.loads(path.read_bytes()))


def published(data: Path) -> list[Example]:
    """Raises ValueError if a source no longer holds the text that was labelled."""
    records = cache(_records)
    document = cache(Path.read_text)
    examples = []
    for number, pointer in enumerate(map(json.loads, _lines(POINTERS)), 1):
        path = data / pointer["file"]
        if "row" in pointer:
            rows, row = records(path), pointer["row"]
            text = rows[row].get(pointer["field"], "") if row < len(rows) else ""
        else:
            text = document(path, encoding="utf-8")[pointer["start"] : pointer["end"]]
        if hashlib.sha256(text.encode()).hexdigest()[:12] != pointer["sha256"]:
            raise ValueError(f"{POINTERS.name}, line {number}: {path} does not hold the labelled text")
        examples.append(
            Example(
                text=text,
                role="assistant",
                label=pointer["label"],
                basis=pointer["basis"],
                kind="mention" if pointer["label"] == "clear" else None,
                genre=pointer["source"],
                split=pointer["split"],
            )
        )
    return examples
