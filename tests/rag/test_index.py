"""The relevance gate on published data, with the shipped notes as the corpus."""

import pytest

from benchmarks.public import DATA, clinc
from benchmarks.questions import questions
from rag.library import Library


def share_covered(library: Library, messages: list[str]) -> float:
    return sum(map(library.covers, messages)) / len(messages)


@pytest.mark.skipif(not DATA.is_dir(), reason="needs CLINC150")
def test_few_messages_outside_finance_pass_the_gate(notes: Library) -> None:
    assert share_covered(notes, [row.text for row in clinc(DATA) if row.split == "test"][::4]) <= 0.03


def test_most_regulation_questions_pass_the_gate(notes: Library) -> None:
    assert share_covered(notes, [row.question for row in questions() if row.citation][::10]) >= 0.85
