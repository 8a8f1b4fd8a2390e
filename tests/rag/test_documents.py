from pathlib import Path

import pytest

from policies.errors import FairWitnessError
from rag.documents import MAX_FILE_BYTES, read_documents
from tests.rag.samples import read


def test_markdown_is_cited_by_line_and_keeps_its_headings(handbook: Path) -> None:
    assert read(handbook)[1] == (
        "handbook.md, line 9",
        "Handbook > Safe deposit boxes\nA small box rents for $60 a year.",
    )


def test_a_file_saved_on_windows_reads_the_same(handbook: Path) -> None:
    expected = read(handbook)
    handbook.write_text(handbook.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert read(handbook) == expected


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("---\ntitle: T\n---\nBody", [("a.md, line 4", "Body")]),
        ("Fees\n====\nBody", [("a.md, line 3", "Fees\nBody")]),
        ("```\n# code\n```", [("a.md, line 1", "```\n# code\n```")]),
        ("# A\n## No fees\n# B", [("a.md, line 2", "A\nNo fees"), ("a.md, line 3", "B")]),
    ],
)
def test_markdown_structure(tmp_path: Path, markdown: str, expected: list[tuple[str, str]]) -> None:
    (tmp_path / "a.md").write_text(markdown)
    assert read(tmp_path / "a.md") == expected


def test_a_folder_reports_what_it_skips_and_ignores_hidden_files(handbook: Path) -> None:
    folder = handbook.parent
    for name, text in {"logo.png": "png", "blank.txt": " \n", ".secret.txt": "hidden"}.items():
        (folder / name).write_text(text)
    assert {citation.split(",")[0] for citation, _ in read(folder)} == {"policies/handbook.md"}
    assert {path.name for path in read_documents([folder], None).skipped} == {"logo.png", "blank.txt"}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("latin.txt", "£5 fee".encode("cp1252"), "not UTF-8"),
        ("wide.txt", "fee".encode("utf-16-le"), "NUL bytes"),
        ("photo.png", b"png", "formats"),
        ("blank.md", b"\n", "no text"),
        ("missing.txt", None, "No such file"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(
    tmp_path: Path, name: str, content: bytes | None, cause: str
) -> None:
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(FairWitnessError, match=f"{name}.*{cause}"):
        read(tmp_path / name)


def test_an_oversized_file_is_refused(handbook: Path) -> None:
    with handbook.open("ab") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(FairWitnessError, match="over 50 MB"):
        read(handbook)
