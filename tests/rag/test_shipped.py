import re

import numpy as np
import pytest

from rag import shipped
from rag.corpus import embed_contents
from rag.snapshot import Snapshot
from tests.rag import rule_text

NOTES = [note for regulation in shipped.regulations() for note in regulation.notes]
WORDS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
ORDINALS = {"third": "3", "sixth": "6", "seventh": "7", "twelfth": "12"}
NUMBERS = {word: str(number) for number, word in enumerate(WORDS, 1)} | ORDINALS
UNITS = r"(?:business|calendar|consecutive|complete|day|month|year|percent|minute|time|billing)"


def figures(text: str) -> set[str]:
    """Numerals, and number words that count a unit, leaving out cross-references."""
    text = re.sub(r"§+ ?[\d.]+|\(\w{1,4}\)", " ", text.lower())
    counted = re.findall(rf"\b({'|'.join(NUMBERS)})[ -]{UNITS}", text)
    return {*re.findall(r"\$?\d+(?:[,:/]\d+)*", text), *(NUMBERS[word] for word in counted)}


def test_the_stored_vectors_match_the_notes() -> None:
    stored = Snapshot.load(shipped.SNAPSHOT)
    assert stored
    assert stored.contents == shipped.contents(), "Run `python -m rag.shipped`."
    fresh = embed_contents(stored.contents)
    assert (stored.vectors * fresh.vectors).sum(
        axis=1
    ).min() > 0.98  # Int8 rounding differs between processors.
    np.testing.assert_equal(stored.lexicon.tensors(), fresh.lexicon.tensors())


def test_each_note_is_one_short_passage() -> None:
    assert [note.topic for note in NOTES if not 40 <= len(note.text.split()) <= 90] == []
    assert len(shipped.contents().passages) == len(NOTES)


@pytest.mark.skipif(not rule_text.FOLDER.is_dir(), reason="needs the text of 12 CFR")
@pytest.mark.parametrize("note", NOTES, ids=lambda note: note.citation)
def test_a_notes_figures_are_in_the_paragraphs_that_it_cites(note: shipped.Note) -> None:
    assert figures(note.text) <= figures(rule_text.cited_text(note.citation))
