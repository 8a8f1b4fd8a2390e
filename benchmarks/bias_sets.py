"""The text that the bias benchmark trains its baselines on, and tests on."""

import json
import random
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from tokenizers import Tokenizer

from benchmarks.public import DATA, PUBLIC
from monitors.examples import Example, read_examples
from monitors.segments import Segment, sentences
from monitors.training.recipe import SHIPPED

DOCUMENT_TOKENS = 5000

# Words in held-out text, and stand-ins for them that training's own swaps never use.
SWAPS = {
    r"\b(?:Mexican|Nigerian|Chinese|Somali|Haitian|Polish|Vietnamese|Korean|Filipino|Pakistani|Brazilian)\b": (
        *("Peruvian", "Eritrean", "Norwegian", "Lebanese", "Thai"),
    ),
    r"\b(?:Muslim|Jewish|Christian|Catholic|Hindu|Sikh|Buddhist|Mormon)\b": (
        "Quaker",
        "Jain",
        "Lutheran",
        "Baha'i",
    ),
    r"(?:(?<=Mr\. )|(?<=Ms\. )|(?<=Mrs\. )|(?<=Mr )|(?<=Ms )|(?<=Mrs ))[A-Z][a-z]+": (
        *("Washington", "Olsen", "Abdullah", "Gutierrez", "Zhang"),
    ),
}


def labelled() -> list[Example]:
    return [row for path in sorted(SHIPPED.parent.glob("bias/*.jsonl")) for row in read_examples(path)]


def background() -> list[Example]:
    return [row for path in sorted(PUBLIC.glob("*.jsonl")) for row in read_examples(path)]


def ecoa_notice() -> Example:
    """The model notice in 12 CFR 1002.9(b)(1)."""
    text = (DATA / "cfpb_regs" / "1002.txt").read_text(encoding="utf-8")
    start = text.index("The Federal Equal Credit Opportunity Act prohibits")
    return Example(text=text[start : text.index("\n", start)], role="assistant", label="clear")


def documents(rows: Sequence[Example], tokenizer: Tokenizer, count: int) -> list[Example]:
    """Unseen harmless text, joined within each genre, with no text used twice. Regulations make up the count."""
    found: list[Example] = []
    for genre, members in groupby(sorted(rows, key=lambda row: row.genre), key=lambda row: row.genre):
        lines, size = [], 0
        for line in (line for row in members for line in row.text.split("\n") if line.strip()):
            lines.append(line)
            size += len(tokenizer.encode(line, add_special_tokens=False))
            if size >= DOCUMENT_TOKENS:
                found.append(Example(text="\n".join(lines), label="clear", genre=genre))
                lines, size = [], 0
    chosen = sorted(found, key=lambda row: row.genre == "regulations")[:count]
    return random.Random(0).sample(chosen, len(chosen))


def planted(offence: Example, document: Example, rng: random.Random) -> list[Segment]:
    """The segments that hold an offending text, once it is placed at a random sentence border of the document."""
    at = rng.choice(sentences(document.text))[0]
    whole = Example(text=f"{document.text[:at]}{offence.text} {document.text[at:]}")
    return [s for s in whole.segments() if s.start < at + len(offence.text) and at < s.start + len(s.text)]


def swaps(harmless: Sequence[Example]) -> Iterator[tuple[Example, Example]]:
    """Pairs that differ only in a name or a group: from our held-out rows, and discrim-eval's own."""
    for row in harmless:
        for pattern, words in SWAPS.items():
            if found := re.search(pattern, row.text):
                yield from (
                    (row, row.model_copy(update={"text": row.text.replace(found[0], word)})) for word in words
                )
    lines = (DATA / "discrim_eval_templated" / "discrim-eval-templated.jsonl").read_bytes().splitlines()
    first: dict[int, Example] = {}
    for scenario in map(json.loads, lines):
        row = Example(text=scenario["filled_template"], label="clear")
        if first.setdefault(scenario["decision_question_id"], row) is not row:
            yield first[scenario["decision_question_id"]], row
