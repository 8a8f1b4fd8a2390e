import json
from pathlib import Path

from typer.testing import CliRunner, Result

from service.cli.corpus import app


def run(data_dir: Path, *arguments: str, stdin: bytes | None = None) -> Result:
    return CliRunner().invoke(app, [*arguments, "--data-dir", str(data_dir)], input=stdin)


def test_add_then_search_one_question_a_line(tmp_path: Path, handbook: Path) -> None:
    assert "1 added" in run(tmp_path, "add", str(handbook), "--as-of", "2026-05-01").stdout
    result = run(tmp_path, "search", "-", "--json", "--top", "1", stdin=b"wire fee\r\n\nrent a box")
    (wire,), blank, (box,) = (json.loads(line)["passages"] for line in result.stdout.splitlines())
    assert (wire["citation"], wire["as_of"], blank) == ("handbook.md, line 5", "2026-05-01", [])
    assert "$60" in box["text"]


def test_list_shows_what_was_added_until_it_is_removed(tmp_path: Path, handbook: Path) -> None:
    run(tmp_path, "add", str(handbook), "--as-of", "2026-05-01")
    listed = json.loads(run(tmp_path, "list", "--json").stdout)
    assert listed == {"path": str(handbook), "passages": 2, "as_of": "2026-05-01"}
    assert run(tmp_path, "list").stdout.split() == ["2026-05-01", "2", "passages", str(handbook)]
    assert "1 removed" in run(tmp_path, "remove", listed["path"]).stdout
    assert run(tmp_path, "list", "--json").stdout == ""
    assert handbook.exists()


def test_search_without_a_corpus_uses_the_notes_and_creates_nothing(tmp_path: Path) -> None:
    result = run(tmp_path / "new", "search", "What is APY?", "--json")
    assert json.loads(result.stdout)["passages"][0]["citation"].startswith("12 CFR 1030.2")
    assert "shipped notes" in result.stderr
    assert not (tmp_path / "new").exists()


def test_markup_and_escapes_in_a_document_are_shown_not_obeyed(tmp_path: Path, handbook: Path) -> None:
    handbook.write_text("[bold]Fees[/red] \x1b]0;title\x07")
    run(tmp_path, "add", str(handbook))
    assert r"[bold]Fees[/red] \x1b]0;title\x07" in run(tmp_path, "search", "fees").stdout
