import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.questions import questions
from rag.regulations.divisions import authority
from rag.regulations.outline import RULE, Paragraph, outline
from rag.regulations.packing import runs
from tests.rag import rule_text
from tests.rag.samples import FILLER, REGULATION, read

quick = settings(derandomize=True, max_examples=80, deadline=None, database=None)


def paths(paragraph: Paragraph, above: str = "") -> list[str]:
    return [
        path
        for child in paragraph.children
        for path in (f"{above}({child.label})", *paths(child, f"{above}({child.label})"))
    ]


def test_rules_appendices_and_comments_are_cited_as_what_they_are(tmp_path: Path) -> None:
    assert [(citation, authority(citation)) for citation, _ in read(tmp_path / "any.txt", REGULATION)] == [
        ("12 CFR 1002.9(a)(1)", "primary"),
        ("12 CFR 1002.9(a)(2)", "primary"),
        ("12 CFR 1002.9(b)", "primary"),
        ("12 CFR 1002.10", "primary"),
        ("12 CFR 1002.10", "primary"),
        ("12 CFR part 1002, Appendix A", "appendix"),
        ("12 CFR 1002.9(a)(1), comment 1", "commentary"),
        ("12 CFR 1002.9(a)(1), comment 2", "commentary"),
        ("12 CFR 1002.9, commentary", "commentary"),
        ("12 CFR part 1002, Appendix A, comment 1", "commentary"),
    ]


def test_a_paragraph_keeps_the_headings_above_it(tmp_path: Path) -> None:
    assert dict(read(tmp_path / "a.txt", REGULATION))["12 CFR 1002.9(a)(2)"].startswith(
        "Equal Credit Opportunity (Regulation B) > Notifications > Notice of action\n(2) Content of"
    )


@pytest.mark.parametrize(
    ("text", "citation"),
    [
        ("§ 1022.320 Reports.\n(a) File with FinCEN.", "a.txt, 1022.320(a)"),
        ("§ 1022.320 Reports.\n(a) File under 31 CFR part 1022.", "31 CFR 1022.320(a)"),
        ("§ 240.10b-5 Fraud.\n(b) See 17 CFR 240.1.", "17 CFR 240.10b-5(b)"),
        ("Memo\n" * 12 + "§1002.9 Notifications.\n(a) Write.", "a.txt, line 1"),
    ],
)
def test_only_a_known_title_is_cited(tmp_path: Path, text: str, citation: str) -> None:
    assert read(tmp_path / "a.txt", text)[0][0] == citation


@pytest.mark.parametrize(
    ("labels", "last"),
    [
        ("h 1 2 i", "(i)"),
        ("h 1 2 i ii", "(h)(2)(ii)"),
        ("h 1 2 i 1 2", "(i)(2)"),
        ("a 1 i A 1 2 B", "(a)(1)(i)(B)"),
        ("a 1 i ii A B 1 2 2", "(a)(2)"),
        ("a 1 2 800 3", "(a)(3)"),
    ],
)
def test_later_labels_settle_an_ambiguous_one(labels: str, last: str) -> None:
    assert paths(outline("".join(f"({label}) Text.\n" for label in labels.split()), RULE))[-1] == last


@quick
@given(st.recursive(st.just([]), lambda inner: st.lists(inner, min_size=2, max_size=4), max_leaves=25))
def test_a_regular_outline_is_recovered(tree: list[object]) -> None:
    def labelled(children: object, depth: int, above: str) -> list[str]:
        assert isinstance(children, list)
        pairs = zip(RULE.levels[depth], children, strict=False) if depth < 4 else ()
        return [
            path
            for label, child in pairs
            for path in (f"{above}({label})", *labelled(child, depth + 1, f"{above}({label})"))
        ]

    expected = labelled(tree, 0, "")
    assert (
        paths(outline("".join(f"({path.rpartition('(')[2]} Text.\n" for path in expected), RULE)) == expected
    )


@quick
@given(
    st.lists(
        st.sampled_from(
            [
                *(f"({label})" for label in ("a", "b", 1, 2, "i", "ii", "A")),
                "\n",
                "\n",
                " ",
                "Caption—",
                "Term means",
                FILLER,
            ]
        )
        | st.text(max_size=5),
        max_size=60,
    ).map("".join)
)
def test_runs_are_the_text_verbatim_and_in_order(text: str) -> None:
    assert "".join(run.text for run in runs(text, outline(text, RULE))) == text


@pytest.mark.skipif(not rule_text.FOLDER.is_dir(), reason="needs the text of 12 CFR")
@pytest.mark.parametrize("name", ["1002.txt", "1005.txt", "1030.txt"])
def test_real_regulations_keep_their_words_and_match_the_questions_citations(name: str) -> None:
    text = (rule_text.FOLDER / name).read_text(encoding="utf-8")
    passages = read(rule_text.FOLDER / name)
    position = 0
    for _, passage in passages:
        assert len(passage) <= 1200
        found = text.index(body := passage.partition("\n")[2], position)
        assert not re.search(r".{250}", text[position:found]), "only headings lie between passages"
        position = found + len(body)
    for row in questions():
        if row.evidence and row.evidence.file == name and row.citation:
            evidence = text[row.evidence.start : row.evidence.end].strip()
            cited = [citation for citation, passage in passages if evidence in passage]
            assert any(row.citation.startswith(one) or one.startswith(row.citation) for one in cited)
