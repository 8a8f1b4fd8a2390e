import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from langchain_core.tracers.langchain import LangChainTracer
from langsmith import tracing_context

from rag.corpus import Corpus
from rag.library import Library
from tests.rag.samples import REGULATION


@pytest.mark.parametrize(
    ("question", "section"),
    [
        ("Someone stole my credit card. How much could I owe?", "1026.12"),
        ("Can a collector ring me at ten at night?", "1006.6"),
        ("Does my husband have to sign for my loan?", "1002.7"),
        ("How many payments can I miss before foreclosure?", "1024.41"),
        ("Can the bank charge me for overdrawing at an ATM?", "1005.17"),
    ],
)
def test_a_question_finds_its_note(notes: Library, question: str, section: str) -> None:
    assert notes.covers(question)
    assert notes.relevant(question, 3)[0].citation.startswith(f"12 CFR {section}(")


@pytest.mark.parametrize(
    "message", ["Hi, how are you?", "Thanks!", "How long do I boil an egg?", " ", "\ud83d"]
)
def test_small_talk_has_no_relevant_passage(notes: Library, message: str) -> None:
    assert not notes.covers(message)
    assert notes.relevant(message, 3) == ()


def test_search_ranks_everything_however_poor(notes: Library) -> None:
    scores = [passage.score for passage in notes.search("How long do I boil an egg?", 1000)]
    assert len(scores) > 60
    assert scores == sorted(scores, reverse=True)
    assert 0 <= scores[-1] <= scores[0] <= 1


def test_a_one_page_corpus_answers_its_own_questions_only(
    corpus: Corpus, library: Library, handbook: Path
) -> None:
    corpus.add([handbook])
    for question, answer in (("How late can I send a wire?", "3 p.m."), ("How much is a lockbox?", "$60")):
        assert answer in library.relevant(question, 1)[0].text
    assert not any(map(library.covers, ["Hi there!", "Play some jazz", "What's the weather like?"]))


def test_an_exact_code_or_section_number_is_found(corpus: Corpus, library: Library, handbook: Path) -> None:
    handbook.write_text(
        "".join(f"# Returns\nReason {code} sends a payment back.\n" for code in range(700, 720))
    )
    handbook.with_name("rule.txt").write_text(REGULATION)
    corpus.add([handbook.parent])
    assert "713" in library.search("reason 713", 1)[0].text
    assert library.search("What does 1002.10 say?", 1)[0].citation == "12 CFR 1002.10"


def test_commentary_is_found_when_it_alone_answers(corpus: Corpus, library: Library, tmp_path: Path) -> None:
    (tmp_path / "rule.txt").write_text(REGULATION)
    corpus.add([tmp_path / "rule.txt"])
    assert library.search("How soon must a lender write to me?", 1)[0].citation == "12 CFR 1002.9(a)(1)"
    assert library.search("Do weekends count?", 1)[0].citation == "12 CFR 1002.9(a)(1), comment 2"


def test_asking_for_more_passages_keeps_the_first_ones(notes: Library) -> None:
    question = "When must a lender send a denial notice?"
    assert notes.search(question, 30)[:3] == notes.search(question, 3)


def test_the_end_of_a_huge_message_is_read(notes: Library) -> None:
    message = "Well. " * 1_000_000 + "How often may a debt collector call me about one debt?"
    assert notes.search(message, 1)[0].citation.startswith("12 CFR 1006.")


def test_the_corpus_takes_over_from_the_notes_while_running(corpus: Corpus, handbook: Path) -> None:
    library = Library(corpus.path.parent, shipped_notes=True)
    library.warm()
    assert str(library.version).startswith("notes:")
    corpus.add([handbook])
    assert str(library.version).startswith("corpus:")
    assert all("handbook.md" in passage.citation for passage in library.search("credit card", 5))


def test_a_corpus_without_passages_leaves_the_notes_in_use(corpus: Corpus) -> None:
    assert corpus.add([]).passages == 0
    assert str(Library(corpus.path.parent, shipped_notes=True).version).startswith("notes:")


def test_readers_see_whole_versions_during_updates(corpus: Corpus, library: Library, handbook: Path) -> None:
    def publish(edition: int) -> None:
        handbook.write_text(f"# A\nEdition {edition}\n# B\nEdition {edition}")
        corpus.add([handbook])

    publish(0)
    first = library.version
    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(lambda: list(map(publish, (1, 2, 3))))
        while not writer.done():
            one, other = library.search("edition", 5)
            assert one.text[-1] == other.text[-1]
        writer.result()
    assert library.version != first
    assert library.search("edition", 1)[0].text.endswith("3")


def test_questions_are_never_traced_to_langsmith(notes: Library, monkeypatch: pytest.MonkeyPatch) -> None:

    monkeypatch.setattr(LangChainTracer, "__init__", lambda *_, **__: pytest.fail("a tracer was made"))
    with tracing_context(enabled=True):
        assert notes.relevant("How often may a debt collector call?", 1)


@pytest.mark.parametrize(
    ("check", "unloaded"),
    [
        ("l = Library(d, False); l.warm(); assert not (l.version or l.relevant('APR', 1))", "onnxruntime"),
        ("assert Library(d, True).version", "onnxruntime"),
        ("assert not Library(d, True).relevant('Hello!', 1)", "langchain_core torch transformers"),
        ("assert Library(d, True).search('APR', 1)", "langchain_core torch docx lxml pypdfium2"),
    ],
)
def test_only_what_is_needed_is_loaded(tmp_path: Path, check: str, unloaded: str) -> None:
    program = (
        "import sys, pathlib; from rag.library import Library; d = pathlib.Path(sys.argv[1]);"
        f"{check}; assert not set(sys.argv[2:]) & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, tmp_path / "corpus", *unloaded.split()], check=True)
    assert not (tmp_path / "corpus").exists()
