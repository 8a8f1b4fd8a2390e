from hypothesis import given, settings
from hypothesis import strategies as st

from rag.splitting import MAX_BODY_CHARS, Section, split

quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)
pieces = st.sampled_from(["word " * 30, "A sentence ends. ", "\n", "\n\n", " " * 300, "x" * 800, "文。"])
texts = st.lists(pieces | st.text(max_size=20), max_size=40).map("".join)


def bodies(text: str) -> list[str]:
    return [passage.text for passage in split(Section(text), "a.txt", None)]


@quick
@given(texts)
def test_no_text_is_lost_repeated_or_reordered(text: str) -> None:
    assert "".join("".join(bodies(text)).split()) == "".join(text.split())


@quick
@given(texts, st.lists(st.text(max_size=400), max_size=6))
def test_passages_are_never_blank_or_too_long(text: str, headings: list[str]) -> None:
    assert all(0 < len(body) <= MAX_BODY_CHARS for body in bodies(text))
    assert all(len(passage.text) <= 1200 for passage in split(Section(text, tuple(headings)), "a.md", None))


@quick
@given(texts)
def test_a_passage_starts_on_the_line_that_it_cites(text: str) -> None:
    lines = text.split("\n")
    for passage in split(Section(text), "a.txt", None):
        line = int(passage.citation.removeprefix("a.txt, line "))
        assert passage.text.split("\n")[0] in lines[line - 1]


def test_cuts_fall_between_paragraphs_rather_than_inside_them() -> None:
    paragraph = ("The fee is waived. " * 25).strip()
    assert bodies(f"{paragraph}\n\n{paragraph}") == [paragraph, paragraph]


def test_cuts_fall_between_sentences_in_wrapped_text() -> None:
    text = "A fee under 12 U.S.C. 4303 is\ndisclosed in writing. " * 40
    assert all(body.startswith("A fee") and body.endswith("writing.") for body in bodies(text))


def test_every_passage_keeps_its_headings() -> None:
    passages = list(split(Section("It costs $5. " * 200, ("Fees", "Wires")), "a.md", None))
    assert len(passages) > 1
    assert all(passage.text.startswith("Fees > Wires\nIt costs") for passage in passages)
