"""The relevance cut on published data. Run with `-s` to print the shares."""

import json

import pytest

from rag.library import Library
from tests.rag.rule_text import FOLDER

DATA = FOLDER.parent
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="needs CLINC150 and the regulation questions")


def share_covered(library: Library, messages: list[str]) -> float:
    share = sum(map(library.covers, messages)) / len(messages)
    print(f"{share:.1%} of {len(messages)} messages pass the gate")
    return share


def test_few_messages_outside_finance_pass_the_gate(notes: Library) -> None:
    domains = json.loads((DATA / "clinc150" / "domains.json").read_bytes())
    finance = {*domains["banking"], *domains["credit_cards"]}
    rows = json.loads((DATA / "clinc150" / "data_full.json").read_bytes())["test"]
    assert share_covered(notes, [text for text, intent in rows if intent not in finance][::6]) <= 0.03


def test_most_regulation_questions_pass_the_gate(notes: Library) -> None:
    rows = map(json.loads, (DATA / "finance_qa" / "questions.jsonl").read_bytes().splitlines()[:180])
    assert share_covered(notes, [row["question"] for row in rows if row["kind"] == "regulation"]) >= 0.75
