from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest

from policies.errors import FairWitnessError
from rag.corpus import Corpus, path_of
from rag.library import Library
from rag.snapshot import Snapshot


def test_an_edit_embeds_only_the_changed_passage(corpus: Corpus, library: Library, handbook: Path) -> None:
    assert corpus.add([handbook]).added == 1
    handbook.write_text(handbook.read_text().replace("$25", "$30"))
    steps: list[tuple[int, int]] = []
    change = corpus.add([handbook], progress=lambda *step: steps.append(step))
    assert (change.updated, change.passages, steps) == (1, 2, [(1, 1)])
    assert "$30" in library.search("What does a wire cost?", 1)[0].text
    assert "$60" in library.search("Can I rent a box?", 1)[0].text


def test_adding_again_keeps_the_date_and_writes_nothing(corpus: Corpus, handbook: Path) -> None:
    corpus.add([handbook], as_of=date(2026, 5, 1))
    written = corpus.path.stat().st_mtime_ns
    assert corpus.add([handbook, handbook]).unchanged == 1
    assert corpus.path.stat().st_mtime_ns == written


def test_an_emptied_file_loses_its_passages(corpus: Corpus, handbook: Path) -> None:
    (handbook.parent / "hours.txt").write_text("Branches open at nine.")
    corpus.add([handbook.parent])
    handbook.write_text("")
    assert corpus.add([handbook.parent]).passages == 1


def test_adding_a_folder_again_drops_only_its_deleted_files(
    corpus: Corpus, handbook: Path, tmp_path: Path
) -> None:
    inside, beside = handbook.with_name("opening hours é.txt"), tmp_path / "policies.txt"
    for path in (inside, beside):
        path.write_text("Branches open at nine.")
    corpus.add([handbook.parent, beside])
    assert corpus.add([handbook.parent]).removed == 0
    inside.unlink()
    beside.unlink()
    assert corpus.add([handbook.parent]).removed == 1
    assert {path_of(document.source) for document in corpus.documents()} == {handbook, beside}


def test_removing_is_all_or_nothing(corpus: Corpus, library: Library, handbook: Path) -> None:
    corpus.add([handbook])
    with pytest.raises(FairWitnessError, match=r"typo\.md is not in the corpus"):
        corpus.remove([handbook, Path("typo.md")])
    assert library.search("wire", 1)
    handbook.unlink()
    assert corpus.remove([handbook.parent]) == 1
    assert library.search("wire", 1) == ()


def test_bad_files_are_all_named_and_nothing_changes(corpus: Corpus, handbook: Path) -> None:
    corpus.add([handbook])
    before = corpus.path.read_bytes()
    for name, content in {"a.txt": b"\xff", "b.txt": b"\xff", "good.txt": b"Fine."}.items():
        (handbook.parent / name).write_bytes(content)
    with pytest.raises(FairWitnessError, match=r"(?s)a\.txt.*b\.txt.*unchanged"):
        corpus.add([handbook.parent])
    assert corpus.path.read_bytes() == before


def test_writers_at_the_same_time_lose_nothing(corpus: Corpus, handbook: Path, tmp_path: Path) -> None:
    paths = [tmp_path / f"{number}.txt" for number in range(3)]
    for path in paths:
        path.write_text(f"Rule {path.stem}.")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda path: Corpus(corpus.path.parent).add([path]), paths))
    assert corpus.add([handbook]).passages == 5


def test_an_unwritable_directory_is_named(handbook: Path) -> None:
    with pytest.raises(FairWitnessError, match=r"Cannot write the corpus in .*handbook\.md"):
        Corpus(handbook / "corpus").add([handbook])


def test_a_damaged_corpus_is_neither_searched_nor_overwritten(
    corpus: Corpus, library: Library, handbook: Path
) -> None:
    corpus.add([handbook])
    damaged = corpus.path.read_bytes().replace(b"costs $25", b"costs $95")
    corpus.path.write_bytes(damaged)
    with pytest.raises(FairWitnessError, match="damaged"):
        library.search("wire", 1)
    with pytest.raises(FairWitnessError, match="damaged"):
        corpus.add([handbook])
    assert corpus.path.read_bytes() == damaged


def test_vectors_of_another_model_are_refused_then_replaced(
    corpus: Corpus, library: Library, handbook: Path
) -> None:
    corpus.add([handbook])
    snapshot = Snapshot.load(corpus.path)
    assert snapshot
    contents = snapshot.contents.model_copy(update={"embedder": "older"})
    replace(snapshot, contents=contents, vectors=-snapshot.vectors).save(corpus.path)
    with pytest.raises(FairWitnessError, match="embedded with older"):
        library.search("wire", 1)
    corpus.add([handbook])
    assert "$25" in library.relevant("What does a wire cost?", 1)[0].text
